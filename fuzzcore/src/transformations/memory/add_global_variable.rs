//! Declares a `Private` or `Workgroup` variable. Nothing uses it yet, so meaning is kept.

use super::variable::{Variable, obey_variable_rules};
use crate::ir::{Capability, ExecutionModel, Version};
use crate::log::AddGlobalVariable;
use crate::transformations::prelude::*;

impl Transformation for AddGlobalVariable {
    type Plan = Variable;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Variable, Skip> {
        let id = module.fresh(self.fresh_id)?;
        let (pointer_type, initializer) = (Id(self.type_id), Id(self.initializer_id));
        let pointer = module.pointer(pointer_type).filter(|pointer| pointer.class as u32 == self.storage_class);
        let Pointer { class, pointee } = pointer.or_skip("the type is not a pointer of that class")?;
        let is_shared = class == StorageClass::Workgroup;
        require(is_shared || class == StorageClass::Private, "the class is neither Private nor Workgroup")?;
        if initializer.is_some() {
            require(!is_shared, "a Workgroup variable takes no initializer")?;
            let fits = module.is_known_constant(initializer)
                && module.structurally_equal(module.type_of(initializer), pointee);
            require(fits, "the initializer is not a constant of the pointee type")?;
            notes.obey(module.type_of(initializer) == pointee, Rule::Malformed)?;
        }
        obey_variable_rules(module, notes, pointee)?;
        if is_shared {
            // With explicit layout, either all Workgroup variables are blocks or none is.
            notes.obey(!module.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR), Rule::ExplicitLayout)?;
            // From 1.4 every entry point lists the variable.
            let is_compute = |entry_point| module.execution_model(entry_point) == Some(ExecutionModel::GLCompute);
            notes.obey(
                module.version() < Version::V1_4 || module.entry_points().all(is_compute),
                Rule::ExecutionModel,
            )?;
        }
        Ok(Variable { id, pointer_type, initializer, func: None, is_irrelevant: self.value_is_irrelevant })
    }

    fn apply(variable: Variable, editor: &mut Editor, facts: &mut Facts) {
        variable.add(editor, facts);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
