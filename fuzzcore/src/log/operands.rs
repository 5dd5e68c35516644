//! The operands of instructions that an entry spells out.

use super::InstructionOperand;
use crate::ir::Id;

/// spirv-fuzz's numbers for sorts of operand.
const ID: u32 = 1;
const LITERAL_INTEGER: u32 = 6;

impl InstructionOperand {
    pub(crate) fn id(id: Id) -> Self {
        InstructionOperand { operand_type: ID, operand_data: vec![id.0] }
    }

    pub(crate) fn literal(word: u32) -> Self {
        InstructionOperand { operand_type: LITERAL_INTEGER, operand_data: vec![word] }
    }
}
