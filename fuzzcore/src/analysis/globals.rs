//! Which global variables a function may come to use.

use crate::ir::{ExecutionModel, Func, Id, Inst, Module, Op, StorageClass, Version};

impl Module {
    /// The storage class of `id`, if it is a global variable.
    pub(crate) fn global_class(&self, id: Id) -> Option<StorageClass> {
        let def = self.def_as(id, Op::Variable).filter(|&def| self.is_global(def))?;
        StorageClass::from_u32(self.word(def, 0))
    }

    /// Whether a new use of `id` in `func` leaves every interface list, binding and execution model valid.
    /// Anything but a global variable passes.
    pub(crate) fn may_use_in(&self, id: Id, func: Func) -> bool {
        self.global_class(id).is_none()
            || self.entry_points_reaching(func).iter().all(|&entry_point| self.entry_point_may_use(entry_point, id))
    }

    pub(crate) fn entry_point_may_use(&self, entry_point: Inst, variable: Id) -> bool {
        let is_listed =
            || self.version() < Version::V1_4 || self.interface(entry_point).any(|listed| listed == variable);
        match self.global_class(variable) {
            None => true,
            Some(StorageClass::Private) => is_listed(),
            Some(StorageClass::Workgroup) => {
                self.execution_model(entry_point) == Some(ExecutionModel::GLCompute) && is_listed()
            }
            // A pipeline need only bind, and an interface need only match, what its code already uses.
            Some(_) => self.uses(variable).any(|site| {
                let func = self.function_of(site.user).filter(|_| !self.is_debug_info(site.user));
                func.is_some_and(|func| self.entry_points_reaching(func).contains(&entry_point))
            }),
        }
    }
}
