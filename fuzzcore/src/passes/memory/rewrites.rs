//! Passes that respell or reorder the accesses that are there.

use crate::ir::Version;
use crate::ir::spirv::MemoryAccess;
use crate::log::{
    MoveInstructionDown, ReplaceCopyMemoryWithLoadStore, ReplaceLoadStoreWithCopyMemory, SetMemoryOperandsMask,
    ToggleAccessChainInstruction,
};
use crate::passes::prelude::*;
use crate::transformations::mask_position;

/// Each step is an entry, and a long walk tests no more than a short one.
const MAX_STEPS_DOWN: usize = 6;

pub(crate) fn permute_instructions(g: &mut Generator) {
    for inst in g.instructions(|module, inst| !module.op(inst).is_terminator() && module.op(inst) != Op::Variable) {
        for _ in 0..g.random().within(1..=MAX_STEPS_DOWN) {
            if g.apply(MoveInstructionDown { instruction: g.module().describe(inst) }).is_none() {
                break;
            }
        }
    }
}

pub(crate) fn replace_copy_memories_with_loads_stores(g: &mut Generator) {
    for copy in g.instructions(|module, inst| module.op(inst) == Op::CopyMemory) {
        let copy_memory_instruction_descriptor = g.module().describe(copy);
        g.define(|fresh_id| ReplaceCopyMemoryWithLoadStore { fresh_id, copy_memory_instruction_descriptor });
    }
}

pub(crate) fn replace_loads_stores_with_copy_memories(g: &mut Generator) {
    let stored_load = |module: &Module, store| {
        (module.op(store) == Op::Store).then(|| module.def_as(module.operand(store, 1), Op::Load)).flatten()
    };
    for store in g.instructions(|module, inst| stored_load(module, inst).is_some()) {
        let module = g.module();
        g.apply(ReplaceLoadStoreWithCopyMemory {
            load_instruction_descriptor: stored_load(module, store).and_then(|load| module.describe(load)),
            store_instruction_descriptor: module.describe(store),
        });
    }
}

pub(crate) fn adjust_memory_operands_masks(g: &mut Generator) {
    for access in g.instructions(|module, inst| mask_position(module.op(inst)).is_some()) {
        let (module, random) = (g.module(), g.random());
        let old = mask_position(module.op(access)).map_or(0, |position| module.word(access, position));
        let (volatile, nontemporal) = (MemoryAccess::VOLATILE.bits(), MemoryAccess::NONTEMPORAL.bits());
        let is_second = module.op(access) == Op::CopyMemory && module.version() >= Version::V1_4 && random.coin();
        g.apply(SetMemoryOperandsMask {
            memory_access_instruction: module.describe(access),
            memory_operands_mask: random.one_of([old | volatile, old ^ nontemporal, (old | volatile) ^ nontemporal]),
            memory_operands_mask_index: is_second.into(),
        });
    }
}

pub(crate) fn toggle_access_chain_instruction(g: &mut Generator) {
    for chain in g.instructions(|module, inst| module.op(inst).is_access_chain()) {
        g.apply(ToggleAccessChainInstruction { instruction_descriptor: g.module().describe(chain) });
    }
}
