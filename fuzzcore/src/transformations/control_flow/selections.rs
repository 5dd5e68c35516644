//! The pieces of a new two-way branch.

use crate::ir::Version;
use crate::ir::spirv::SelectionControl;
use crate::transformations::prelude::*;

pub(crate) fn selection_merge(merge: impl Into<Id>) -> Instruction {
    Instruction::effect(Op::SelectionMerge, operands![merge.into(), SelectionControl::NONE.bits()])
}

/// Branches to `taken` when the condition has the value `when`, and otherwise to `other`.
pub(crate) fn branch_when(condition: Id, when: bool, taken: impl Into<Id>, other: impl Into<Id>) -> Instruction {
    let (taken, other) = (taken.into(), other.into());
    let targets = if when { operands![condition, taken, other] } else { operands![condition, other, taken] };
    Instruction::effect(Op::BranchConditional, targets)
}

/// Whether both targets of an `OpBranchConditional` may be one block.
pub(crate) fn may_have_equal_targets(module: &Module) -> bool {
    module.version() < Version::V1_6 && !module.preamble().has_maximal_reconvergence
}
