//! Adds a store that never runs, or that writes memory whose contents cannot affect the result.

use super::access::{Direction, need_atomic_operands, obey_access_rules};
use crate::ir::Decoration;
use crate::ir::spirv::Dim;
use crate::log::Store;
use crate::transformations::prelude::*;

impl Transformation for Store {
    type Plan = (Inst, Instruction);

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let (point, block) = module.need_point(self.instruction_to_insert_before)?;
        let target @ (pointer, Pointer { pointee, .. }) = module.need_pointer(self.pointer_id, point)?;
        let is_dead = facts.is_dead(module, block);
        require(is_dead || facts.has_irrelevant_pointee(pointer), "the block is live and the pointee is relevant")?;
        require(!is_read_only(module, target), "the pointer is read-only")?;
        let (value, ty) = module.need_available(self.value_id, point)?;
        require(ty == pointee, "the value does not have the pointee type")?;
        let mut words = operands![pointer];
        if self.is_atomic {
            words.extend(need_atomic_operands(
                module,
                notes,
                pointer,
                [self.memory_scope_id, self.memory_semantics_id],
            )?);
        }
        words.push(value.0);
        obey_access_rules(module, facts, notes, target, block, Direction::Write)?;
        // Livesafe functions branch on what irrelevant memory holds.
        notes.obey(is_dead || module.is_defined(facts, value), Rule::UndefinedValue)?;
        Ok((point, Instruction::effect(if self.is_atomic { Op::AtomicStore } else { Op::Store }, words)))
    }

    fn apply((point, store): Self::Plan, editor: &mut Editor, _: &mut Facts) {
        editor.insert_before(point, store);
    }
}

fn is_read_only(module: &Module, (pointer, Pointer { class, pointee }): (Id, Pointer)) -> bool {
    let element = match module.shape(pointee) {
        Type::Array { element, .. } | Type::RuntimeArray { element } => element,
        _ => pointee,
    };
    let is_storage_image = |image| module.word(image, 5) != 1 && module.word(image, 1) != Dim::DimSubpassData as u32;
    let is_writable_class = match class {
        StorageClass::Input | StorageClass::PushConstant => false,
        StorageClass::UniformConstant => module.def_as(element, Op::TypeImage).is_some_and(is_storage_image),
        StorageClass::Uniform => module.has_decoration(element, Decoration::BufferBlock),
        _ => true,
    };
    !is_writable_class || module.has_decoration(pointer, Decoration::NonWritable)
}
