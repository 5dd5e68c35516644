//! Passes that add, split, merge and reorder plain blocks.

use crate::log::{AddDeadBlock, SplitBlock};
use crate::passes::prelude::*;

pub(crate) fn split_blocks(g: &mut Generator) {
    for block in g.blocks(|module, block| !module.is_loop_header(block)) {
        if let Some(point) = g.random().choose(g.module().body(block)) {
            split_before(g, point);
        }
    }
}

/// Splits a block, and gives the half that begins with `point`.
pub(crate) fn split_before(g: &mut Generator, point: Inst) -> Option<Block> {
    let instruction_to_split_before = g.module().describe(point);
    let label = g.define(|fresh_id| SplitBlock { instruction_to_split_before, fresh_id })?;
    g.module().block(label)
}

pub(crate) fn add_dead_blocks(g: &mut Generator) {
    for block in g.blocks(|module, block| module.branch_target(block).is_some() && !module.is_loop_header(block)) {
        add_dead_block(g, block);
    }
}

fn add_dead_block(g: &mut Generator, block: Block) -> Option<()> {
    let module = g.module();
    // Most successors already have a role in a construct. Splitting off the branch gives one that has none.
    let successor = module.branch_target(block)?;
    if module.uses(module.label(successor)).nth(1).is_some() {
        split_before(g, module.terminator(block))?;
    }
    let condition_value = g.random().coin();
    g.bool_constant(condition_value, Relevance::Relevant)?;
    g.apply(AddDeadBlock { fresh_id: g.fresh(), existing_block: g.module().label(block).0, condition_value })
}
