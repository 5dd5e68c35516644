//! Declares a matrix type.

use super::Declaration;
use crate::log::AddTypeMatrix;
use crate::transformations::prelude::*;

impl Transformation for AddTypeMatrix {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let column = Id(self.column_type_id);
        let is_float_vector = module.lanes(column).1 > 1 && matches!(module.lane_shape(column), Type::Float { .. });
        require(is_float_vector, "the column is not a float vector type")?;
        let words = operands![column, self.column_count];
        notes.obey(
            (2..=4).contains(&self.column_count) && module.find_type(Op::TypeMatrix, &words).is_none(),
            Rule::Malformed,
        )?;
        Ok(Declaration::of_type(Op::TypeMatrix, result, words))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
