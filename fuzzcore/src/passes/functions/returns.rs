//! The pass that gives functions a single way out.

use crate::log::{
    AddEarlyTerminatorWrapper, MergeFunctionReturns, ReturnMergingInfo, UInt32Pair, WrapEarlyTerminatorInFunction,
};
use crate::passes::control_flow::split_before;
use crate::passes::prelude::*;

/// A loop that runs once is worth having around some functions that need none.
const PERCENT_WITH_ONE_EXIT: u32 = 10;
const MAX_FUNCTIONS: usize = 3;

pub(crate) fn merge_function_returns(g: &mut Generator) {
    let is_worthwhile =
        |module: &Module, func| !module.has_one_outermost_exit(func) || g.random().chance(PERCENT_WITH_ONE_EXIT);
    for func in g.functions(is_worthwhile).into_iter().take(MAX_FUNCTIONS) {
        merge_returns(g, func);
    }
}

pub(super) fn merge_returns(g: &mut Generator, func: Func) -> Option<()> {
    let module = g.module();
    let entry = module.entry_block(func);
    // Such a function is a wrapper itself.
    if module.op(module.terminator(entry)).is_early_terminator() {
        return None;
    }
    let terminators = module.blocks(func).map(|block| module.terminator(block));
    for terminator in terminators.filter(|&inst| module.op(inst).is_early_terminator()).collect::<Vec<_>>() {
        wrap_terminator(g, func, terminator);
    }
    let merges = g.module().exits(func).merges;
    if !merges.iter().all(|&merge| g.module().is_reachable(merge) && !g.module().is_loop_header(merge)) {
        return None;
    }
    g.afford_iterations(entry, 1).then_some(())?;
    if g.module().branch_target(entry).is_none() {
        split_before(g, g.module().end_of(entry))?;
    }
    g.bool_constant(true, Relevance::Relevant)?;
    g.bool_constant(false, Relevance::Relevant)?;
    let any_returnable_val_id = if merges.is_empty() { 0 } else { any_returnable(g, func)? };
    let return_merging_info = merges.into_iter().map(|merge| prepare_merge(g, merge)).collect::<Option<_>>()?;
    g.apply(MergeFunctionReturns {
        function_id: g.module().function_id(func).0,
        outer_header_id: g.fresh(),
        unreachable_continue_id: g.fresh(),
        outer_return_id: g.fresh(),
        return_val_id: g.fresh(),
        any_returnable_val_id,
        return_merging_info,
    })
}

fn wrap_terminator(g: &mut Generator, func: Func, terminator: Inst) -> Option<Id> {
    let op = g.module().op(terminator);
    if g.module().find_wrapper(op).is_none() {
        let (function_fresh_id, label_fresh_id) = (g.fresh(), g.fresh());
        g.apply(AddEarlyTerminatorWrapper { function_fresh_id, label_fresh_id, opcode: op as u32 })?;
    }
    let (returned_value_id, early_terminator_instruction) = (any_returnable(g, func)?, g.module().describe(terminator));
    g.define(|fresh_id| WrapEarlyTerminatorInFunction { fresh_id, early_terminator_instruction, returned_value_id })
}

/// A value for a return that never runs, or 0 in a void function.
fn any_returnable(g: &mut Generator, func: Func) -> Option<u32> {
    let ty = g.module().return_type(func);
    if g.module().shape(ty) == Type::Void { Some(0) } else { g.zero(ty, Relevance::Irrelevant).map(|zero| zero.0) }
}

/// Leaves only phis and a branch in the merge block of a loop.
fn prepare_merge(g: &mut Generator, merge: Block) -> Option<ReturnMergingInfo> {
    let start = g.module().start_of(merge);
    if g.module().op(start) != Op::Branch {
        split_before(g, start)?;
    }
    let mut opphi_to_suitable_id = Vec::new();
    for phi in g.module().phis(merge).collect::<Vec<_>>() {
        let placeholder = g.zero(g.module().result_type(phi), Relevance::Irrelevant)?;
        opphi_to_suitable_id.push(UInt32Pair { first: g.module().result(phi).0, second: placeholder.0 });
    }
    Some(ReturnMergingInfo {
        merge_block_id: g.module().label(merge).0,
        is_returning_id: g.fresh(),
        maybe_return_val_id: g.fresh(),
        opphi_to_suitable_id,
    })
}
