//! An edge that is never taken: an `OpBranch` becomes conditional on a constant that keeps choosing its old target.

use super::phis::{obey_usable, phis_of};
use super::selections::{branch_when, may_have_equal_targets};
use crate::transformations::prelude::*;

pub(crate) struct DeadEdge {
    from: Block,
    to: Block,
    terminator: Instruction,
    /// A value for each phi of the target, unless the edge repeats the old one.
    phi_values: Operands,
}

impl DeadEdge {
    pub(super) fn plan(
        (module, facts): (&Module, &Facts),
        (from, to): (Block, Block),
        condition_value: bool,
        phi_ids: &[u32],
        notes: &mut Notes,
    ) -> Result<DeadEdge, Skip> {
        let condition = module.find_bool(facts, condition_value, Relevance::Relevant);
        let condition = condition.or_skip("the condition is not declared")?;
        let successor = module.branch_target(from).or_skip("the block does not end in OpBranch")?;
        let func = module.owner(from);
        require(module.owner(to) == func && module.owner(successor) == func, "the edge leaves its function")?;
        require(module.is_reachable(to), "the target is unreachable")?;

        let mut phi_values = Operands::new();
        if successor == to {
            require(phi_ids.is_empty(), "the phis already have values for this edge")?;
            notes.obey(may_have_equal_targets(module), Rule::EqualTargets)?;
        } else {
            for (index, phi) in module.phis(to).enumerate() {
                let value = *phi_ids.get(index).or_skip("a phi has no value for the new edge")?;
                let (def, value) = (module.need_def(value)?, Id(value));
                require(module.result_type(def) == module.result_type(phi), "a value lacks the type of its phi")?;
                if module.block_of(def).is_some_and(|home| !module.dominates(home, from)) {
                    return Err(Skip::Unavailable(value));
                }
                obey_usable(module, value, from, notes)?;
                phi_values.push(value.0);
            }
        }
        require(module.rerouted(from, &[successor, to]).keeps_dominance(), "the edge would bypass a definition")?;
        // Dominance says nothing of which construct an unreachable block is in.
        notes.obey(module.is_reachable(from), Rule::BrokenStructure)?;
        let terminator = branch_when(condition, condition_value, module.label(successor), module.label(to));
        Ok(DeadEdge { from, to, terminator, phi_values })
    }

    pub(super) fn add(self, editor: &mut Editor) {
        editor.replace(editor.terminator(self.from), self.terminator);
        let parent = editor.label(self.from);
        for (phi, value) in phis_of(editor, self.to).into_iter().zip(self.phi_values) {
            editor.edit_operands(phi, |words| words.extend(operands![value, parent]));
        }
    }
}
