//! Declares a null constant.

use super::Declaration;
use super::is_declarable;
use crate::ir::Capability;
use crate::log::AddConstantNull;
use crate::transformations::prelude::*;

impl Transformation for AddConstantNull {
    type Plan = Declaration;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Declaration, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let ty = module.need_data_type(self.type_id)?;
        let is_nullable = match module.shape(ty) {
            Type::Pointer(Pointer { class: StorageClass::StorageBuffer, .. }) => {
                module.has_capability(Capability::VariablePointersStorageBuffer)
            }
            Type::Pointer(_) => module.has_capability(Capability::VariablePointers),
            Type::Opaque => {
                matches!(module.op_of(ty), Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue)
            }
            shape => !matches!(shape, Type::Void | Type::RuntimeArray { .. }),
        };
        require(is_nullable, "the type has no null")?;
        notes.obey(is_declarable(module, ty), Rule::Width)?;
        notes.obey(module.is_selectable(ty), Rule::Malformed)?;
        Ok(Declaration::of_value(Op::ConstantNull, ty, result, operands![]))
    }

    fn apply(plan: Declaration, editor: &mut Editor, facts: &mut Facts) {
        plan.apply(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
