//! Declares `true` or `false`.

use super::Declaration;
use crate::log::AddConstantBoolean;
use crate::transformations::prelude::*;

impl Transformation for AddConstantBoolean {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, _: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let ty = module.find_bool_type().or_skip("there is no bool type")?;
        let op = if self.is_true { Op::ConstantTrue } else { Op::ConstantFalse };
        Ok(Declaration { is_irrelevant: self.is_irrelevant, ..Declaration::of_value(op, ty, result, operands![]) })
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
