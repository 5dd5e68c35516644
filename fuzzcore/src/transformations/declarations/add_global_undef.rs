//! Declares an undefined value.

use super::Declaration;
use super::is_declarable;
use crate::log::AddGlobalUndef;
use crate::transformations::prelude::*;

impl Transformation for AddGlobalUndef {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let ty = module.need_data_type(self.type_id)?;
        require(module.pointer(ty).is_none(), "the type is a pointer")?;
        notes.obey(module.shape(ty) != Type::Void, Rule::Malformed)?;
        notes.obey(is_declarable(module, ty), Rule::Width)?;
        Ok(Declaration::of_value(Op::Undef, ty, result, operands![]))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
