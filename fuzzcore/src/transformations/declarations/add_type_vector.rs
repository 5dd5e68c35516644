//! Declares a vector type.

use super::Declaration;
use crate::log::AddTypeVector;
use crate::transformations::prelude::*;

impl Transformation for AddTypeVector {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let (component, count) = (Id(self.component_type_id), self.component_count);
        require(
            matches!(module.shape(component), Type::Bool | Type::Int(_) | Type::Float { .. }),
            "the component is not a scalar type",
        )?;
        notes.obey((2..=4).contains(&count) && module.find_lanes_type(component, count).is_none(), Rule::Malformed)?;
        Ok(Declaration::of_type(Op::TypeVector, result, operands![component, count]))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
