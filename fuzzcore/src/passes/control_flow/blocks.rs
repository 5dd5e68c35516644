//! Passes that add, split, merge and reorder plain blocks.

use crate::log::{AddDeadBlock, AddLoopPreheader, MergeBlocks, MoveBlockDown, SplitBlock};
use crate::passes::prelude::*;

/// How many places one block moves down in a run, at most.
const MAX_MOVES: usize = 6;

pub(crate) fn split_blocks(g: &mut Generator) {
    for block in g.blocks(|module, block| !module.is_loop_header(block)) {
        split_anywhere(g, block);
    }
}

/// Splits a block at a random place after its phis and variables, and gives the second half.
pub(crate) fn split_anywhere(g: &mut Generator, block: Block) -> Option<Block> {
    let module = g.module();
    let end = module.rank(module.end_of(block));
    let point =
        g.random().choose(module.onward(module.start_of(block)).take_while(|&inst| module.rank(inst) <= end))?;
    split_before(g, point)
}

/// Splits a block, and gives the half that begins with `point`.
pub(crate) fn split_before(g: &mut Generator, point: Inst) -> Option<Block> {
    let instruction_to_split_before = g.module().describe(point);
    let label = g.define(|fresh_id| SplitBlock { instruction_to_split_before, fresh_id })?;
    g.module().block(label)
}

pub(crate) fn add_dead_blocks(g: &mut Generator) {
    for block in g.blocks(|module, block| !module.is_loop_header(block)) {
        add_dead_block(g, block);
    }
}

/// Puts a dead block after `block` or after some first part of it, and gives the dead block.
pub(crate) fn add_dead_block(g: &mut Generator, block: Block) -> Option<Block> {
    let module = g.module();
    // Most successors already have a role in a construct. Splitting gives one that has none.
    if module.branch_target(block).is_none_or(|successor| module.uses(module.label(successor)).nth(1).is_some()) {
        split_anywhere(g, block)?;
    }
    let (existing_block, condition_value) = (g.module().label(block).0, g.random().coin());
    g.bool_constant(condition_value, Relevance::Relevant)?;
    let label = g.define(|fresh_id| AddDeadBlock { fresh_id, existing_block, condition_value })?;
    g.module().block(label)
}

pub(crate) fn merge_blocks(g: &mut Generator) {
    let is_entered_plainly = |module: &Module, block| matches!(module.predecessors(block)[..], [source] if module.branch_target(source).is_some());
    for block in g.blocks(is_entered_plainly) {
        g.apply(MergeBlocks { block_id: g.module().label(block).0 });
    }
}

pub(crate) fn permute_blocks(g: &mut Generator) {
    let can_move = |module: &Module, block| module.next_block(block).is_some_and(|next| !module.dominates(block, next));
    for block in g.blocks(can_move) {
        let entry = MoveBlockDown { block_id: g.module().label(block).0 };
        (0..g.random().within(1..=MAX_MOVES)).try_for_each(|_| g.apply(entry));
    }
}

pub(crate) fn add_loop_preheaders(g: &mut Generator) {
    // A loop that is entered by one plain branch has a preheader already. A second one is rarely of interest.
    let lacks_preheader = |module: &Module, header| match module.predecessors(header)[..] {
        [source, _] => module.branch_target(source).is_none() || module.is_merge_block(header) || g.random().chance(20),
        _ => true,
    };
    for header in g.blocks(|module, block| module.is_loop_header(block) && lacks_preheader(module, block)) {
        let module = g.module();
        let wide_phis = module.phis(header).filter(|_| module.predecessors(header).len() > 2);
        let (fresh_id, phi_id) = (g.fresh(), wide_phis.map(|_| g.fresh()).collect());
        g.apply(AddLoopPreheader { loop_header_block: module.label(header).0, fresh_id, phi_id });
    }
}
