//! Adds a jump to the continue target of the loop around a block, behind a constant condition that never takes it.

use super::dead_edge::DeadEdge;
use crate::log::AddDeadContinue;
use crate::transformations::prelude::*;

impl Transformation for AddDeadContinue {
    type Plan = DeadEdge;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<DeadEdge, Skip> {
        let from = module.need_block(self.from_block)?;
        let header = module.loops_running(from).next();
        let target = header.and_then(|header| module.continue_target(header)).or_skip("the block is in no loop")?;
        require(!module.dominates(target, from), "the block is in the continue construct")?;
        require(!module.is_merge_block(target), "the continue target is a merge block")?;
        DeadEdge::plan((module, facts), (from, target), self.continue_condition_value, &self.phi_id, notes)
    }

    fn apply(edge: DeadEdge, editor: &mut Editor, _: &mut Facts) {
        edge.add(editor);
    }
}
