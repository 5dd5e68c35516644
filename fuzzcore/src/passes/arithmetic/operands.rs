//! Passes that rearrange the operands of one instruction.

use crate::log::{MakeVectorOperationDynamic, SwapCommutableOperands};
use crate::passes::prelude::*;

pub(crate) fn swap_commutable_operands(g: &mut Generator) {
    for inst in g.instructions(|module, inst| module.op(inst).is_commutative()) {
        g.apply(SwapCommutableOperands { instruction_descriptor: g.module().describe(inst) });
    }
}

pub(crate) fn make_vector_operations_dynamic(g: &mut Generator) {
    for inst in g.instructions(|module, inst| MakeVectorOperationDynamic::lane(module, inst).is_some()) {
        make_dynamic(g, inst);
    }
}

fn make_dynamic(g: &mut Generator, inst: Inst) -> Option<()> {
    let lane = MakeVectorOperationDynamic::lane(g.module(), inst)?;
    let index = g.int_constant(g.random().one_of([Int::I32, Int::U32]), lane.into())?;
    g.apply(MakeVectorOperationDynamic { instruction_result_id: g.module().result(inst).0, constant_index_id: index.0 })
}
