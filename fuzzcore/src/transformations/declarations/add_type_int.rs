//! Declares an integer type.

use super::Declaration;
use crate::analysis::Signedness;
use crate::log::AddTypeInt;
use crate::transformations::prelude::*;

impl Transformation for AddTypeInt {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, _: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let int = Int {
            width: self.width,
            signedness: if self.is_signed { Signedness::Signed } else { Signedness::Unsigned },
        };
        require(module.supports_scalar(Type::Int(int)), "the module's capabilities lack that width")?;
        require(module.find_int_type(int).is_none(), "the type exists")?;
        Ok(Declaration::of_type(Op::TypeInt, result, operands![self.width, int.signedness as u32]))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
