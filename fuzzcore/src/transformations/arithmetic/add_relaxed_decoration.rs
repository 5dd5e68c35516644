//! Decorates a numeric result in a dead block `RelaxedPrecision`. It is never computed, so its precision is moot.

use super::decorate;
use crate::ir::Decoration;
use crate::log::AddRelaxedDecoration;
use crate::transformations::prelude::*;

impl Transformation for AddRelaxedDecoration {
    type Plan = Id;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Id, Skip> {
        let (id, inst) = (Id(self.result_id), module.need_def(self.result_id)?);
        require(facts.is_in_dead_block(module, inst), "the id is not defined in a dead block")?;
        if !Self::suits(module.op(inst)) {
            return Err(Skip::WrongSort(id, "result of a numeric operation"));
        }
        require(!module.has_decoration(id, Decoration::RelaxedPrecision), "the id has the decoration already")?;
        let column = match module.shape_of(id) {
            Type::Matrix { column, .. } => column,
            _ => module.type_of(id),
        };
        let is_32_bit =
            matches!(module.lane_shape(column), Type::Int(Int { width: 32, .. }) | Type::Float { width: 32 });
        notes.obey(is_32_bit, Rule::Width)?;
        Ok(id)
    }

    fn apply(id: Id, editor: &mut Editor, _: &mut Facts) {
        decorate(editor, id, Decoration::RelaxedPrecision);
    }
}

impl AddRelaxedDecoration {
    pub(crate) fn suits(op: Op) -> bool {
        op.is_arithmetic()
            || op.is_between(Op::ConvertFToU, Op::FConvert)
            || op.is_between(Op::ConvertPtrToU, Op::SatConvertUToS)
            || op.is_between(Op::VectorExtractDynamic, Op::VectorShuffle)
            || op.is_between(Op::ShiftRightLogical, Op::BitCount)
            || op.is_between(Op::AtomicLoad, Op::AtomicXor)
            || op == Op::Transpose
    }
}
