//! Repeats a scalar addition, subtraction or multiplication in one lane of a vector operation.
//!
//! That lane of each vector is a synonym of the scalar operand, and lanes are computed apart, so that lane of the
//! result is a synonym of the scalar result. Nothing uses it yet.

use super::Insertion;
use crate::log::WrapVectorSynonym;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    vector_operation: Insertion,
    scalar: Id,
    lane: u32,
}

impl Transformation for WrapVectorSynonym {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let inst = module.need_def(self.instruction_id)?;
        let (op, scalar, scalar_type) = (module.op(inst), module.result(inst), module.result_type(inst));
        if !module.is_scalar_ring_operation(inst) {
            return Err(Skip::WrongSort(scalar, "scalar addition, subtraction or multiplication"));
        }
        require(facts.may_have_synonym(module, scalar), "the result cannot have a synonym")?;

        let (left, left_type) = module.need_value(self.vector_operand1)?;
        let (right, right_type) = module.need_value(self.vector_operand2)?;
        let Type::Vector { count, .. } = module.shape(left_type) else {
            return Err(Skip::WrongSort(left, "vector"));
        };
        require(module.are_compatible_at(op, 0, left_type, right_type), "the vectors' types do not go together")?;
        let ty = module.find_lanes_type(scalar_type, count).or_skip("the result type is not declared")?;
        let lane = self.scalar_position;
        require(lane < count, "the lane is out of range")?;
        let holds_operand = |vector, index| {
            facts.synonyms.are_synonymous(Datum::part(vector, &[lane]), Datum::whole(module.operand(inst, index)))
        };
        require(holds_operand(left, 0) && holds_operand(right, 1), "that lane is not a synonym of the operand")?;

        // A bitcast makes a lane of floats a synonym of an integer.
        notes.obey(module.equal_up_to_sign(left_type, ty), Rule::Malformed)?;
        let are_available = module.is_available_before(left, inst) && module.is_available_before(right, inst);
        notes.obey(are_available, Rule::UnavailableOperand)?;
        Ok(Plan { vector_operation: Insertion::new(inst, op, ty, result, operands![left, right]), scalar, lane })
    }

    fn apply(Plan { vector_operation, scalar, lane }: Plan, editor: &mut Editor, facts: &mut Facts) {
        let (_, vector) = vector_operation.apply(editor);
        facts.add_synonym(editor, Datum::part(vector, &[lane]), Datum::whole(scalar));
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}

impl Module {
    /// Whether `inst` adds, subtracts or multiplies two scalars, in a block.
    pub(crate) fn is_scalar_ring_operation(&self, inst: Inst) -> bool {
        self.op(inst).is_between(Op::IAdd, Op::FMul)
            && matches!(self.shape(self.result_type(inst)), Type::Int(_) | Type::Float { .. })
            && self.block_of(inst).is_some()
    }
}
