//! Makes an extraction from a vector, or an insertion into one, take its lane from a constant of the same value.

use super::need_computation;
use crate::log::MakeVectorOperationDynamic;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    inst: Inst,
    dynamic: Instruction,
}

impl Transformation for MakeVectorOperationDynamic {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let inst = need_computation(module, self.instruction_result_id)?;
        let result = module.result(inst);
        let lane = Self::lane(module, inst).ok_or(Skip::WrongSort(result, "static access to a vector"))?;
        let (index, index_type) = module.need_value(self.constant_index_id)?;
        module.int(index_type).ok_or(Skip::WrongSort(index, "scalar integer"))?;
        notes.obey(
            module.all_constant_lanes(facts, index, &|value| value == u64::from(lane)),
            Rule::UnavailableOperand,
        )?;
        let (op, operands) = match module.op(inst) {
            Op::CompositeExtract => (Op::VectorExtractDynamic, operands![module.operand(inst, 0), index]),
            _ => (Op::VectorInsertDynamic, operands![module.operand(inst, 1), module.operand(inst, 0), index]),
        };
        Ok(Plan { inst, dynamic: Instruction::value(op, module.result_type(inst), result, operands) })
    }

    fn apply(Plan { inst, dynamic }: Plan, editor: &mut Editor, _: &mut Facts) {
        editor.replace(inst, dynamic);
    }
}

impl MakeVectorOperationDynamic {
    /// The lane that an `OpCompositeExtract` or `OpCompositeInsert` on a vector names.
    pub(crate) fn lane(module: &Module, inst: Inst) -> Option<u32> {
        match (module.op(inst), module.words(inst)) {
            (Op::CompositeExtract, &[vector, lane]) | (Op::CompositeInsert, &[_, vector, lane]) => {
                matches!(module.shape_of(Id(vector)), Type::Vector { .. }).then_some(lane)
            }
            _ => None,
        }
    }
}
