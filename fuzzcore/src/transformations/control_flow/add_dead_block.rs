//! Puts an empty block beside an edge, behind a constant condition that never selects it.

use super::phis::phis_of;
use super::selections::{branch_when, selection_merge};
use crate::analysis::Growth;
use crate::log::AddDeadBlock;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    block: Block,
    successor: Block,
    label: FreshId,
    branch: Instruction,
}

impl Transformation for AddDeadBlock {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let label = module.fresh(self.fresh_id)?;
        let condition = module
            .find_bool(facts, self.condition_value, Relevance::Relevant)
            .or_skip("the condition is not declared")?;
        let block = module.need_block(self.existing_block)?;
        require(!module.is_loop_header(block), "the block is a loop header")?;
        let successor = module.branch_target(block).or_skip("the block does not end in OpBranch")?;
        let is_named = module.is_merge_block(successor) || module.is_continue_target(successor);
        require(!is_named && !module.is_loop_header(successor), "the successor already has a role in a construct")?;
        require(module.dominates(block, successor), "the block does not dominate its successor")?;
        let live = module.label(successor);
        // With an unreachable predecessor too, the first value of a phi need not be available in the new block.
        let first_values_dominate = module
            .phis(successor)
            .all(|phi| module.is_available_before(module.operand(phi, 0), module.terminator(block)));
        notes.obey(first_values_dominate, Rule::UnavailableOperand)?;
        let branch = branch_when(condition, self.condition_value, live, label);
        Ok(Plan { block, successor, label, branch })
    }

    fn apply(Plan { block, successor, label, branch }: Plan, editor: &mut Editor, facts: &mut Facts) {
        let (terminator, merge) = (editor.terminator(block), editor.label(successor));
        editor.grow(Growth::Detour, block, |editor| {
            editor.insert_before(terminator, selection_merge(merge));
            editor.replace(terminator, branch);
            let dead = editor.add_block_after(block, label);
            editor.push(dead, Instruction::branch(merge));
            dead
        });
        for phi in phis_of(editor, successor) {
            let value = editor.operand(phi, 0);
            editor.edit_operands(phi, |words| words.extend(operands![value, label]));
        }
        facts.mark_dead(editor, label.id());
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
