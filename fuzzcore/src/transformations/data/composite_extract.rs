//! Extracts a component of a composite. Nothing uses the result yet, and it is a synonym of that component.

use super::{Insertion, obey_composite_type, with_indices};
use crate::log::CompositeExtract;
use crate::transformations::prelude::*;

impl Transformation for CompositeExtract {
    type Plan = Insertion;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Insertion, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let (point, _) = module.need_point(self.instruction_to_insert_before)?;
        let (composite, ty) = module.need_available(self.composite_id, point)?;
        module.component_count(ty).ok_or(Skip::WrongSort(composite, "composite of a known size"))?;
        let part = module.walk_type(ty, &self.index).or_skip("the indices do not fit the type")?;
        let words = with_indices(operands![composite], &self.index, notes)?;
        obey_composite_type(module, ty, notes)?;
        Ok(Insertion::new(point, Op::CompositeExtract, part, result, words))
    }

    fn apply(plan: Insertion, editor: &mut Editor, facts: &mut Facts) {
        let (inst, result) = plan.apply(editor);
        let composite = editor.operand(inst, 0);
        if facts.may_have_synonym(editor, composite) {
            facts.add_synonym(editor, Datum::part(composite, &editor.words(inst)[1..]), Datum::whole(result));
        }
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
