//! Passes for the kinds in `transformations/knowledge`, and one that puts dead blocks to use.

use super::sites::*;
use crate::log::*;
use crate::passes::memory::add_store;
use crate::passes::prelude::*;

/// The most blocks or values that a pass takes in one variant.
const MAX_FACTS: usize = 6;
const MAX_FILLED_BLOCKS: usize = 12;

/// Some of the blocks that never run, each with the hash of the inputs.
fn unrun_blocks(g: &Generator) -> Vec<(u32, u32)> {
    let (module, Some(inputs_hash)) = (g.module(), g.facts().inputs_hash) else {
        return Vec::new();
    };
    let blocks = g.random().scattered(module.all_blocks_ever()).filter_map(|index| module.nth_block(index));
    let is_called = |block| !module.entry_points_reaching(module.owner(block)).is_empty();
    let unrun = blocks.filter(|&block| g.never_runs(block) && is_called(block));
    unrun.take(g.random().within(1..=MAX_FACTS)).map(|block| (module.label(block).0, inputs_hash)).collect()
}

pub(super) fn mark_unrun_block(g: &mut Generator) {
    for (block_id, inputs_hash) in unrun_blocks(g) {
        g.apply(MarkUnrunBlock { block_id, inputs_hash });
    }
}

pub(super) fn prune_unrun_block(g: &mut Generator) {
    for (block_id, inputs_hash) in unrun_blocks(g) {
        g.apply(PruneUnrunBlock { block_id, inputs_hash });
    }
}

/// Calls `propose` with a use of each of some values of a known range, that range, and the hash of the inputs.
fn for_known_ranges(g: &mut Generator, propose: fn(&mut Generator, Use, [u32; 2], u32) -> Option<()>) {
    let Some((observations, inputs_hash)) = g.observations().zip(g.facts().inputs_hash) else {
        return;
    };
    for index in g.random().scattered(observations.ranges.len()).take(g.random().within(1..=MAX_FACTS)) {
        let (id, range) = observations.ranges[index];
        let uses = g.module().uses(Id(id)).filter(|site| g.module().block_of(site.user).is_some());
        g.random().choose(uses).and_then(|site| propose(g, site, range, inputs_hash));
    }
}

pub(super) fn narrow_to_known_range(g: &mut Generator) {
    for_known_ranges(g, |g, site, [low, high], inputs_hash| {
        let (operand, form) = (g.module().describe_use(site), any_form::<narrow_to_known_range::Form>(g));
        g.apply(NarrowToKnownRange { operand, form, low, high, inputs_hash, first_fresh_id: g.fresh() })
    });
}

pub(super) fn guard_with_known_range(g: &mut Generator) {
    for_known_ranges(g, |g, site, [low, high], inputs_hash| {
        let module = g.module();
        let (value_id, near) = (module.used(site).0, module.point_before_use(site));
        let before = module.describe(later_point(g, near).filter(|_| g.random().coin()).unwrap_or(near));
        g.apply(GuardWithKnownRange { value_id, before, low, high, inputs_hash, first_fresh_id: g.fresh() })
    });
}

/// A driver removes a dead block that does nothing, along with its guard.
pub(super) fn fill_dead_blocks(g: &mut Generator) {
    let (module, facts) = (g.module(), g.facts());
    let blocks = g.random().scattered(module.all_blocks_ever()).filter_map(|index| module.nth_block(index));
    let is_worth_filling = |&block: &Block| {
        facts.is_dead(module, block)
            && (module.first(block) == module.terminator(block) || g.never_runs(block))
            && !facts.is_livesafe(module, module.owner(block))
            && !module.entry_points_reaching(module.owner(block)).is_empty()
    };
    let ends: Vec<Inst> =
        blocks.filter(is_worth_filling).take(MAX_FILLED_BLOCKS).map(|block| module.end_of(block)).collect();
    for point in ends {
        add_store(g, point);
    }
}
