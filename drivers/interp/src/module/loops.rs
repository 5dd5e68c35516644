//! Counts the loops that a driver enters if it masks lanes instead of branching.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::{Id, Module};

/// The loops of each function, with those of its callees once for each call.
#[derive(Default)]
pub struct LoopCounts(FxHashMap<Id, u64>);

impl LoopCounts {
    pub fn in_function(&mut self, module: &Module, function: Id) -> u64 {
        if self.0.is_empty() {
            self.count(module);
        }
        self.0.get(&function).copied().unwrap_or(0)
    }

    /// The loops that some blocks head or call.
    pub fn in_blocks(&mut self, module: &Module, labels: impl Iterator<Item = Id>) -> u64 {
        let instructions = labels.flat_map(|label| module.block(label).unwrap_or_default());
        let loops = instructions.map(|inst| match (inst.op, inst.operands) {
            (Some(Op::LoopMerge), _) => 1,
            (Some(Op::FunctionCall), &[_, _, callee, ..]) => self.in_function(module, callee),
            _ => 0,
        });
        loops.fold(0, u64::saturating_add)
    }

    fn count(&mut self, module: &Module) {
        let mut bodies: FxHashMap<Id, (u64, Vec<Id>)> = FxHashMap::default();
        let (mut function, mut pending) = (0, Vec::new());
        for inst in &module.instructions {
            match (inst.op, inst.operands) {
                (Some(Op::Function), &[_, id, ..]) => {
                    function = id;
                    pending.push(id);
                }
                (Some(Op::LoopMerge), _) => bodies.entry(function).or_default().0 += 1,
                (Some(Op::FunctionCall), &[_, _, callee, ..]) => bodies.entry(function).or_default().1.push(callee),
                _ => {}
            }
        }
        // A function is visited twice: to put its callees above it, and then to add them up.
        while let Some(function) = pending.pop() {
            let Some((own, callees)) = bodies.get(&function) else { continue };
            if self.0.insert(function, *own).is_none() {
                pending.push(function);
                pending.extend(callees);
            } else {
                let total =
                    callees.iter().filter_map(|callee| self.0.get(callee)).fold(*own, |a, &b| a.saturating_add(b));
                self.0.insert(function, total);
                bodies.remove(&function);
            }
        }
    }
}
