//! Sets the weights of a conditional branch. They hint at which target is likelier, and do not choose it.

use crate::log::AdjustBranchWeights;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    branch: Inst,
    weights: [u32; 2],
}

impl Transformation for AdjustBranchWeights {
    type Plan = Plan;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let branch = module.find(self.instruction_descriptor)?;
        require(module.op(branch) == Op::BranchConditional, "the instruction is not a conditional branch")?;
        let weights = self.branch_weights.unwrap_or_default();
        notes.obey(weights.first.checked_add(weights.second).is_some_and(|sum| sum > 0), Rule::Malformed)?;
        Ok(Plan { branch, weights: [weights.first, weights.second] })
    }

    fn apply(Plan { branch, weights }: Plan, editor: &mut Editor, _: &mut Facts) {
        editor.edit_operands(branch, |words| {
            words.truncate(3);
            words.extend(weights);
        });
    }
}
