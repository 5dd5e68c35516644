//! Orders a function's blocks so that every construct comes before the block where it merges.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::{Id, Module};
use crate::failure::{Fallible, invalid};

pub struct Order {
    pub labels: Vec<Id>,
    /// The index of each label in that list.
    pub places: FxHashMap<Id, u32>,
}

impl Module<'_> {
    /// The function's blocks in structured order. Always running the earliest block
    /// at which invocations wait makes them reconverge at merge blocks and continue targets.
    pub fn structured_order(&self, function: Id) -> Fallible<Order> {
        let mut after = self.instructions[self.position(function)?..].iter();
        let entry = after
            .find(|inst| inst.op == Some(Op::Label))
            .ok_or_else(|| invalid(format_args!("function %{function} has no body")))?
            .word(0)?;
        let mut seen = FxHashSet::from_iter([entry]);
        let mut path = vec![(entry, self.structured_successors(entry)?.into_iter())];
        let mut postorder = Vec::new();
        while let Some((label, successors)) = path.last_mut() {
            match successors.find(|&next| seen.insert(next)) {
                Some(next) => path.push((next, self.structured_successors(next)?.into_iter())),
                None => {
                    postorder.push(*label);
                    path.pop();
                }
            }
        }
        postorder.reverse();
        Ok(Order { places: postorder.iter().copied().zip(0..).collect(), labels: postorder })
    }

    /// The merge block comes first and the continue target next, so that they end up last.
    fn structured_successors(&self, label: Id) -> Fallible<Vec<Id>> {
        let mut successors = Vec::new();
        for inst in self.block(label)? {
            match inst.op {
                Some(Op::SelectionMerge | Op::Branch) => successors.push(inst.word(0)?),
                Some(Op::LoopMerge) => successors.extend([inst.word(0)?, inst.word(1)?]),
                Some(Op::BranchConditional) => successors.extend([inst.word(2)?, inst.word(1)?]),
                Some(Op::Switch) => {
                    // The high word of a 64-bit case stands where a 32-bit case has its label.
                    let cases = inst.rest(2);
                    let mut pairs = cases.chunks(2);
                    let narrow = pairs.all(|pair| pair.len() == 2 && self.is_label(pair[1]));
                    let width = if narrow { 2 } else { 3 };
                    successors.push(inst.word(1)?);
                    successors.extend(cases.chunks_exact(width).map(|case| case[width - 1]));
                }
                _ => {}
            }
        }
        Ok(successors)
    }
}
