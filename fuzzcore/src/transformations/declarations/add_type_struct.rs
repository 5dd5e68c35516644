//! Declares a struct type, even if an equal one exists.

use super::Declaration;
use super::{is_component, need_list};
use crate::ir::Decoration;
use crate::log::AddTypeStruct;
use crate::transformations::prelude::*;

impl Transformation for AddTypeStruct {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        for &member in &self.member_type_id {
            let member = module.need_data_type(member)?;
            require(!module.is_interface_block(member), "a member is an interface block")?;
            require(!module.has_decoration(member, Decoration::BuiltIn), "a member has built-in members")?;
        }
        notes.obey(self.member_type_id.iter().all(|&member| is_component(module, Id(member))), Rule::Malformed)?;
        Ok(Declaration::of_type(Op::TypeStruct, result, need_list(&self.member_type_id)?))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
