//! The small selection that keeps one instruction of a flattened arm under its old condition.

use super::selections::{branch_when, selection_merge};
use crate::log::SideEffectWrapperInfo;
use crate::transformations::prelude::*;

pub(super) struct Wrapper {
    pub inst: Inst,
    /// The value of the condition that selects the instruction's arm.
    pub runs_when: bool,
    pub has_result: bool,
    pub ids: SideEffectWrapperInfo,
}

impl Wrapper {
    pub fn wrap(self, editor: &mut Editor, facts: &mut Facts, condition: Id) {
        let [merge_label, execute_label, actual, alternative_label, placeholder] = self.ids.ids().map(Id);
        let block = editor.block_of(self.inst).expect("a wrapped instruction is in an arm");
        let merge = editor.split_before(self.inst, merge_label);
        let execute = editor.add_block_before(merge, execute_label);
        editor.move_to(self.inst, Position::Last(execute));
        editor.push(execute, Instruction::branch(merge_label));

        let mut bypass = merge_label;
        if self.has_result {
            let (ty, result) = (editor.result_type(self.inst), editor.result(self.inst));
            let (op, operands) = match self.ids.value_to_copy_id {
                0 => (Op::Undef, operands![]),
                value => (Op::CopyObject, operands![value]),
            };
            let alternative = editor.add_block_before(merge, alternative_label);
            editor.push(alternative, Instruction::value(op, ty, placeholder, operands));
            editor.push(alternative, Instruction::branch(merge_label));
            editor.set_result(self.inst, actual);
            let pairs = operands![actual, execute_label, placeholder, alternative_label];
            editor.insert(Position::First(merge), Instruction::value(Op::Phi, ty, result, pairs));
            facts.mark_irrelevant(editor, placeholder);
            bypass = alternative_label;
        }
        editor.push(block, selection_merge(merge_label));
        editor.push(block, branch_when(condition, self.runs_when, execute_label, bypass));
    }
}

impl SideEffectWrapperInfo {
    /// In the order in which overflow ids are drawn. The last three serve only an instruction with a result.
    pub(super) fn ids(&self) -> [u32; 5] {
        let Self { merge_block_id, execute_block_id, actual_result_id, alternative_block_id, .. } = *self;
        [merge_block_id, execute_block_id, actual_result_id, alternative_block_id, self.placeholder_result_id]
    }
}

/// The record for an instruction that the entry did not foresee.
pub(super) fn overflow_record(
    module: &Module,
    facts: &Facts,
    inst: Inst,
    notes: &mut Notes,
) -> Result<SideEffectWrapperInfo, Skip> {
    let mut next = || notes.overflow_id(module).map(|fresh| fresh.id().0);
    let mut ids = SideEffectWrapperInfo { instruction: module.describe(inst), ..Default::default() };
    (ids.merge_block_id, ids.execute_block_id) = (next()?, next()?);
    if needs_placeholder(module, inst) {
        (ids.actual_result_id, ids.alternative_block_id, ids.placeholder_result_id) = (next()?, next()?, next()?);
        let zero = |relevance| module.find_zero(facts, module.result_type(inst), relevance);
        ids.value_to_copy_id = zero(Relevance::Irrelevant).or_else(|| zero(Relevance::Relevant)).unwrap_or_default().0;
    }
    Ok(ids)
}

/// Whether an instruction of an arm may run only when that arm is taken.
pub(crate) fn needs_wrapper(module: &Module, inst: Inst) -> bool {
    !module.op(inst).is_pure() && !matches!(module.op(inst), Op::Phi | Op::Branch)
}

/// Whether a wrapped instruction has a result, for which something must stand in when it does not run.
pub(crate) fn needs_placeholder(module: &Module, inst: Inst) -> bool {
    !matches!(module.shape(module.result_type(inst)), Type::Void | Type::Missing)
}

pub(super) fn can_be_wrapped(module: &Module, inst: Inst) -> bool {
    let id = module.result(inst);
    match (module.op(inst), module.op_of(module.result_type(inst))) {
        (Op::ControlBarrier | Op::MemoryBarrier | Op::MemoryNamedBarrier | Op::NamedBarrierInitialize, _)
        | (Op::SampledImage, _)
        | (Op::Load, Op::TypeSampledImage) => false,
        (_, Op::TypeVoid) => module.uses(id).chain(module.notes(id)).next().is_none(),
        _ => true,
    }
}
