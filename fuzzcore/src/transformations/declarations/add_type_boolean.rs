//! Declares the bool type.

use super::Declaration;
use crate::log::AddTypeBoolean;
use crate::transformations::prelude::*;

impl Transformation for AddTypeBoolean {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, _: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        require(module.find_bool_type().is_none(), "the type exists")?;
        Ok(Declaration::of_type(Op::TypeBool, result, operands![]))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
