//! Records that composites are synonyms if all their components are. The module does not change.

use crate::log::ComputeDataSynonymFactClosure;
use crate::transformations::prelude::*;

impl Transformation for ComputeDataSynonymFactClosure {
    type Plan = u32;

    fn plan(&self, _: &Module, _: &Facts, _: &mut Notes) -> Result<u32, Skip> {
        Ok(self.maximum_equivalence_class_size)
    }

    fn apply(max_class_size: u32, editor: &mut Editor, facts: &mut Facts) {
        facts.synonyms.close(editor, max_class_size);
    }
}
