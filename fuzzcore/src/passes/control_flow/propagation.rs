//! Passes that move computations across edges.

use super::fresh_map;
use crate::log::{PropagateInstructionDown, PropagateInstructionUp};
use crate::passes::prelude::*;
use crate::transformations::control_flow::{instruction_to_hoist, instruction_to_sink};

/// How many instructions leave one block in a run, at most. Each that goes may free the next.
const MAX_PER_BLOCK: usize = 3;

pub(crate) fn propagate_instructions_up(g: &mut Generator) {
    let has_candidate =
        |module: &Module, block| module.prev_block(block).is_some() && instruction_to_hoist(module, block).is_some();
    for block in g.blocks(has_candidate) {
        (0..g.random().within(1..=MAX_PER_BLOCK)).try_for_each(|_| propagate_up(g, block));
    }
}

pub(super) fn propagate_up(g: &mut Generator, block: Block) -> Option<()> {
    let module = g.module();
    let sources = module.distinct_predecessors(block).into_iter().map(|source| module.label(source));
    let predecessor_id_to_fresh_id = fresh_map(g, sources);
    g.apply(PropagateInstructionUp { block_id: module.label(block).0, predecessor_id_to_fresh_id })
}

pub(crate) fn propagate_instructions_down(g: &mut Generator) {
    let has_candidate = |module: &Module, block| {
        module.successors(block).next().is_some() && instruction_to_sink(module, block).is_some()
    };
    for block in g.blocks(has_candidate) {
        (0..g.random().within(1..=MAX_PER_BLOCK)).try_for_each(|_| {
            let module = g.module();
            let mut targets: Vec<Id> = module.successors(block).map(|target| module.label(target)).collect();
            targets.sort_unstable();
            targets.dedup();
            g.apply(PropagateInstructionDown {
                block_id: module.label(block).0,
                phi_fresh_id: g.fresh(),
                successor_id_to_fresh_id: fresh_map(g, targets),
            })
        });
    }
}
