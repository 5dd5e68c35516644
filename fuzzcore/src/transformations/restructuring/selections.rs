//! Recognises the selections whose arms could as well be cases of a switch, and the reverse.

use crate::analysis::Blocks;
use crate::transformations::building::prelude::*;

/// A selection whose arms each have one way in, and meet only at its merge block.
pub(crate) struct Selection {
    pub header: Block,
    pub merge: Block,
    /// The condition or the selector.
    pub chooser: Id,
    /// In the order of the terminator's operands.
    pub targets: Blocks,
}

impl Selection {
    /// `op` is the terminator that the header has to have.
    pub fn find(module: &Module, facts: &Facts, header: u32, op: Op) -> Result<Selection, Skip> {
        let header = module.need_block(header)?;
        need_live(module, facts, header)?;
        let terminator = module.terminator(header);
        let merge =
            module.merge_block(header).filter(|_| module.op(terminator) == op && !module.is_loop_header(header));
        let merge = merge.or_skip("the block does not head that sort of selection")?;
        let targets: Blocks = module.successors(header).collect();
        let loop_exits: Blocks = (module.nesting(header).loop_header.into_iter())
            .flat_map(|outer| module.merge_block(outer).into_iter().chain(module.continue_target(outer)))
            .collect();
        let is_end = |block| block == merge || loop_exits.contains(&block);
        let is_closed = |&target: &Block| {
            !is_end(target)
                && module.blocks_leading_to(target).all(|source| source == header)
                && module.enclosed(header, [target], is_end).is_some()
        };
        let are_closed = targets.iter().filter(|&&target| target != merge).all(is_closed);
        require(are_closed && targets.len() > 1, "an arm has another way in or out")?;
        Ok(Selection { header, merge, chooser: module.operand(terminator, 0), targets })
    }

    /// An `if` with two different targets.
    pub fn conditional(module: &Module, facts: &Facts, header: u32) -> Result<Selection, Skip> {
        let selection = Selection::find(module, facts, header, Op::BranchConditional)?;
        require(selection.targets[0] != selection.targets[1], "both targets are one block")?;
        Ok(selection)
    }

    /// Ends the header of an `if` with a switch on one of two literals. Each pair is for true, then for false.
    pub fn switch_on(&self, b: &mut Builder, literals: [u32; 2], default: usize, source: &Hidden, merge: Block) {
        b.reopen(self.header);
        let [if_true, if_false] = literals.map(|literal| b.uint(literal));
        let selector = b.select(self.chooser, if_true, if_false);
        let selector = b.hide(selector, source);
        b.switch(selector, self.targets[default], &[(literals[1 - default], self.targets[1 - default])], merge);
    }
}
