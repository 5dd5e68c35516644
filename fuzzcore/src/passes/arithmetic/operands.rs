//! Passes that rearrange the operands of one instruction.

use crate::log::SwapCommutableOperands;
use crate::passes::prelude::*;

pub(crate) fn swap_commutable_operands(g: &mut Generator) {
    for inst in g.instructions(|module, inst| module.op(inst).is_commutative()) {
        g.apply(SwapCommutableOperands { instruction_descriptor: g.module().describe(inst) });
    }
}
