//! Overwrites an invocation's own memory and at once puts the old value back.

use super::access::{Direction, obey_access_rules};
use crate::log::MutatePointer;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    point: Inst,
    pointer: Id,
    saved: FreshId,
    zero: Id,
}

impl Transformation for MutatePointer {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let saved = module.fresh(self.fresh_id)?;
        let (point, block) = module.need_point(self.insert_before)?;
        let access @ (pointer, Pointer { class, pointee }) = module.need_pointer(self.pointer_id, point)?;
        let is_shared = class == StorageClass::Workgroup;
        require(is_shared || module.is_invocation_private(pointer), "the class is not Function, Private or Workgroup")?;
        require(module.summary(pointee).is_plain(), "the pointee is not plain")?;
        let zero = module.find_zero(facts, pointee, Relevance::Irrelevant).or_skip("no irrelevant zero is declared")?;
        notes.obey(!is_shared || facts.is_dead(module, block), Rule::SharedMutation)?;
        obey_access_rules(module, facts, notes, access, block, Direction::Write)?;
        Ok(Plan { point, pointer, saved, zero })
    }

    fn apply(Plan { point, pointer, saved, zero }: Plan, editor: &mut Editor, _: &mut Facts) {
        editor.insert_before(point, Instruction::value(Op::Load, editor.pointee(pointer), saved, operands![pointer]));
        editor.insert_before(point, Instruction::effect(Op::Store, operands![pointer, zero]));
        editor.insert_before(point, Instruction::effect(Op::Store, operands![pointer, saved]));
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
