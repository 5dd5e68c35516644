//! Declares a pointer type, even if an equal one exists.

use super::Declaration;
use crate::ir::Section;
use crate::log::AddTypePointer;
use crate::transformations::prelude::*;

impl Transformation for AddTypePointer {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let pointee = Id(self.base_type_id);
        require(module.op_of(pointee).is_type(), "the pointee is not a type")?;
        let class = StorageClass::from_u32(self.storage_class);
        let is_own_memory =
            matches!(class, Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup));
        notes.obey(!is_own_memory || !module.summary(pointee).is_laid_out(), Rule::ExplicitLayout)?;
        // Other classes can need a capability or an extension, which a pointer type that exists has shown.
        let is_class_in_use = || {
            let mut types = module.section(Section::Globals).filter_map(|inst| module.pointer(module.result(inst)));
            types.any(|pointer| Some(pointer.class) == class)
        };
        let is_valid = (is_own_memory || class == Some(StorageClass::Uniform) || is_class_in_use())
            && !matches!(module.shape(pointee), Type::Function | Type::Void | Type::Pointer(_));
        notes.obey(is_valid, Rule::Malformed)?;
        Ok(Declaration::of_type(Op::TypePointer, result, operands![self.storage_class, pointee]))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
