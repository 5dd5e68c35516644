//! Declares a function type.

use super::Declaration;
use super::need_list;
use crate::log::AddTypeFunction;
use crate::transformations::prelude::*;

impl Transformation for AddTypeFunction {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let mut signature = need_list(&self.argument_type_id)?;
        signature.insert(0, self.return_type_id);
        signature.iter().try_for_each(|&ty| module.need_data_type(ty).map(drop))?;
        require(module.find_type(Op::TypeFunction, &signature).is_none(), "the type exists")?;
        notes.obey(self.argument_type_id.iter().all(|&ty| module.shape(Id(ty)) != Type::Void), Rule::Malformed)?;
        Ok(Declaration::of_type(Op::TypeFunction, result, signature))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
