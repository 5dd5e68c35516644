//! The soundness rules for adding or rewriting a memory access.

use crate::ir::Decoration;
use crate::ir::spirv::{MemoryAccess, MemorySemantics, Scope};
use crate::transformations::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

/// The rules for a value of type `ty` that goes to or from memory as a whole.
pub(super) fn obey_type_rules(module: &Module, notes: &mut Notes, ty: Id) -> Result<(), Skip> {
    notes.obey(module.summary(ty).is_plain(), Rule::Unloadable)?;
    notes.obey(!module.summary(ty).is_storage_only(), Rule::Width)
}

/// The rules for naming `pointer` in a function that did not name it before.
pub(super) fn obey_interface_rules(module: &Module, notes: &mut Notes, pointer: Id, func: Func) -> Result<(), Skip> {
    let is_shared = module.global_class(pointer) == Some(StorageClass::Workgroup);
    notes.obey(module.may_use_in(pointer, func), if is_shared { Rule::ExecutionModel } else { Rule::Interface })
}

/// The rules for an access through `pointer` that `block` did not make before.
pub(super) fn obey_access_rules(
    module: &Module,
    facts: &Facts,
    notes: &mut Notes,
    (pointer, Pointer { class, pointee }): (Id, Pointer),
    block: Block,
    direction: Direction,
) -> Result<(), Skip> {
    use StorageClass::{Function, Input, Output, Private, PushConstant, StorageBuffer, Uniform, Workgroup};
    obey_type_rules(module, notes, pointee)?;
    // Other classes need memory operands, or allow only some stages to access them.
    let is_usual =
        matches!(class, Function | Private | Workgroup | Input | Output | Uniform | StorageBuffer | PushConstant);
    notes.obey(is_usual, Rule::Unloadable)?;
    if !facts.is_dead(module, block) {
        notes.obey(module.is_invocation_private(pointer) || module.is_never_written(pointer), Rule::DataRace)?;
        notes.obey(module.is_in_bounds(facts, pointer), Rule::OutOfBounds)?;
        notes.obey(!module.is_volatile_or_coherent(pointer), Rule::MemoryOperands)?;
    }
    let forbidding = if direction == Direction::Read { Decoration::NonReadable } else { Decoration::NonWritable };
    notes.obey(!module.points_into_decorated(pointer, forbidding), Rule::Interface)?;
    obey_interface_rules(module, notes, pointer, module.owner(block))?;
    notes.obey(!module.is_under_memory_promise(block), Rule::StalePromise)
}

/// The operands that follow the pointer in an atomic load or store.
pub(super) fn need_atomic_operands(
    module: &Module,
    notes: &mut Notes,
    pointer: Id,
    [scope, semantics]: [u32; 2],
) -> Result<Operands, Skip> {
    let is_word = |id| module.int(module.type_of(Id(id))).is_some_and(|int| int.width == 32);
    let value = |id| module.constant_word(Id(id)).filter(|_| is_word(id));
    let class = module.pointer(module.type_of(pointer)).map(|pointer| pointer.class);
    let wanted = match class {
        Some(StorageClass::Workgroup) => MemorySemantics::WORKGROUP_MEMORY,
        Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer) => MemorySemantics::UNIFORM_MEMORY,
        Some(StorageClass::CrossWorkgroup) => MemorySemantics::CROSS_WORKGROUP_MEMORY,
        Some(StorageClass::AtomicCounter) => MemorySemantics::ATOMIC_COUNTER_MEMORY,
        Some(StorageClass::Image) => MemorySemantics::IMAGE_MEMORY,
        _ => MemorySemantics::empty(),
    };
    require(value(scope) == Some(Scope::Invocation as u32), "the scope is not the constant Invocation")?;
    require(value(semantics) == Some(wanted.bits()), "the semantics is not the constant for the pointer's class")?;
    // Vulkan wants no semantics at that scope, and of the classes that get none it has atomics only on buffer blocks.
    let is_allowed = class == Some(StorageClass::Uniform)
        && module.points_into_decorated(pointer, Decoration::BufferBlock)
        && module.int(module.pointee(pointer)).is_some_and(|int| int.width == 32);
    notes.obey(is_allowed, Rule::BadAtomic)?;
    Ok(operands![scope, semantics])
}

/// Where the first memory operands mask of a load, store or copy is, or would be.
pub(crate) fn mask_position(op: Op) -> Option<usize> {
    match op {
        Op::Load => Some(1),
        Op::Store | Op::CopyMemory => Some(2),
        Op::CopyMemorySized => Some(3),
        _ => None,
    }
}

/// Whether an access says nothing about itself beyond a hint, so that another instruction can do the same.
pub(super) fn is_unqualified(module: &Module, access: Inst) -> bool {
    let (pointers, masks) = match mask_position(module.op(access)) {
        Some(position) => (if module.op(access) == Op::CopyMemory { 2 } else { 1 }, position),
        None => return true,
    };
    module.words(access).iter().skip(masks).all(|mask| mask & !MemoryAccess::NONTEMPORAL.bits() == 0)
        && (0..pointers).all(|index| !module.is_volatile_or_coherent(module.operand(access, index)))
}
