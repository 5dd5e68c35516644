//! Adds a load. Nothing uses its result yet, and in live code it is in bounds and cannot race.

use super::access::{Direction, need_atomic_operands, obey_access_rules};
use crate::log::Load;
use crate::transformations::prelude::*;

impl Transformation for Load {
    type Plan = (Inst, Instruction);

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let (point, block) = module.need_point(self.instruction_to_insert_before)?;
        let source @ (pointer, Pointer { pointee, .. }) = module.need_pointer(self.pointer_id, point)?;
        let mut words = operands![pointer];
        if self.is_atomic {
            words.extend(need_atomic_operands(
                module,
                notes,
                pointer,
                [self.memory_scope_id, self.memory_semantics_id],
            )?);
        }
        obey_access_rules(module, facts, notes, source, block, Direction::Read)?;
        Ok((point, Instruction::value(if self.is_atomic { Op::AtomicLoad } else { Op::Load }, pointee, result, words)))
    }

    fn apply((point, load): Self::Plan, editor: &mut Editor, _: &mut Facts) {
        editor.insert_before(point, load);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
