//! Passes that move code out of a function into a new one, and copy it back in.

use super::returns::merge_returns;
use crate::log::{InlineFunction, OutlineFunction};
use crate::passes::control_flow::{choose_exit, fresh_map, split_anywhere, split_before};
use crate::passes::prelude::*;

/// Each of these copies many instructions and takes a new look at a whole function, so a run does only a few.
const MAX_COPIES: usize = 3;
/// What a value that crosses the boundary adds: a parameter or a member, an argument or an extraction.
const WORDS_PER_CROSSING: usize = 7;

pub(crate) fn outline_functions(g: &mut Generator) {
    for entry in g.blocks(|module, block| !module.is_loop_header(block)).into_iter().take(MAX_COPIES) {
        outline_from(g, entry);
    }
}

fn outline_from(g: &mut Generator, entry: Block) -> Option<()> {
    // An earlier region of this run may have taken the block along.
    let mut entry = g.module().block(g.module().label(entry))?;
    let mut exit = choose_exit(g, entry, |exit| !g.module().is_loop_header(exit))?;
    let is_named = |module: &Module, block| module.is_merge_block(block) || module.is_continue_target(block);
    let module = g.module();
    if is_named(module, entry) || module.start_of(entry) != module.first(entry) || module.prev_block(entry).is_none() {
        let rest = split_anywhere(g, entry)?;
        (entry, exit) = (rest, if exit == entry { rest } else { exit });
    }
    if is_named(g.module(), exit) {
        exit = split_before(g, g.module().start_of(exit))?;
    }
    let module = g.module();
    let (region, boundary) = module.outlinable_region(entry, exit).ok()?;
    let has_code = region.code(module).nth(2).is_some();
    if !has_code || !g.has_room_for(WORDS_PER_CROSSING * (boundary.inputs.len() + boundary.outputs.len())) {
        return None;
    }
    g.apply(OutlineFunction {
        entry_block: module.label(entry).0,
        exit_block: module.label(exit).0,
        new_function_struct_return_type_id: g.fresh(),
        new_function_type_id: g.fresh(),
        new_function_id: g.fresh(),
        new_function_region_entry_block: g.fresh(),
        new_caller_result_id: g.fresh(),
        new_callee_result_id: g.fresh(),
        input_id_to_fresh_id: fresh_map(g, boundary.inputs),
        output_id_to_fresh_id: fresh_map(g, boundary.outputs),
    })
}

pub(crate) fn inline_functions(g: &mut Generator) {
    for call in g.instructions(|module, inst| module.op(inst) == Op::FunctionCall).into_iter().take(MAX_COPIES) {
        inline(g, call);
    }
}

fn inline(g: &mut Generator, call: Inst) -> Option<()> {
    let module = g.module();
    let callee = module.callee(call)?;
    let fits = g.has_room_for(module.size_of_blocks(module.blocks(callee)));
    if !fits || !module.can_copy_body(callee) || module.has_decorated_results(callee) {
        return None;
    }
    if !module.has_one_outermost_exit(callee) {
        merge_returns(g, callee)?;
    }
    let module = g.module();
    let (block, next) = (module.block_of(call)?, module.next(call)?);
    if module.op(next) != Op::Branch || module.branch_target(block) != module.next_block(block) {
        split_before(g, next)?;
    }
    let module = g.module();
    let labels = module.blocks(callee).skip(1).map(|block| module.label(block));
    let results = module.code(callee).map(|inst| module.result(inst)).filter(|id| id.is_some());
    let mut ids: Vec<Id> = labels.chain(results).collect();
    ids.sort_unstable();
    g.apply(InlineFunction { function_call_id: module.result(call).0, result_id_map: fresh_map(g, ids) })
}
