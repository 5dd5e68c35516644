//! Passes that add calls, with arguments and results that a compiler cannot see through.

use crate::log::{FunctionCall, Store};
use crate::passes::control_flow::add_dead_block;
use crate::passes::prelude::*;

/// Each call changes the call graph and may bring a whole function within reach, so a run adds only a few.
const MAX_CALLS: usize = 4;
const CALLEE_DRAWS: usize = 8;

pub(crate) fn add_function_calls(g: &mut Generator) {
    let (module, facts) = (g.module(), g.facts());
    if module.function_count() == module.entry_points().count() {
        return;
    }
    let only_dead = g.random().coin() || !module.functions().any(|func| facts.is_vetted(module, func));
    for block in g.blocks(|module, block| !only_dead || facts.is_dead(module, block)).into_iter().take(MAX_CALLS) {
        let (module, facts) = (g.module(), g.facts());
        let is_callable = |&callee: &Func| {
            !module.is_entry_point(callee)
                && (facts.is_dead(module, block) || facts.is_vetted(module, callee))
                && !module.leads_to(callee, module.owner(block))
        };
        let drawn = g.random().scattered(module.function_count()).take(CALLEE_DRAWS);
        if let Some(callee) = drawn.map(|index| module.nth_function(index)).find(is_callable)
            && g.afford_call(block, callee)
        {
            add_call(g, block, callee);
        }
    }
}

/// Brings a function within reach of an entry point: from live code if it may be and is cheap enough, and otherwise
/// from a dead block.
pub(super) fn call_from_somewhere(g: &mut Generator, callee: Func) -> Option<()> {
    let is_reached = |module: &Module, block| {
        let func = module.owner(block);
        !module.entry_points_reaching(func).is_empty() && module.census(func).unknown == 0 && module.is_reachable(block)
    };
    let mut blocks = g.blocks(is_reached);
    blocks.extend(g.module().entry_points().filter_map(|entry_point| {
        Some(g.module().entry_block(g.module().function(g.module().operand(entry_point, 1))?))
    }));
    if g.facts().is_vetted(g.module(), callee)
        && let Some(&block) = blocks.iter().find(|&&block| g.afford_call(block, callee))
    {
        return add_call(g, block, callee);
    }
    let host =
        blocks.into_iter().find(|&block| !g.module().is_loop_header(block) && g.afford_dead_call(block, callee))?;
    let dead = if g.facts().is_dead(g.module(), host) { host } else { add_dead_block(g, host)? };
    add_call(g, dead, callee)
}

/// The caller has paid for it.
fn add_call(g: &mut Generator, block: Block, callee: Func) -> Option<()> {
    let module = g.module();
    let points = module.onward(module.start_of(block)).filter(|&inst| module.is_insertable_before(inst));
    let point = g.random().choose(points)?;
    let mut argument_id = Vec::new();
    for parameter in module.parameters(callee).collect::<Vec<_>>() {
        let relevance = if g.random().chance(25) { Relevance::Irrelevant } else { Relevance::Relevant };
        let argument = choose_argument(g, g.module().result_type(parameter), point, &argument_id, relevance)?;
        fill(g, argument, point);
        argument_id.push(argument.0);
    }
    let (callee_id, instruction_to_insert_before) = (g.module().function_id(callee).0, g.module().describe(point));
    let result =
        g.define(|fresh_id| FunctionCall { fresh_id, callee_id, argument_id, instruction_to_insert_before })?;
    keep(g, result, point);
    Some(())
}

/// A value of type `ty` to pass at `point` beside `others`. If it has to be a zero, it is one of this relevance.
pub(super) fn choose_argument(g: &mut Generator, ty: Id, point: Inst, others: &[u32], zero: Relevance) -> Option<Id> {
    let (module, facts) = (g.module(), g.facts());
    let Some(Pointer { class, pointee }) = module.pointer(ty) else {
        let computed = if g.random().chance(80) { draw_computed(g, ty, point) } else { None };
        return computed.or_else(|| g.zero(ty, zero));
    };
    let is_passable = |id: Id| {
        matches!(module.op_of(id), Op::Variable | Op::FunctionParameter)
            && (facts.is_in_dead_block(module, point) || facts.has_irrelevant_pointee(id))
            && !others.contains(&id.0)
    };
    let func = module.function_of(point)?;
    g.draw(Want::Type(ty), point, is_passable).or_else(|| {
        (class == StorageClass::Function).then_some(())?;
        let initializer = g.zero(pointee, Relevance::Relevant)?;
        g.irrelevant_local(func, ty, initializer)
    })
}

fn draw_computed(g: &Generator, ty: Id, point: Inst) -> Option<Id> {
    let (module, facts) = (g.module(), g.facts());
    let is_dead = facts.is_in_dead_block(module, point);
    let is_suitable = |id| !module.is_constant(id) && (is_dead || module.is_defined(facts, id));
    g.draw(Want::Type(ty), point, is_suitable).filter(|_| module.summary(ty).is_plain())
}

/// Puts a computed value behind a pointer argument, which would otherwise often hold a constant.
fn fill(g: &mut Generator, argument: Id, point: Inst) -> Option<()> {
    let pointee = g.module().pointer(g.module().type_of(argument))?.pointee;
    store(g, argument, draw_computed(g, pointee, point)?, point)
}

/// Stores a call's result. In a dead block that can be anywhere, and an output keeps the callee from being dropped.
fn keep(g: &mut Generator, result: Id, point: Inst) -> Option<()> {
    let (module, facts) = (g.module(), g.facts());
    let is_target = |pointer| {
        module.pointee(pointer) == module.type_of(result)
            && facts.has_irrelevant_pointee(pointer) != facts.is_in_dead_block(module, point)
            && !module.is_never_written(pointer)
    };
    store(g, g.draw(Want::Pointer, point, is_target)?, result, point)
}

fn store(g: &mut Generator, pointer: Id, value: Id, point: Inst) -> Option<()> {
    let instruction_to_insert_before = g.module().describe(point);
    g.apply(Store { pointer_id: pointer.0, value_id: value.0, instruction_to_insert_before, ..Store::default() })
}
