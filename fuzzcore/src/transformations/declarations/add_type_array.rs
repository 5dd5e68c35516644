//! Declares an array type of a constant length.

use super::Declaration;
use super::is_component;
use crate::log::AddTypeArray;
use crate::transformations::prelude::*;

impl Transformation for AddTypeArray {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let (element, length) = (module.need_data_type(self.element_type_id)?, Id(self.size_id));
        require(!module.is_interface_block(element), "the element is an interface block")?;
        let is_positive = module.constant_word(length).is_some_and(|word| word.cast_signed() > 0);
        require(
            is_positive && module.int(module.type_of(length)).is_some(),
            "the length is not a positive integer constant",
        )?;
        notes.obey(is_component(module, element), Rule::Malformed)?;
        Ok(Declaration::of_type(Op::TypeArray, result, operands![element, length]))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
