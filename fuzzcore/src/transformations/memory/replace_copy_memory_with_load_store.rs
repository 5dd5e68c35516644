//! Spells an `OpCopyMemory` as the load and the store that it stands for.

use super::access::{is_unqualified, obey_type_rules};
use crate::log::ReplaceCopyMemoryWithLoadStore;
use crate::transformations::prelude::*;

impl Transformation for ReplaceCopyMemoryWithLoadStore {
    type Plan = (Inst, FreshId);

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let value = module.fresh(self.fresh_id)?;
        let copy = module.find(self.copy_memory_instruction_descriptor)?;
        let ty = module.pointee(module.operand(copy, 0));
        require(module.op(copy) == Op::CopyMemory && ty.is_some(), "the instruction is not OpCopyMemory")?;
        notes.obey(is_unqualified(module, copy), Rule::MemoryOperands)?;
        obey_type_rules(module, notes, ty)?;
        Ok((copy, value))
    }

    fn apply((copy, value): Self::Plan, editor: &mut Editor, _: &mut Facts) {
        let (target, source) = (editor.operand(copy, 0), editor.operand(copy, 1));
        editor.insert_before(copy, Instruction::value(Op::Load, editor.pointee(target), value, operands![source]));
        editor.insert_before(copy, Instruction::effect(Op::Store, operands![target, value]));
        editor.remove(copy);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
