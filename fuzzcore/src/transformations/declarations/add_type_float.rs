//! Declares a float type.

use super::Declaration;
use crate::log::AddTypeFloat;
use crate::transformations::prelude::*;

impl Transformation for AddTypeFloat {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, _: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        require(
            module.supports_scalar(Type::Float { width: self.width }),
            "the module's capabilities lack that width",
        )?;
        require(module.find_type(Op::TypeFloat, &[self.width]).is_none(), "the type exists")?;
        Ok(Declaration::of_type(Op::TypeFloat, result, operands![self.width]))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
