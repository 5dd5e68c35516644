//! Checks that the ids of a decoded module refer to the right sort of thing.
//!
//! This is the structure that analyses rely on. The rest of SPIR-V's rules are `spirv-val`'s business.

use super::{DecodeError, Id, Inst, Module, Op, OpClass, Section};

/// SPIR-V's universal limit on the nesting of structures, applied to all types.
const MAX_TYPE_DEPTH: u8 = 255;

impl Module {
    pub(super) fn verify(&self) -> Result<(), DecodeError> {
        if !self.section(Section::Preamble).any(|inst| self.op(inst) == Op::MemoryModel) {
            return Err(DecodeError::Missing("OpMemoryModel"));
        }
        if self.entry_points().next().is_none() {
            return Err(DecodeError::Missing("entry point"));
        }
        // An unknown instruction may define ids that we cannot see.
        let all_known = !self.has_unknown_instructions();
        let mut first_problem = None;
        self.for_each_instruction(|inst| {
            if first_problem.is_none() && !self.is_unknown(inst) {
                first_problem = self.problem_with(inst, all_known).map(|problem| (inst, problem));
            }
        });
        match first_problem {
            Some((inst, problem)) => Err(DecodeError::Invalid { instruction: self.show(inst).to_string(), problem }),
            None if self.is_recursive() => Err(DecodeError::Missing("call graph without cycles")),
            None => Ok(()),
        }
    }

    /// Whether the module holds instructions that are newer than our grammar.
    pub fn has_unknown_instructions(&self) -> bool {
        (0..self.instructions_ever()).any(|index| self.is_unknown(self.nth_instruction(index)))
    }

    fn problem_with(&self, inst: Inst, all_known: bool) -> Option<&'static str> {
        let (op, ty) = (self.op(inst), self.result_type(inst));
        let operands = || self.id_operands(inst).map(|(_, id)| id);
        let is_local_label =
            |id: Id| self.block(id).is_some_and(|block| Some(self.owner(block)) == self.function_of(inst));
        if all_known && operands().any(|id| self.def(id).is_none()) {
            return Some("uses an id that nothing defines");
        }
        if ty.is_some() && self.def(ty).map_or(all_known, |def| !self.op(def).is_type()) {
            return Some("has a result type that is not a type");
        }
        if self.is_global(inst) && !matches!(op, Op::TypeForwardPointer | Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
            let is_later = |id: Id| self.def(id).is_some_and(|def| def >= inst) && !self.is_forward_declared(id);
            if is_later(ty) || operands().any(is_later) {
                return Some("uses an id before its definition");
            }
            return (self.summary(self.result(inst)).depth == MAX_TYPE_DEPTH).then_some("nests types too deeply");
        }
        for (index, id) in self.id_operands(inst).filter(|_| self.block_of(inst).is_some()) {
            let wants_label = match op {
                Op::Branch | Op::SelectionMerge | Op::LoopMerge => true,
                Op::BranchConditional | Op::Switch => index > 0,
                Op::Phi => index % 2 == 1,
                _ => false,
            };
            if wants_label != is_local_label(id) {
                return Some("has a label where none belongs, or lacks one");
            }
            let owner = self.def(id).filter(|&def| self.op(def) != Op::Function).and_then(|def| self.function_of(def));
            if owner.is_some() && owner != self.function_of(inst) {
                return Some("uses an id of another function");
            }
        }
        let holds = match op {
            Op::EntryPoint => self.function(self.operand(inst, 1)).is_some(),
            Op::Function => self.function_of(inst).is_some_and(|func| {
                let parameters = self.parameters(func).map(|parameter| self.result_type(parameter).0);
                let declared = self.def_as(self.operand(inst, 1), Op::TypeFunction).map(|def| self.words(def));
                declared.is_some_and(|words| words.iter().copied().eq([ty.0].into_iter().chain(parameters)))
            }),
            Op::FunctionCall => self.function(self.operand(inst, 0)).is_some_and(|callee| {
                self.block_of(inst).is_some() && self.parameters(callee).count() + 1 == self.words(inst).len()
            }),
            _ if op.is_merge() => self.next(inst).is_some_and(|next| self.op(next).is_terminator()),
            _ => true,
        };
        (!holds).then_some("does not match what it refers to")
    }

    fn is_forward_declared(&self, id: Id) -> bool {
        self.op_of(id) == Op::TypePointer && self.uses(id).any(|site| self.op(site.user) == Op::TypeForwardPointer)
    }
}
