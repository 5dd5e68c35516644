//! Kinds that make values and branches differ between invocations, or seem to, or seem not to.
//!
//! Vulkan does not say which invocations take part in a subgroup operation under divergent control flow. So each
//! subgroup identity here holds for any set of them that includes the invocation itself.

mod broadcast_uniform_value;
mod disguise_value;
mod guard_region;
mod route_through_branches;
mod route_through_loop;
mod shuffle_with_self;
mod stagger_region;
mod tie_to_reduction;
mod tie_to_vote;
mod wrap_region_in_waterfall;

use crate::log::{IdUseDescriptor, Source};
use crate::transformations::building::prelude::*;

/// The most trips of a loop that a kind adds.
const MAX_TRIPS: u32 = 16;

fn need_trips(trips: u32) -> Result<(), Skip> {
    require((1..=MAX_TRIPS).contains(&trips), "the number of trips is out of range")
}

/// An operand before which a subgroup operation can go.
fn subgroup_operand(
    module: &Module,
    facts: &Facts,
    descriptor: Option<IdUseDescriptor>,
    source: &Option<Source>,
) -> Result<(Operand, Hidden), Skip> {
    let (operand, source) = Operand::with_source(module, facts, descriptor, source)?;
    need_subgroups(module, operand.block)?;
    Ok((operand, source))
}

/// Other widths would need a further feature of the device.
fn obey_subgroup_type(module: &Module, ty: Id) -> Result<(), Skip> {
    obey(module.lane_shape(ty).capability().is_none(), Rule::Width)
}

/// Puts a span in a loop, which an invocation leaves right after running it. It does that in the first trip in which
/// `is_its_turn`, which is given the blocks before the loop, at its head and at its back edge, and its own.
fn run_in_turns(b: &mut Builder, span: &Span, is_its_turn: impl FnOnce(&mut Builder, [Block; 4]) -> Id) {
    let region = span.isolate(b);
    let ([header, test], [waiting, latch]) = (b.blocks_before(region.entry), b.blocks_before(region.rest));
    let condition = is_its_turn(b, [region.before, header, latch, test]);
    b.open_loop(region.before, [header, test, latch, region.rest]);
    b.enter(test);
    b.selection(condition, [region.entry, waiting], waiting);
    b.link(region.exit, region.rest);
    b.link(waiting, latch);
    b.link(latch, header);
}
