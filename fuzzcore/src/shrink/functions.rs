//! Cuts down the functions that are still added once the entries that a failure needs are known.

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, Step};
use super::cuts::{Constants, Cut};
use super::judge::{Judge, Stopped};
use super::search::isolate_needed_entries;
use crate::ir::{Module, Section};
use crate::log::{AddFunction, Entry, entry};

/// Callers come last in a log and are taken first, since cutting a call may let a whole callee go.
pub(super) fn reduce_added_functions(judge: &mut Judge) -> Result<(), Stopped> {
    let best = judge.best();
    let positions: Vec<usize> =
        best.steps().filter(|step| added(step.entry).is_some()).map(|step| step.position).collect();
    for position in positions.into_iter().rev() {
        let mut any_made = false;
        while Cut::ALL.into_iter().try_fold(false, |any, cut| Ok(make_cuts(judge, position, cut)? || any))? {
            any_made = true;
        }
        if any_made {
            isolate_needed_entries(judge)?;
        }
    }
    Ok(())
}

fn added(entry: &Entry) -> Option<&AddFunction> {
    match &entry.kind {
        Some(entry::Kind::AddFunction(function)) => Some(function),
        _ => None,
    }
}

/// Tries a cut at all its sites at once, then at halves of them, and so on. Tells whether any could be made.
fn make_cuts(judge: &mut Judge, position: usize, cut: Cut) -> Result<bool, Stopped> {
    let earlier = judge.best();
    let earlier: Vec<Step> = earlier.steps().take_while(|step| step.position < position).collect();
    let constants = constants_by_type(&Candidate::replay(judge.original, &earlier).variant.module);
    let (mut chunk, mut kept, mut any_made) = (usize::MAX, 0, false);
    loop {
        let best = judge.best();
        let step = best.steps().find(|step| step.position == position);
        let Some(function) = step.and_then(|step| added(step.entry)) else {
            return Ok(any_made);
        };
        let sites = cut.sites(function);
        chunk = chunk.min(sites.len());
        if kept >= sites.len() {
            if chunk <= 1 {
                return Ok(any_made);
            }
            (chunk, kept) = (chunk.div_ceil(2), 0);
            continue;
        }
        let tried = &sites[kept..sites.len().min(kept + chunk)];
        let reduced = cut.apply(function, tried, &constants);
        if reduced.instruction.len() < function.instruction.len() && accepts(judge, position, &reduced.into())? {
            any_made = true;
        } else {
            kept += tried.len();
        }
    }
}

/// No test is spent on a body that is invalid or unsafe, or that lacks something that a later entry names.
fn accepts(judge: &mut Judge, position: usize, entry: &Entry) -> Result<bool, Stopped> {
    let best = judge.best();
    let steps: Vec<Step> =
        best.steps().map(|step| if step.position == position { Step { entry, ..step } } else { step }).collect();
    Ok(Candidate::replay(judge.original, &steps).variant.log.len() == steps.len() && judge.accepts(&steps)?)
}

fn constants_by_type(module: &Module) -> Constants {
    let mut constants = FxHashMap::default();
    for id in module.section(Section::Globals).map(|inst| module.result(inst)) {
        if module.is_known_constant(id) {
            constants.entry(module.type_of(id)).or_insert(id);
        }
    }
    constants
}
