//! A variable that an entry adds.

use super::access::obey_type_rules;
use crate::transformations::prelude::*;

pub(crate) struct Variable {
    pub id: FreshId,
    pub pointer_type: Id,
    pub initializer: Id,
    /// Where it goes if its class is `Function`.
    pub func: Option<Func>,
    pub is_irrelevant: bool,
}

impl Variable {
    /// A relevant `Function` or `Private` variable for `block` to keep a value of type `ty` in.
    pub fn scratch(
        module: &Module,
        notes: &mut Notes,
        id: FreshId,
        (class, ty): (u32, Id),
        initializer: u32,
        block: Block,
    ) -> Result<Variable, Skip> {
        let pointer_type =
            module.find_type(Op::TypePointer, &[class, ty.0]).or_skip("the pointer type is not declared")?;
        let (initializer, initializer_type) = module.need_value(initializer)?;
        require(initializer_type == ty, "the initializer has another type")?;
        notes.obey(is_scratch_class(class) && module.is_constant(initializer), Rule::Malformed)?;
        obey_variable_rules(module, notes, ty)?;
        notes.obey(!module.is_under_memory_promise(block), Rule::StalePromise)?;
        Ok(Variable { id, pointer_type, initializer, func: Some(module.owner(block)), is_irrelevant: false })
    }

    /// [`Variable::scratch`] for a value that is stored and then loaded again.
    pub fn carrier(
        module: &Module,
        facts: &Facts,
        notes: &mut Notes,
        id: FreshId,
        (class, ty): (u32, Id),
        initializer: u32,
        block: Block,
    ) -> Result<Variable, Skip> {
        require(module.is_constant(Id(initializer)), "the initializer is not a constant")?;
        // A call of the function could land between the store and the load of an inlined copy of it.
        let is_shared = class != StorageClass::Function as u32 && facts.is_livesafe(module, module.owner(block));
        notes.obey(!is_shared, Rule::EffectfulLivesafe)?;
        Variable::scratch(module, notes, id, (class, ty), initializer, block)
    }

    pub fn add(&self, editor: &mut Editor, facts: &mut Facts) {
        editor.add_variable(self.func, self.pointer_type, self.id, self.initializer);
        if self.is_irrelevant {
            facts.mark_irrelevant_pointee(editor, self.id.id());
        }
    }
}

pub(super) fn is_scratch_class(class: u32) -> bool {
    class == StorageClass::Function as u32 || class == StorageClass::Private as u32
}

/// The rules for a `Function`, `Private` or `Workgroup` variable that holds a `pointee`.
pub(super) fn obey_variable_rules(module: &Module, notes: &mut Notes, pointee: Id) -> Result<(), Skip> {
    obey_type_rules(module, notes, pointee)?;
    notes.obey(!module.summary(pointee).is_laid_out(), Rule::ExplicitLayout)
}
