//! Declares a constant that the driver computes from others when it specializes the module. Nothing uses it yet.

use super::draft::{is_well_typed, operand_words};
use crate::ir::{MAX_OPERANDS, Version};
use crate::log::AddSpecConstantOp;
use crate::transformations::prelude::*;

impl Transformation for AddSpecConstantOp {
    type Plan = Instruction;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Instruction, Skip> {
        let (result, ty) = (module.fresh(self.fresh_id)?, module.need_data_type(self.type_id)?);
        let operation = Instruction::parse(self.opcode, ty, result.id(), operand_words(&self.operand), 1);
        let operation = operation
            .filter(|operation| is_foldable(module, operation.op) && operation.operands.len() < MAX_OPERANDS)
            .or_skip("a shader cannot specialize with that instruction")?;
        for (_, operand) in operation.id_operands() {
            let def = module.need_def(operand.0)?;
            require(module.is_global(def), "an operand is not a global")?;
            notes.obey(module.op(def).is_constant() || module.op(def) == Op::Undef, Rule::Malformed)?;
        }
        notes.obey(is_well_typed(module, &operation, &|id| module.type_of(id)), Rule::Malformed)?;
        notes.obey(!module.summary(ty).is_storage_only(), Rule::Width)?;
        let mut words = operation.operands;
        words.insert(0, self.opcode);
        Ok(Instruction::value(Op::SpecConstantOp, ty, result, words))
    }

    fn apply(constant: Instruction, editor: &mut Editor, _: &mut Facts) {
        editor.append_global(constant);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}

/// The operations that `OpSpecConstantOp` allows under the `Shader` capability.
fn is_foldable(module: &Module, op: Op) -> bool {
    match op {
        Op::UConvert => module.version() >= Version::V1_4,
        Op::SConvert | Op::FConvert | Op::QuantizeToF16 => true,
        Op::VectorShuffle | Op::CompositeExtract | Op::CompositeInsert => true,
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => true,
        _ => op.is_between(Op::LogicalEqual, Op::SLessThanEqual) || op.is_between(Op::ShiftRightLogical, Op::Not),
    }
}
