//! Copies memory into a new variable, whose contents cannot affect the result.

use super::access::{Direction, obey_access_rules};
use super::variable::{Variable, is_scratch_class};
use crate::log::AddCopyMemory;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    point: Inst,
    source: Id,
    variable: Variable,
}

impl Transformation for AddCopyMemory {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let id = module.fresh(self.fresh_id)?;
        let (point, block) = module.need_point(self.instruction_descriptor)?;
        let access @ (source, Pointer { pointee, .. }) = module.need_pointer(self.source_id, point)?;
        require(!module.is_interface_block(pointee) && is_copyable(module, pointee), "the pointee cannot be copied")?;
        require(is_scratch_class(self.storage_class), "the class is neither Function nor Private")?;
        let variable = Variable::scratch(module, notes, id, (self.storage_class, pointee), self.initializer_id, block)?;
        obey_access_rules(module, facts, notes, access, block, Direction::Read)?;
        // Livesafe functions branch on what irrelevant memory holds.
        notes.obey(
            facts.is_dead(module, block) || module.holds_defined_value(facts, source, point),
            Rule::UndefinedValue,
        )?;
        Ok(Plan { point, source, variable: Variable { is_irrelevant: true, ..variable } })
    }

    fn apply(Plan { point, source, variable }: Plan, editor: &mut Editor, facts: &mut Facts) {
        variable.add(editor, facts);
        editor.insert_before(point, Instruction::effect(Op::CopyMemory, operands![variable.id, source]));
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}

fn is_copyable(module: &Module, ty: Id) -> bool {
    let summary = module.summary(ty);
    let is_part = |member| module.summary(member).depth < summary.depth && is_copyable(module, member);
    match module.shape(ty) {
        _ if summary.is_plain() => true,
        Type::Array { .. } => true,
        Type::Struct { members } => summary.scalars < u16::MAX && members.iter().all(|&member| is_part(Id(member))),
        _ => false,
    }
}
