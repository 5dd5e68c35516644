//! Finds the global variables that an entry point statically uses.

use std::collections::{HashMap, HashSet};

use spirv::Op;

/// The operands of an instruction that may name a global variable or a function.
pub fn references(op: Op, operands: &[u32]) -> &[u32] {
    let range = match op {
        Op::CopyMemory | Op::CopyMemorySized | Op::Store => 0..2,
        Op::AtomicStore | Op::ReturnValue | Op::CooperativeMatrixStoreKHR => 0..1,
        Op::FunctionCall | Op::Select | Op::Phi | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => 2..operands.len(),
        Op::ExtInst => 4..operands.len(),
        Op::Load
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain
        | Op::ImageTexelPointer
        | Op::ArrayLength
        | Op::CopyObject
        | Op::CooperativeMatrixLoadKHR => 2..3,
        _ => 0..0,
    };
    operands.get(range).unwrap_or_default()
}

/// The ids that `function` refers to, itself or through its calls.
pub fn reachable(function: u32, references: &HashMap<u32, Vec<u32>>) -> HashSet<u32> {
    let mut seen = HashSet::from([function]);
    let mut pending = vec![function];
    while let Some(id) = pending.pop() {
        pending.extend(references.get(&id).into_iter().flatten().filter(|&&id| seen.insert(id)));
    }
    seen
}
