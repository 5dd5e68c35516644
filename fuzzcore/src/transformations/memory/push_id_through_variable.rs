//! Stores a value in a new variable and loads it back, which gives a synonym. Nothing else uses the variable.

use super::variable::Variable;
use crate::log::PushIdThroughVariable;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    point: Inst,
    value: Id,
    variable: Variable,
    synonym: FreshId,
}

impl Transformation for PushIdThroughVariable {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let (synonym, id) = (module.fresh(self.value_synonym_id)?, module.fresh(self.variable_id)?);
        let (point, block) = module.need_point(self.instruction_descriptor)?;
        require(module.is_reachable(block), "the block is unreachable")?;
        let (value, ty) = module.need_available(self.value_id, point)?;
        notes.obey(synonym != id, Rule::Malformed)?;
        let variable =
            Variable::carrier(module, facts, notes, id, (self.variable_storage_class, ty), self.initializer_id, block)?;
        Ok(Plan { point, value, variable, synonym })
    }

    fn apply(Plan { point, value, variable, synonym }: Plan, editor: &mut Editor, facts: &mut Facts) {
        variable.add(editor, facts);
        editor.insert_before(point, Instruction::effect(Op::Store, operands![variable.id, value]));
        editor
            .insert_before(point, Instruction::value(Op::Load, editor.type_of(value), synonym, operands![variable.id]));
        if facts.may_have_synonym(editor, value) {
            facts.add_synonym(editor, Datum::whole(synonym), Datum::whole(value));
        }
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.value_synonym_id, self.variable_id])
    }
}
