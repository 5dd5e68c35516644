//! Kinds that rewrite a computation as an equal one.

mod add_bit_instruction_synonym;
mod add_no_contraction_decoration;
mod add_relaxed_decoration;
mod equation_instruction;
mod expand_vector_reduction;
mod expansion;
mod invert_comparison_operator;
mod make_vector_operation_dynamic;
mod replace_add_sub_mul_with_carrying_extended;
mod replace_linear_algebra_instruction;
mod swap_commutable_operands;

use super::prelude::*;
use crate::ir::{Decoration, Section};

/// The instruction in a block that has the result `id`.
fn need_computation(module: &Module, id: u32) -> Result<Inst, Skip> {
    let inst = module.need_def(id)?;
    module.block_of(inst).map(|_| inst).ok_or(Skip::WrongSort(Id(id), "result in a block"))
}

fn decorate(editor: &mut Editor, id: Id, decoration: Decoration) {
    editor.insert(Position::LastIn(Section::Annotations), Instruction::effect(Op::Decorate, operands![id, decoration]));
}
