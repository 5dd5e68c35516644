//! Turns the store of a loaded value into an `OpCopyMemory`. Nothing between the two can change the source.

use super::access::{is_unqualified, obey_type_rules};
use super::effect::Effect;
use crate::log::ReplaceLoadStoreWithCopyMemory;
use crate::transformations::prelude::*;

impl Transformation for ReplaceLoadStoreWithCopyMemory {
    type Plan = (Inst, Id);

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<(Inst, Id), Skip> {
        use StorageClass::{Function, Input, Private, Uniform, UniformConstant};
        let load = module.find(self.load_instruction_descriptor)?;
        let store = module.find(self.store_instruction_descriptor)?;
        let is_pair = module.op(load) == Op::Load
            && module.op(store) == Op::Store
            && module.operand(store, 1) == module.result(load)
            && module.block_of(load) == module.block_of(store)
            && module.rank(load) < module.rank(store);
        require(is_pair, "they are not a load and a later store of its result in one block")?;
        let (source, target) = (module.operand(load, 0), module.operand(store, 0));
        let class = module.pointer(module.type_of(source)).map(|pointer| pointer.class);
        let ignores_barriers = matches!(class, Some(UniformConstant | Input | Uniform | Private | Function));
        let mut between = module.onward(load).skip(1).take_while(|&inst| inst != store);
        let interferes = |inst| match module.op(inst) {
            Op::Store | Op::CopyMemory | Op::CopyMemorySized => true,
            Op::MemoryBarrier | Op::MemoryNamedBarrier => !ignores_barriers,
            op => op.is_atomic() && op != Op::AtomicLoad && op as u32 <= Op::AtomicFlagClear as u32,
        };
        require(!between.clone().any(interferes), "a write or a barrier lies between them")?;

        let is_quiet = |inst| module.is_debug_info(inst) || Effect::of(module, inst).is_some_and(Effect::only_reads);
        notes.obey(module.is_never_written(source) || between.all(is_quiet), Rule::LateRead)?;
        // A later entry may put a store to irrelevant memory between the two.
        let is_irrelevant =
            |pointer| module.root_of(pointer).is_some_and(|root| facts.has_irrelevant_pointee(module.result(root)));
        notes.obey(!is_irrelevant(source) || is_irrelevant(target), Rule::LateRead)?;
        notes.obey(is_unqualified(module, load) && is_unqualified(module, store), Rule::MemoryOperands)?;
        obey_type_rules(module, notes, module.result_type(load))?;
        Ok((store, source))
    }

    fn apply((store, source): (Inst, Id), editor: &mut Editor, _: &mut Facts) {
        editor.insert_before(store, Instruction::effect(Op::CopyMemory, operands![editor.operand(store, 0), source]));
        editor.remove(store);
    }
}
