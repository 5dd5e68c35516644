//! Folds a block into its only predecessor, which branches nowhere else. The same instructions run in order.

use super::phis::{may_bypass, phis_of};
use crate::log::MergeBlocks;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    first: Block,
    second: Block,
}

impl Transformation for MergeBlocks {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let second = module.need_block(self.block_id)?;
        let &[first] = &module.predecessors(second)[..] else {
            return Err(Skip::Unmet("the block does not have exactly one predecessor"));
        };
        require(module.branch_target(first).is_some(), "the predecessor does not end in OpBranch")?;
        require(first != second && module.owner(first) == module.owner(second), "the edge is malformed")?;
        let is_merge = module.is_merge_block(second);
        let has_role = is_merge || module.is_continue_target(second);
        require(!(has_role && module.is_merge_block(first)), "both blocks have a role in a construct")?;
        require(!(is_merge && module.preamble().has_maximal_reconvergence), "invocations reconverge at the block")?;
        let own_merge = module.merge_block(first);
        if own_merge.is_some_and(|merge| merge != second) {
            let is_branch = matches!(module.op(module.terminator(second)), Op::Branch | Op::BranchConditional);
            require(is_branch && module.merge_instruction(second).is_none(), "the block cannot end a loop header")?;
        }
        require(!(has_role && is_case_target(module, first)), "the predecessor begins a case")?;
        require(module.is_reachable(first), "the predecessor is unreachable")?;

        // A header that is its own continue target has to be the whole loop, and a dropped loop leaves its back edge.
        let is_whole_loop = || module.successors(second).any(|next| next == first);
        let keeps_structure = own_merge != Some(second)
            && (module.continue_target(first) != Some(second) || is_whole_loop())
            && !(has_role && module.is_continue_target(first));
        notes.obey(keeps_structure, Rule::BrokenStructure)?;
        // The predecessor's code moves to where invocations meet again, so more of them may run it together.
        notes.obey(!has_role || !module.body(first).any(|inst| module.is_convergent(inst)), Rule::Divergence)?;
        for phi in module.phis(second) {
            let (id, value) = (module.result(phi), module.operand(phi, 0));
            notes.obey(!module.is_decorated(id), Rule::LostDecoration)?;
            notes.obey(may_bypass(module, facts, id, value), Rule::SplitIrrelevant)?;
        }
        Ok(Plan { first, second })
    }

    fn apply(Plan { first, second }: Plan, editor: &mut Editor, _: &mut Facts) {
        let (kept, dropped) = (editor.label(first), editor.label(second));
        let merge = editor.merge_instruction(first);
        editor.remove(editor.terminator(first));
        for phi in phis_of(editor, second) {
            editor.replace_uses(editor.result(phi), editor.operand(phi, 0), |_, _| true);
            editor.remove(phi);
        }
        editor.append_block(first, second);
        match merge {
            Some(merge) if editor.operand(merge, 0) == dropped => editor.remove(merge),
            Some(merge) => editor.move_before_terminator(merge, first),
            None => {}
        }
        editor.replace_uses(dropped, kept, |_, _| true);
    }
}

fn is_case_target(module: &Module, block: Block) -> bool {
    let is_switch = |source| module.op(module.terminator(source)) == Op::Switch;
    let mut switches = module.predecessors(block).into_iter().filter(|&source| is_switch(source));
    switches.any(|switch| module.nesting(block).switch_header == Some(switch))
}
