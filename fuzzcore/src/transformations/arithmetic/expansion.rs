//! Spells one instruction out as many, each of which takes the next of an entry's fresh ids.

use crate::transformations::prelude::*;

pub(crate) struct Expansion {
    /// The instruction that the steps go before.
    pub original: Inst,
    /// The ids that are still to be taken, last first.
    spare: Vec<FreshId>,
    steps: Vec<Instruction>,
}

impl Expansion {
    /// Checks that `ids` are fresh, and as many as the `steps` that the caller will add.
    pub fn new(module: &Module, original: Inst, ids: &[u32], steps: usize) -> Result<Expansion, Skip> {
        require(ids.len() == steps, "the number of fresh ids is wrong")?;
        let spare = ids.iter().rev().map(|&id| module.fresh(id)).collect::<Result<_, _>>()?;
        Ok(Expansion { original, spare, steps: Vec::with_capacity(steps) })
    }

    pub fn step(&mut self, op: Op, ty: Id, operands: Operands) -> Id {
        let result = self.spare.pop().expect("each kind counts its steps beforehand");
        self.steps.push(Instruction::value(op, ty, result, operands));
        result.id()
    }

    pub fn extract(&mut self, ty: Id, composite: Id, index: u32) -> Id {
        self.step(Op::CompositeExtract, ty, operands![composite, index])
    }

    /// Combines two or more terms: the first two, and then each further one with the result so far. Gives the operands
    /// of the last `op`, which is left to the caller.
    pub fn fold(&mut self, op: Op, ty: Id, terms: &[Id]) -> Operands {
        let first = operands![terms[0], terms[1]];
        terms[2..].iter().fold(first, |pending, &term| operands![term, self.step(op, ty, pending)])
    }

    /// Inserts the steps, and gives the result of the last.
    pub fn insert(self, editor: &mut Editor) -> Id {
        let last = self.steps.last().map_or(Id::NONE, |step| step.result);
        for step in self.steps {
            editor.insert_before(self.original, step);
        }
        last
    }
}
