//! What is known about a module beyond its text. Facts are keyed by id and never withdrawn.

mod closure;
mod equations;
mod initial;
mod synonyms;
mod uniforms;

use std::sync::Arc;

pub use initial::RefusedFact;
pub(crate) use synonyms::{Datum, Member, Synonyms};
pub use uniforms::UniformFact;
pub(crate) use uniforms::{KnownUniform, Uniforms};

use crate::analysis::Type;
use crate::ir::{Block, Func, Id, Inst, Module, Op};

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    marks: Vec<u8>,
    irrelevant: Vec<Id>,
    pub synonyms: Synonyms,
    pub uniforms: Arc<Uniforms>,
    /// Names the inputs that the shader runs on, if they are known.
    pub inputs_hash: Option<u32>,
    /// An entry may have made a block run, or an instruction see operands, that the original's did not.
    pub has_outlived_observations: bool,
}

#[derive(Clone, Copy)]
enum Mark {
    DeadBlock = 1,
    Livesafe = 2,
    Irrelevant = 4,
    IrrelevantPointee = 8,
    Clamped = 16,
    Unvetted = 32,
    Padded = 128,
}

impl Facts {
    fn has(&self, id: Id, mark: Mark) -> bool {
        self.marks.get(id.index()).is_some_and(|marks| marks & mark as u8 != 0)
    }

    /// Returns `accepted`, so that a caller can tell a refused fact.
    fn mark_if(&mut self, accepted: bool, id: Id, mark: Mark) -> bool {
        if accepted {
            self.marks.resize(self.marks.len().max(id.index() + 1), 0);
            self.marks[id.index()] |= mark as u8;
        }
        accepted
    }

    /// Whether the block is known never to run. Nothing is inferred from the blocks around it.
    pub fn is_dead(&self, module: &Module, block: Block) -> bool {
        self.has(module.label(block), Mark::DeadBlock)
    }

    pub fn is_in_dead_block(&self, module: &Module, inst: Inst) -> bool {
        module.block_of(inst).is_some_and(|block| self.is_dead(module, block))
    }

    pub fn mark_dead(&mut self, module: &Module, label: Id) -> bool {
        self.mark_if(module.block(label).is_some(), label, Mark::DeadBlock)
    }

    /// Whether live code can call the function without changing its result, given irrelevant pointees.
    pub fn is_livesafe(&self, module: &Module, func: Func) -> bool {
        self.has(module.function_id(func), Mark::Livesafe)
    }

    pub fn mark_livesafe(&mut self, module: &Module, id: Id) -> bool {
        self.mark_if(module.function(id).is_some_and(|func| !module.is_entry_point(func)), id, Mark::Livesafe)
    }

    /// Whether the function is livesafe by its own content, and not just by descent from one that is.
    /// Only soundness rules ask: spirv-fuzz does not tell the two apart.
    pub fn is_vetted(&self, module: &Module, func: Func) -> bool {
        self.is_livesafe(module, func) && !self.has(module.function_id(func), Mark::Unvetted)
    }

    pub fn mark_unvetted(&mut self, function: Id) {
        self.mark_if(true, function, Mark::Unvetted);
    }

    /// Whether the value cannot affect the result: by a recorded fact, or by lying in a dead block.
    pub fn is_irrelevant(&self, module: &Module, id: Id) -> bool {
        self.is_recorded_irrelevant(id)
            || (module.def(id).is_some_and(|def| self.is_in_dead_block(module, def)) && is_value(module, id))
    }

    pub fn is_recorded_irrelevant(&self, id: Id) -> bool {
        self.has(id, Mark::Irrelevant)
    }

    pub fn mark_irrelevant(&mut self, module: &Module, id: Id) -> bool {
        let accepted = is_value(module, id) && !self.synonyms.is_registered(id);
        self.irrelevant.extend(accepted.then_some(id));
        self.mark_if(accepted, id, Mark::Irrelevant)
    }

    /// The ids that have been recorded as irrelevant. Some may have been deleted since.
    pub fn recorded_irrelevant(&self) -> &[Id] {
        &self.irrelevant
    }

    /// Whether the memory behind the pointer cannot affect the result.
    pub fn has_irrelevant_pointee(&self, pointer: Id) -> bool {
        self.has(pointer, Mark::IrrelevantPointee)
    }

    pub fn mark_irrelevant_pointee(&mut self, module: &Module, pointer: Id) -> bool {
        let accepted = matches!(module.shape_of(pointer), Type::Pointer(_)) && !self.synonyms.is_registered(pointer);
        self.mark_if(accepted, pointer, Mark::IrrelevantPointee)
    }

    /// Whether an entry clamped every index of this access chain. Only soundness rules ask: spirv-fuzz lacks this fact.
    pub fn is_clamped(&self, chain: Id) -> bool {
        self.has(chain, Mark::Clamped)
    }

    pub fn mark_clamped(&mut self, chain: Id) {
        self.mark_if(true, chain, Mark::Clamped);
    }

    /// Whether an entry built this composite, so that nothing depends on what its irrelevant operands put into it.
    /// A copy made by inlining has no such promise. Only soundness rules ask: spirv-fuzz lacks this fact.
    pub fn is_padded(&self, composite: Id) -> bool {
        self.has(composite, Mark::Padded)
    }

    pub fn mark_padded(&mut self, composite: Id) {
        self.mark_if(true, composite, Mark::Padded);
    }

    /// Whether another id could stand for this one in every use.
    pub fn may_have_synonym(&self, module: &Module, id: Id) -> bool {
        let op = module.op_of(id);
        match module.shape_of(id) {
            Type::Void | Type::Missing => false,
            Type::Pointer(_) if matches!(op, Op::ConstantNull | Op::Undef) => false,
            _ => op != Op::SampledImage && !self.is_irrelevant(module, id) && !module.is_decorated(id),
        }
    }

    /// Records that two values, or components of them, have equal bits wherever both are available.
    pub fn add_synonym(&mut self, module: &Module, a: Datum, b: Datum) -> bool {
        !self.is_irrelevant(module, a.object)
            && !self.is_irrelevant(module, b.object)
            && self.synonyms.add(module, a, b)
    }

    /// Records that `lhs` is `op` applied to `operands`, and the synonyms that follow.
    pub fn add_equation(&mut self, module: &Module, lhs: Id, op: Op, operands: &[Id]) -> bool {
        operands.iter().chain([&lhs]).all(|&id| !self.is_irrelevant(module, id))
            && self.synonyms.add_equation(module, lhs, op, operands)
    }
}

fn is_value(module: &Module, id: Id) -> bool {
    !matches!(module.shape_of(id), Type::Pointer(_) | Type::Missing)
}
