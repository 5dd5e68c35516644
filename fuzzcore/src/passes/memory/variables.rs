//! Passes that add and reorder variables, and that send values through new ones.

use crate::ir::ExecutionModel;
use crate::log::{AddCopyMemory, PushIdThroughVariable, ReplaceCopyObjectWithStoreLoad, SwapFunctionVariables};
use crate::passes::prelude::*;

/// Workgroup memory is scarce, and the original may need most of it.
const MAX_SHARED_SCALARS: u16 = 16;

pub(crate) fn add_global_variables(g: &mut Generator) {
    let module = g.module();
    let is_compute =
        module.entry_points().all(|entry| module.execution_model(entry) == Some(ExecutionModel::GLCompute));
    for _ in 0..g.repetitions() {
        add_global_variable(g, is_compute);
    }
}

fn add_global_variable(g: &mut Generator, is_compute: bool) -> Option<Id> {
    let ty = g.draw_small_type()?;
    let is_shared = is_compute && g.module().summary(ty).scalars <= MAX_SHARED_SCALARS && g.random().chance(25);
    let class = if is_shared { StorageClass::Workgroup } else { StorageClass::Private };
    let initializer = if is_shared { Id::NONE } else { g.zero(ty, Relevance::Relevant)? };
    let pointer_type = g.pointer_type(class, ty)?;
    g.irrelevant_global(pointer_type, class, initializer)
}

pub(crate) fn add_local_variables(g: &mut Generator) {
    for func in g.functions(|_, _| true) {
        for _ in 0..g.repetitions().min(3) {
            add_local_variable(g, func);
        }
    }
}

fn add_local_variable(g: &mut Generator, func: Func) -> Option<Id> {
    let ty = g.draw_small_type()?;
    let initializer = g.zero(ty, Relevance::Relevant)?;
    let pointer_type = g.pointer_type(StorageClass::Function, ty)?;
    g.irrelevant_local(func, pointer_type, initializer)
}

pub(crate) fn permute_function_variables(g: &mut Generator) {
    for func in g.functions(|module, func| module.op(module.first(module.entry_block(func))) == Op::Variable) {
        let module = g.module();
        let leading = module.body(module.entry_block(func)).take_while(|&inst| module.op(inst) == Op::Variable);
        let variables: Vec<u32> = leading.map(|variable| module.result(variable).0).collect();
        for _ in 0..g.repetitions().min(4) {
            let [result_id1, result_id2] = [(); 2].map(|()| variables[g.random().below(variables.len())]);
            if result_id1 != result_id2 {
                g.apply(SwapFunctionVariables { result_id1, result_id2 });
            }
        }
    }
}

/// Declares what a variable of type `ty` for use at `point` needs, and gives its class and initializer.
fn prepare_scratch(g: &mut Generator, ty: Id, point: Inst) -> Option<(u32, u32)> {
    let is_livesafe = g.facts().is_livesafe(g.module(), g.module().function_of(point)?);
    let class = if is_livesafe || g.random().coin() { StorageClass::Function } else { StorageClass::Private };
    let zero = g.zero(ty, Relevance::Relevant)?;
    g.pointer_type(class, ty).map(|_| (class as u32, zero.0))
}

pub(crate) fn push_ids_through_variables(g: &mut Generator) {
    for point in g.points() {
        push_id_through_variable(g, point);
    }
}

fn push_id_through_variable(g: &mut Generator, point: Inst) -> Option<()> {
    let (module, facts) = (g.module(), g.facts());
    let is_fit = |id| module.summary(module.type_of(id)).is_small() && facts.may_have_synonym(module, id);
    // The synonym of an operand has a use to go to.
    let operand =
        g.random().choose(module.id_operands(point).map(|(_, id)| id)).filter(|&id| module.op_of(id) != Op::Function);
    let value = operand.filter(|&id| is_fit(id)).or_else(|| g.draw(Want::Data, point, is_fit))?;
    let (variable_storage_class, initializer_id) = prepare_scratch(g, module.type_of(value), point)?;
    g.apply(PushIdThroughVariable {
        value_id: value.0,
        value_synonym_id: g.fresh(),
        variable_id: g.fresh(),
        initializer_id,
        variable_storage_class,
        instruction_descriptor: g.module().describe(point),
    })
}

pub(crate) fn replace_copy_objects_with_stores_loads(g: &mut Generator) {
    let is_fit = |module: &Module, inst| {
        module.op(inst) == Op::CopyObject && module.summary(module.result_type(inst)).is_small()
    };
    for copy in g.instructions(is_fit) {
        let (copy_object_result_id, ty) = (g.module().result(copy).0, g.module().result_type(copy));
        if let Some((variable_storage_class, variable_initializer_id)) = prepare_scratch(g, ty, copy) {
            g.define(|fresh_variable_id| ReplaceCopyObjectWithStoreLoad {
                copy_object_result_id,
                fresh_variable_id,
                variable_storage_class,
                variable_initializer_id,
            });
        }
    }
}

pub(crate) fn add_copy_memory(g: &mut Generator) {
    for point in g.points() {
        copy_memory_before(g, point);
    }
}

fn copy_memory_before(g: &mut Generator, point: Inst) -> Option<Id> {
    let (module, facts) = (g.module(), g.facts());
    let is_dead = facts.is_in_dead_block(module, point);
    let source = g.draw(Want::Pointer, point, |pointer| {
        module.summary(module.pointee(pointer)).is_small()
            && (is_dead || module.holds_defined_value(facts, pointer, point))
    })?;
    let (storage_class, initializer_id) = prepare_scratch(g, module.pointee(source), point)?;
    let instruction_descriptor = g.module().describe(point);
    g.define(|fresh_id| AddCopyMemory {
        instruction_descriptor,
        fresh_id,
        source_id: source.0,
        storage_class,
        initializer_id,
    })
}
