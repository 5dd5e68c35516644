//! Passes that add access chains, loads and stores on the memory that is there.

use crate::ir::Decoration;
use crate::ir::spirv::Scope;
use crate::log::{AccessChain, Load, MutatePointer, Store, UInt32Pair};
use crate::passes::prelude::*;

/// A dead store of an undefined value tempts a compiler to take the variable for undefined.
const PERCENT_UNDEFINED: u32 = 15;

/// Dead blocks are few and allow the most, so some runs go only there.
fn access_points(g: &Generator) -> Vec<Inst> {
    let only_dead = g.random().chance(30);
    g.points_where(|module, inst| !only_dead || g.facts().is_in_dead_block(module, inst))
}

pub(crate) fn add_access_chains(g: &mut Generator) {
    for point in access_points(g) {
        if let Some(chain) = add_access_chain(g, point).filter(|_| g.random().coin()) {
            add_load(g, point, chain);
        }
    }
}

fn add_access_chain(g: &mut Generator, point: Inst) -> Option<Id> {
    let (module, func) = (g.module(), g.module().function_of(point)?);
    let has_parts = |module: &Module, ty| module.component_count(ty).is_some_and(|count| count > 0);
    let base =
        g.draw(Want::Pointer, point, |id| has_parts(module, module.pointee(id)) && module.may_use_in(id, func))?;
    let Pointer { class, pointee: mut ty } = module.pointer(module.type_of(base))?;
    let (mut index_id, mut fresh_ids_for_clamping) = (Vec::new(), Vec::new());
    while has_parts(g.module(), ty) && (index_id.is_empty() || g.random().chance(75)) {
        let count = g.module().component_count(ty)?;
        let position = g.random().below(count as usize) as u32;
        let int = g.random().one_of([Int::I32, Int::U32]);
        let mut varying = None;
        if !matches!(g.module().shape(ty), Type::Struct { .. }) {
            g.bool_type()?;
            let last = g.int_constant(int, u64::from(count - 1))?;
            fresh_ids_for_clamping.push(UInt32Pair { first: g.fresh(), second: g.fresh() });
            if class != StorageClass::PushConstant && g.random().coin() {
                let (module, facts) = (g.module(), g.facts());
                let is_dead = facts.is_in_dead_block(module, point);
                let is_fit = |id| is_dead || (!facts.is_irrelevant(module, id) && module.is_defined(facts, id));
                varying = g.draw(Want::Type(module.type_of(last)), point, is_fit);
            }
        }
        index_id.push(varying.or_else(|| g.int_constant(int, position.into()))?.0);
        ty = g.module().component_type(ty, position)?;
    }
    g.pointer_type(class, ty)?;
    let instruction_to_insert_before = g.module().describe(point);
    g.define(|fresh_id| AccessChain {
        fresh_id,
        pointer_id: base.0,
        index_id,
        instruction_to_insert_before,
        fresh_ids_for_clamping,
    })
}

pub(crate) fn add_loads(g: &mut Generator) {
    for point in access_points(g) {
        let module = g.module();
        let is_dead = g.facts().is_in_dead_block(module, point);
        let is_fit = |pointer| is_dead || module.is_invocation_private(pointer) || module.is_never_written(pointer);
        if let Some(pointer) = g.draw(Want::Pointer, point, is_fit) {
            add_load(g, point, pointer);
        }
    }
}

fn add_load(g: &mut Generator, point: Inst, pointer: Id) -> Option<Id> {
    let (module, pointee) = (g.module(), g.module().pointee(pointer));
    module.summary(pointee).is_small().then_some(())?;
    let is_atomic = module.int(pointee).is_some()
        && g.facts().is_in_dead_block(module, point)
        && module.points_into_decorated(pointer, Decoration::BufferBlock)
        && g.random().coin();
    let mut load = Load {
        pointer_id: pointer.0,
        is_atomic,
        instruction_to_insert_before: module.describe(point),
        ..Load::default()
    };
    if is_atomic {
        load.memory_scope_id = g.int_constant(Int::U32, Scope::Invocation as u64)?.0;
        load.memory_semantics_id = g.int_constant(Int::U32, 0)?.0;
    }
    g.define(|fresh_id| Load { fresh_id, ..load })
}

pub(crate) fn add_stores(g: &mut Generator) {
    for point in access_points(g) {
        add_store(g, point);
    }
}

pub(crate) fn add_store(g: &mut Generator, point: Inst) -> Option<()> {
    let (module, facts) = (g.module(), g.facts());
    let is_dead = facts.is_in_dead_block(module, point);
    let pointer = g.draw(Want::Pointer, point, |pointer| {
        let is_writable =
            if is_dead { !module.is_never_written(pointer) } else { facts.has_irrelevant_pointee(pointer) };
        is_writable && module.summary(module.pointee(pointer)).is_small()
    })?;
    let (ty, instruction_to_insert_before) = (module.pointee(pointer), module.describe(point));
    let value = if is_dead && g.random().chance(PERCENT_UNDEFINED) {
        g.undef(ty)?
    } else {
        g.draw(Want::Type(ty), point, |id| is_dead || module.is_defined(facts, id))?
    };
    g.apply(Store { pointer_id: pointer.0, value_id: value.0, instruction_to_insert_before, ..Store::default() })
}

pub(crate) fn mutate_pointers(g: &mut Generator) {
    for point in g.points() {
        mutate_pointer(g, point);
    }
}

fn mutate_pointer(g: &mut Generator, point: Inst) -> Option<Id> {
    let module = g.module();
    let pointer = g.draw(Want::Pointer, point, |pointer| {
        module.is_invocation_private(pointer)
            && module.summary(module.pointee(pointer)).is_small()
            && module.is_in_bounds(g.facts(), pointer)
    })?;
    g.zero(module.pointee(pointer), Relevance::Irrelevant)?;
    let insert_before = g.module().describe(point);
    g.define(|fresh_id| MutatePointer { pointer_id: pointer.0, fresh_id, insert_before })
}
