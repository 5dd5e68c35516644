//! Declares an initialized variable in a function. Nothing uses it yet, so meaning is kept.

use super::variable::{Variable, obey_variable_rules};
use crate::log::AddLocalVariable;
use crate::transformations::prelude::*;

impl Transformation for AddLocalVariable {
    type Plan = Variable;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Variable, Skip> {
        let id = module.fresh(self.fresh_id)?;
        let (pointer_type, initializer) = (Id(self.type_id), Id(self.initializer_id));
        let pointer = module.pointer(pointer_type).filter(|pointer| pointer.class == StorageClass::Function);
        let pointee = pointer.or_skip("the type is not a Function pointer")?.pointee;
        let fits = module.is_constant(initializer) && module.type_of(initializer) == pointee;
        require(fits, "the initializer is not a constant of the pointee type")?;
        let func = module.need_function(self.function_id)?;
        obey_variable_rules(module, notes, pointee)?;
        Ok(Variable { id, pointer_type, initializer, func: Some(func), is_irrelevant: self.value_is_irrelevant })
    }

    fn apply(variable: Variable, editor: &mut Editor, facts: &mut Facts) {
        variable.add(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
