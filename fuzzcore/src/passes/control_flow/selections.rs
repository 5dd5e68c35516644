//! Passes that turn selects into branches, and branches into selects or into their opposites.

use super::{filler, split_before};
use crate::ir::Version;
use crate::log::{
    FlattenConditionalBranch, ReplaceOpselectWithConditionalBranch, SideEffectWrapperInfo,
    SwapConditionalBranchOperands,
};
use crate::passes::prelude::*;
use crate::transformations::Notes;
use crate::transformations::control_flow::{
    Diamond, may_become_phi, needs_placeholder, needs_wrapper, sole_plain_predecessor,
};

/// Up to three blocks, a selection, a placeholder and a phi.
const WORDS_PER_WRAPPER: usize = 32;

pub(crate) fn swap_branch_conditional_operands(g: &mut Generator) {
    for block in g.blocks(|module, block| module.op(module.terminator(block)) == Op::BranchConditional) {
        let instruction_descriptor = g.module().describe(g.module().terminator(block));
        g.apply(SwapConditionalBranchOperands { instruction_descriptor, fresh_id: g.fresh() });
    }
}

pub(crate) fn replace_selects_with_conditional_branches(g: &mut Generator) {
    let is_replaceable = |module: &Module, inst| {
        module.op(inst) == Op::Select
            && module.shape_of(module.operand(inst, 0)) == Type::Bool
            && may_become_phi(module, g.facts(), inst, &mut Notes::strict()).is_ok()
    };
    for select in g.instructions(is_replaceable) {
        replace_select(g, select);
    }
}

fn replace_select(g: &mut Generator, select: Inst) -> Option<()> {
    let module = g.module();
    let block = module.block_of(select)?;
    let has_role = module.is_merge_block(block) || module.is_continue_target(block);
    if module.first(block) != select || has_role || sole_plain_predecessor(module, block).is_none() {
        split_before(g, select)?;
    }
    let sides = g.random().one_of([[true, true], [true, true], [true, false], [false, true]]);
    let [true_block_id, false_block_id] = sides.map(|has_block| if has_block { g.fresh() } else { 0 });
    let select_id = g.module().result(select).0;
    g.apply(ReplaceOpselectWithConditionalBranch { select_id, true_block_id, false_block_id })
}

pub(crate) fn flatten_conditional_branches(g: &mut Generator) {
    let is_flattenable = |module: &Module, header| {
        module.op(module.end_of(header)) == Op::SelectionMerge
            && Diamond::find(module, g.facts(), header, &mut Notes::strict()).is_ok()
    };
    for header in g.blocks(is_flattenable) {
        flatten(g, header);
    }
}

fn flatten(g: &mut Generator, header: Block) -> Option<()> {
    let module = g.module();
    let diamond = Diamond::find(module, g.facts(), header, &mut Notes::strict()).ok()?;
    let wrapped: Vec<Inst> = diamond.code(module).filter(|&inst| needs_wrapper(module, inst)).collect();
    let lane_counts: Vec<u32> = diamond.phis(module).map(|phi| module.lanes(module.result_type(phi)).1).collect();
    if !g.has_room_for(wrapped.len() * WORDS_PER_WRAPPER) {
        return None;
    }
    let needs_selectors = module.version() < Version::V1_4 || g.random().coin();
    let mut selector = |lanes| {
        if !needs_selectors || !lane_counts.contains(&lanes) {
            return Some(0);
        }
        let bool_type = g.bool_type()?;
        g.lanes_type(bool_type, lanes).map(|_| g.fresh())
    };
    let entry = FlattenConditionalBranch {
        fresh_id_for_bvec2_selector: selector(2)?,
        fresh_id_for_bvec3_selector: selector(3)?,
        fresh_id_for_bvec4_selector: selector(4)?,
        header_block_id: g.module().label(header).0,
        true_branch_first: g.random().coin(),
        side_effect_wrapper_info: wrapped.into_iter().map(|inst| wrapper(g, inst)).collect::<Option<_>>()?,
    };
    g.apply(entry)
}

fn wrapper(g: &mut Generator, inst: Inst) -> Option<SideEffectWrapperInfo> {
    let mut ids = SideEffectWrapperInfo { instruction: g.module().describe(inst), ..Default::default() };
    (ids.merge_block_id, ids.execute_block_id) = (g.fresh(), g.fresh());
    if needs_placeholder(g.module(), inst) {
        (ids.actual_result_id, ids.alternative_block_id, ids.placeholder_result_id) = (g.fresh(), g.fresh(), g.fresh());
        ids.value_to_copy_id = filler(g, g.module().result_type(inst), inst)?.0;
    }
    Some(ids)
}
