//! Decides by a function's content whether live code may call it with any defined arguments.

use super::{Domain, Draft, Safety, glsl_safety, safety};
use crate::analysis::InstructionSet;
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::transformations::prelude::*;

const UNDEFINED_COMPONENT: u32 = u32::MAX;

/// What keeps a draft's loops, access chains and kills harmless.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in super::super) enum Guards {
    /// The rewriting that makes it livesafe.
    Coming,
    /// Nothing but what it holds.
    Present,
}

impl Draft<'_> {
    pub fn vet(&self, facts: &Facts, notes: &mut Notes, guards: Guards) -> Result<(), Skip> {
        for instruction in &self.code[1..] {
            self.vet_operation(facts, notes, guards, instruction)?;
            for (_, id) in instruction.id_operands() {
                self.vet_global(facts, notes, id)?;
            }
        }
        Ok(())
    }

    fn vet_operation(
        &self,
        facts: &Facts,
        notes: &mut Notes,
        guards: Guards,
        instruction: &Instruction,
    ) -> Result<(), Skip> {
        let (module, op) = (self.module, instruction.op);
        let is_guarded = guards == Guards::Coming;
        match op {
            Op::Label | Op::Phi | Op::SelectionMerge | Op::Branch | Op::BranchConditional | Op::Switch => Ok(()),
            Op::Nop | Op::Load | Op::Store | Op::CopyMemory | Op::Return | Op::ReturnValue => Ok(()),
            Op::LoopMerge | Op::Kill | Op::Unreachable => notes.obey(is_guarded, Rule::EffectfulLivesafe),
            Op::FunctionParameter => {
                let class = module.pointer(instruction.ty).map_or(StorageClass::Function, |pointer| pointer.class);
                notes.obey(matches!(class, StorageClass::Function | StorageClass::Private), Rule::DataRace)
            }
            Op::Variable => notes.obey(instruction.operands.len() > 1, Rule::UndefinedValue),
            Op::FunctionCall => {
                let is_vetted =
                    module.function(instruction.operand(0)).is_some_and(|func| facts.is_vetted(module, func));
                notes.obey(is_vetted, Rule::UnsafeOutlining)
            }
            Op::AccessChain | Op::InBoundsAccessChain => {
                notes.obey(is_guarded || self.has_constant_path(facts, instruction), Rule::OutOfBounds)
            }
            Op::Undef => notes.obey(false, Rule::UndefinedValue),
            Op::VectorShuffle => notes.obey(!instruction.operands.contains(&UNDEFINED_COMPONENT), Rule::UndefinedValue),
            Op::ExtInst => match module.preamble().set(instruction.operand(0)) {
                InstructionSet::NonSemantic => Ok(()),
                InstructionSet::Glsl => {
                    let needs =
                        Glsl::from_u32(instruction.operand(1).0).and_then(|op| glsl_safety(module, op, instruction.ty));
                    notes.obey(self.meets(facts, instruction, needs), Rule::UndefinedArithmetic)
                }
                InstructionSet::Vendor | InstructionSet::Unknown => notes.obey(false, Rule::ConvergentLivesafe),
            },
            _ if op.is_pure() => {
                let needs = safety(module, op, instruction.ty, self.type_of(instruction.operand(0)));
                notes.obey(self.meets(facts, instruction, needs), Rule::UndefinedArithmetic)
            }
            _ => notes.obey(false, if op.is_convergent() { Rule::ConvergentLivesafe } else { Rule::EffectfulLivesafe }),
        }
    }

    /// Every pointer comes from a parameter or a variable, so with this check every access is to irrelevant memory.
    fn vet_global(&self, facts: &Facts, notes: &mut Notes, id: Id) -> Result<(), Skip> {
        let module = self.module;
        let Some(def) = module.def(id).filter(|&def| module.is_global(def) && !module.is_debug_info(def)) else {
            return Ok(());
        };
        let Some(Pointer { class, .. }) = module.pointer(module.result_type(def)) else {
            return notes.obey(module.is_defined(facts, id), Rule::UndefinedValue);
        };
        notes.obey(class != StorageClass::Workgroup, Rule::DataRace)?;
        notes.obey(facts.has_irrelevant_pointee(id), Rule::EffectfulLivesafe)?;
        notes.obey(class != StorageClass::Private || module.operand(def, 1).is_some(), Rule::UndefinedValue)
    }

    fn has_constant_path(&self, facts: &Facts, chain: &Instruction) -> bool {
        let module = self.module;
        let step = |ty, &index: &u32| {
            let value = module.constant_word(Id(index)).filter(|_| !facts.is_recorded_irrelevant(Id(index)))?;
            module.component_type(ty, value)
        };
        let base = module.pointer(self.type_of(chain.operand(0)));
        base.and_then(|base| chain.operands[1..].iter().try_fold(base.pointee, step)).is_some()
    }

    fn meets(&self, facts: &Facts, instruction: &Instruction, needs: Option<Safety>) -> bool {
        needs.is_some_and(|needs| {
            needs.iter().all(|&(index, domain)| self.is_within(facts, instruction.operand(index), domain))
        })
    }

    /// Whether a value is a constant in the domain, or is clamped to such constants: from below, and then from above.
    fn is_within(&self, facts: &Facts, id: Id, domain: Domain) -> bool {
        let is_inside = |id| self.module.all_constant_lanes(facts, id, &|bits| domain.contains(bits));
        // `compare(x, bound) ? x : bound` gives x. An ordered comparison sends a NaN to the bound.
        let clamped = |id, compare| {
            let select = self.def(id).filter(|select| select.op == Op::Select)?;
            let test = self.def(select.operand(0)).filter(|test| test.op == compare)?;
            (test.operands[..] == select.operands[1..] && is_inside(select.operand(2))).then(|| select.operand(1))
        };
        is_inside(id)
            || clamped(id, Op::ULessThan).is_some_and(|x| domain.min == 0 || clamped(x, Op::UGreaterThan).is_some())
            || clamped(id, Op::FOrdLessThan).is_some_and(|x| clamped(x, Op::FOrdGreaterThan).is_some())
    }
}
