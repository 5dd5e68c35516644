//! Puts a run of blocks inside a selection whose two targets are the same, so that its condition decides nothing.

use super::selections::{branch_when, may_have_equal_targets, selection_merge};
use crate::log::WrapRegionInSelection;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    branch: Inst,
    merge: Id,
    condition: Id,
}

impl Transformation for WrapRegionInSelection {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let entry = module.need_block(self.region_entry_block_id)?;
        let exit = module.need_block(self.region_exit_block_id)?;
        let condition = module.find_bool(facts, self.branch_condition, Relevance::Irrelevant);
        let condition = condition.or_skip("the condition is not declared")?;
        let is_plain = module.merge_instruction(entry).is_none() && module.branch_target(entry).is_some();
        require(is_plain, "the entry does not end in a plain branch")?;
        require(!module.is_merge_block(exit), "the exit is a merge block")?;
        let is_region = entry != exit && module.dominates(entry, exit) && module.post_dominates(exit, entry);
        require(is_region, "the blocks do not bound a region")?;
        let (start, end) = (module.nesting(entry), module.nesting(exit));
        let is_level = start.construct == end.construct && start.in_continue_construct == end.in_continue_construct;
        require(is_level, "the blocks are in different constructs")?;

        notes.obey(may_have_equal_targets(module), Rule::EqualTargets)?;
        notes.obey(!module.is_continue_target(exit), Rule::ContinueTargetAsMerge)?;
        // In an outer loop's continue construct, the nesting does not tell an inner loop's body from its own.
        let continuing = start.loop_header.and_then(|header| module.continue_target(header));
        let crosses = |target| target != exit && module.dominates(target, exit) && !module.dominates(target, entry);
        notes.obey(!continuing.is_some_and(crosses), Rule::BrokenStructure)?;
        notes.obey(!breaks_out_between(module, entry, exit), Rule::BrokenStructure)?;
        Ok(Plan { branch: module.terminator(entry), merge: module.label(exit), condition })
    }

    fn apply(Plan { branch, merge, condition }: Plan, editor: &mut Editor, _: &mut Facts) {
        let target = editor.operand(branch, 0);
        editor.insert_before(branch, selection_merge(merge));
        editor.replace(branch, branch_when(condition, true, target, target));
    }
}

/// Whether a block on the way from `entry` to `exit` leaves the `if` around them, which one in a nested selection may
/// not. Post-dominance misses such a block if it is unreachable, or if a loop leads back from there to `entry`.
fn breaks_out_between(module: &Module, entry: Block, exit: Block) -> bool {
    let nesting = module.nesting(entry);
    let selection = nesting.construct.filter(|&header| Some(header) != nesting.loop_header);
    let selection = selection.filter(|&header| Some(header) != nesting.switch_header);
    let Some(merge) = selection.and_then(|header| module.merge_block(header)) else {
        return false;
    };
    let is_after_exit = |source| module.dominates(exit, source);
    let mut sources = module.predecessors(merge).into_iter().filter(|&source| !is_after_exit(source));
    sources.any(|source| module.dominates(entry, source) || !module.is_reachable(source))
}
