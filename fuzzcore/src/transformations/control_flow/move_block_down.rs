//! Exchanges a block with the next one in layout. Branches name their targets, so the order decides nothing.

use crate::log::MoveBlockDown;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    block: Block,
    next: Block,
}

impl Transformation for MoveBlockDown {
    type Plan = Plan;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let block = module.need_block(self.block_id)?;
        require(module.prev_block(block).is_some(), "the block is the first of its function")?;
        let next = module.next_block(block).or_skip("the block is the last of its function")?;
        require(module.is_reachable(block), "the block is unreachable")?;
        require(!module.dominates(block, next), "the block dominates the next")?;
        if !module.is_reachable(next) {
            // Nothing dominates an unreachable block, but it still has to follow its header and what it uses.
            notes.obey(module.structural_successors(block).all(|named| named != next), Rule::BrokenStructure)?;
            let mut operands = module.body(next).flat_map(|inst| module.id_operands(inst));
            let is_from_block = |id| {
                module.op_of(id) != Op::Label && module.def(id).and_then(|def| module.block_of(def)) == Some(block)
            };
            notes.obey(!operands.any(|(_, id)| is_from_block(id)), Rule::UnavailableOperand)?;
        }
        Ok(Plan { block, next })
    }

    fn apply(Plan { block, next }: Plan, editor: &mut Editor, _: &mut Facts) {
        editor.move_block(next, Some(block));
    }
}
