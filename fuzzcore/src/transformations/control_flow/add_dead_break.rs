//! Adds a break out of the construct or loop around a block, behind a constant condition that never takes it.

use super::dead_edge::DeadEdge;
use crate::log::AddDeadBreak;
use crate::transformations::prelude::*;

impl Transformation for AddDeadBreak {
    type Plan = DeadEdge;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<DeadEdge, Skip> {
        let (from, to) = (module.need_block(self.from_block)?, module.need_block(self.to_block)?);
        require(is_structured_break(module, from, to), "the block may not break to there")?;
        DeadEdge::plan((module, facts), (from, to), self.break_condition_value, &self.phi_id, notes)
    }

    fn apply(edge: DeadEdge, editor: &mut Editor, _: &mut Facts) {
        edge.add(editor);
    }
}

fn is_structured_break(module: &Module, from: Block, to: Block) -> bool {
    if module.is_loop_header(from) {
        return module.merge_block(from) == Some(to);
    }
    let nesting = module.nesting(from);
    let mut headers = nesting.construct.into_iter().chain(nesting.loop_header);
    headers.find(|&header| module.merge_block(header) == Some(to)).is_some_and(|header| {
        // Of a continue construct, only the block with the back edge may leave the loop.
        let is_continuing = module.continue_target(header).is_some_and(|target| module.dominates(target, from));
        !is_continuing || (module.dominates(header, from) && module.branch_target(from) == Some(header))
    })
}
