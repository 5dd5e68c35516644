//! The pass that computes constants in new loops.

use super::split_before;
use crate::ir::Operands;
use crate::log::AddLoopToCreateIntConstantSynonym;
use crate::passes::prelude::*;
use crate::transformations::control_flow::{MAX_SYNONYM_LOOP_ITERATIONS, integer_lanes};

/// Each loop goes right before a use of its constant, which its result can then replace.
pub(crate) fn add_loops_to_create_int_constant_synonyms(g: &mut Generator) {
    let is_constant_use = |module: &Module, site: Use| {
        let id = module.operand(site.user, site.index);
        matches!(module.op_of(id), Op::Constant | Op::ConstantComposite)
            && module.op(site.user) != Op::Variable
            && integer_lanes(module, g.facts(), id).is_some()
    };
    for site in g.uses(is_constant_use) {
        add_loop_before(g, g.module().operand(site.user, site.index), g.module().point_before_use(site));
    }
}

fn add_loop_before(g: &mut Generator, constant: Id, point: Inst) -> Option<()> {
    let module = g.module();
    let block = module.block_of(point).filter(|&block| !module.is_loop_header(block))?;
    if g.facts().is_dead(module, block) {
        return None;
    }
    let wanted = g.random().skewed_low(1..=MAX_SYNONYM_LOOP_ITERATIONS as usize) as u64;
    let iterations = [wanted, wanted.min(2)].into_iter().find(|&count| g.afford_iterations(block, count))?;
    let (ty, mut lanes) = (module.type_of(constant), integer_lanes(module, g.facts(), constant)?);
    // Small steps keep the loop's values in range, and large ones make them wrap.
    let shift = g.random().one_of([0, 60]);
    let steps: Vec<u64> = lanes.iter().map(|_| g.random().bits() >> shift).collect();
    for (lane, step) in lanes.iter_mut().zip(&steps) {
        *lane = lane.wrapping_add(step.wrapping_mul(iterations));
    }
    let after = split_before(g, point)?;

    g.bool_type()?;
    g.int_constant(Int::I32, 0)?;
    g.int_constant(Int::I32, 1)?;
    let entry = AddLoopToCreateIntConstantSynonym {
        constant_id: constant.0,
        initial_val_id: constant_with_lanes(g, ty, &lanes)?.0,
        step_val_id: constant_with_lanes(g, ty, &steps)?.0,
        num_iterations_id: g.int_constant(Int::I32, iterations)?.0,
        block_after_loop_id: g.module().label(after).0,
        syn_id: g.fresh(),
        loop_id: g.fresh(),
        ctr_id: g.fresh(),
        temp_id: g.fresh(),
        eventual_syn_id: g.fresh(),
        incremented_ctr_id: g.fresh(),
        cond_id: g.fresh(),
        additional_block_id: if g.random().chance(65) { g.fresh() } else { 0 },
    };
    g.apply(entry)
}

fn constant_with_lanes(g: &mut Generator, ty: Id, lanes: &[u64]) -> Option<Id> {
    let lane_type = g.module().lanes(ty).0;
    let scalars = lanes.iter().map(|&bits| g.scalar_constant(lane_type, bits, Relevance::Relevant).map(|id| id.0));
    match &scalars.collect::<Option<Operands>>()?[..] {
        &[scalar] => Some(Id(scalar)),
        scalars => g.composite_constant(ty, scalars, Relevance::Relevant),
    }
}
