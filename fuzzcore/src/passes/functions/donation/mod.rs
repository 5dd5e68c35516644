//! The pass that adds a piece of a donor, with the functions that it calls, and then calls it.

mod functions;
mod globals;

use super::calls::call_from_somewhere;
use crate::donors::{Donor, Form, Piece};
use crate::passes::prelude::*;
use crate::profile::Reader;

const PERCENT_LIVESAFE: u32 = 65;
/// Of the donations of dead code.
const PERCENT_SPECIALIZING: u32 = 30;
const MAX_DONATIONS: usize = 2;
const DRAWS: usize = 6;
/// A piece takes at most one part in this many of the room that is left. Its globals need some too.
const ROOM_PER_WORD: usize = 3;

/// One donor on its way into the variant.
struct Donation<'a> {
    donor: &'a Donor,
    form: Form,
    /// Whether some integers become `OpSpecConstantOp`.
    specializes: bool,
    /// What has been declared for each of the donor's globals, and added for each of its pieces.
    globals: Vec<Option<Id>>,
    functions: Vec<Id>,
}

pub(crate) fn donate_modules(g: &mut Generator) {
    for _ in 0..g.repetitions().min(MAX_DONATIONS) {
        donate(g);
    }
}

fn donate(g: &mut Generator) -> Option<()> {
    let (donor, piece) = choose_piece(g)?;
    let (module, is_livesafe) = (g.module(), g.random().chance(PERCENT_LIVESAFE));
    let suits_model = piece.model.is_none_or(|model| {
        module.entry_points().all(|entry_point| module.execution_model(entry_point) == Some(model))
    });
    let mut donation = Donation {
        donor,
        form: if is_livesafe || !suits_model { Form::Guarded } else { Form::Unguarded },
        specializes: g.options().profile.reader == Reader::SpirV && g.random().chance(PERCENT_SPECIALIZING),
        globals: vec![None; donor.globals.len()],
        functions: vec![Id::NONE; donor.pieces.len()],
    };
    let mut added = Id::NONE;
    for &index in &piece.closure {
        let template = donor.pieces[index].template(donation.form);
        // A limiter cannot be given to a loop that is left only by returning, nor where it would bypass a definition.
        let livesafe = if is_livesafe { donation.add_livesafe(g, template) } else { None };
        added = livesafe.or_else(|| donation.add_dead(g, template))?;
        donation.functions[index] = added;
    }
    call_from_somewhere(g, g.module().function(added)?)
}

/// The larger of two pieces that fit, since most functions are tiny.
fn choose_piece<'a>(g: &Generator<'a>) -> Option<(&'a Donor, &'a Piece)> {
    let (donors, random) = (g.donors().all(), g.random());
    let drawn = (0..DRAWS).filter_map(|_| {
        let donor = donors.get(random.below(donors.len())).filter(|donor| donor.suits(g.module()))?;
        let piece = donor.pieces.get(random.below(donor.pieces.len()))?;
        g.has_room_for(ROOM_PER_WORD * piece.total_size).then_some((donor, piece))
    });
    drawn.take(2).max_by_key(|(_, piece)| piece.total_size)
}
