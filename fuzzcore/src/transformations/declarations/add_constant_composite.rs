//! Declares a composite constant.

use super::Declaration;
use super::{is_declarable, need_list};
use crate::log::AddConstantComposite;
use crate::transformations::prelude::*;

impl Transformation for AddConstantComposite {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let ty = Id(self.type_id);
        let count = module.component_count(ty).or_skip("the type is not a composite of a known size")?;
        require(!module.is_interface_block(ty), "the type is an interface block")?;
        let mut constituents = self.constituent_id.iter().zip(0..);
        let fits = count as usize == self.constituent_id.len()
            && constituents.all(|(&id, index)| module.component_type(ty, index) == Some(module.type_of(Id(id))));
        require(fits, "the constituents do not match the type")?;
        let mut distinct = self.constituent_id.chunk_by(|a, b| a == b).map(|run| Id(run[0]));
        notes.obey(distinct.all(|id| module.is_known_constant(id)), Rule::Malformed)?;
        notes.obey(is_declarable(module, ty), Rule::Width)?;
        let constant = Declaration::of_value(Op::ConstantComposite, ty, result, need_list(&self.constituent_id)?);
        Ok(Declaration { is_irrelevant: self.is_irrelevant, ..constant })
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
