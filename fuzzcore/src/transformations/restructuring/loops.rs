//! Recognises the loops that can be reshaped.

use crate::transformations::building::prelude::*;
use crate::transformations::control_flow::phis_of;

/// The most phis of a header, or of a merge block.
const MAX_PHIS: usize = 32;

/// A loop that can be left, with no unreachable block and no convergent instruction.
pub(crate) struct Loop {
    pub header: Block,
    pub merge: Block,
    pub continue_target: Block,
    /// The block with the back edge.
    pub latch: Block,
    /// In layout order.
    pub blocks: Vec<Block>,
    escaping: Vec<Escaping>,
}

impl Loop {
    pub fn find(module: &Module, facts: &Facts, header: u32) -> Result<Loop, Skip> {
        let header = module.need_block(header)?;
        need_live(module, facts, header)?;
        require(module.census(module.owner(header)).unknown == 0, "the function has an unknown instruction")?;
        let roles = module.merge_block(header).zip(module.continue_target(header));
        let (merge, continue_target) = roles.or_skip("the block is not a loop header")?;
        let is_end = |block| block == merge || block == header;
        let body = module.enclosed(header, module.structural_successors(header), is_end);
        let mut blocks = body.or_skip("the loop is too large, or has an unreachable block")?;
        blocks.insert(0, header);
        let is_closed = module.blocks_leading_to(merge).all(|source| blocks.contains(&source));
        require(is_closed && module.dominates(header, merge), "the merge block is not reached from the loop alone")?;
        let sources = module.distinct_predecessors(header);
        let mut latches = sources.iter().copied().filter(|source| blocks.contains(source));
        let latch = latches.next().filter(|_| latches.next().is_none()).or_skip("the loop lacks its one back edge")?;
        require(
            [header, merge].iter().all(|&block| module.phis(block).count() <= MAX_PHIS),
            "there are too many phis",
        )?;
        let has_every_edge = |phi| module.phi_pairs(phi).any(|(_, parent)| parent == module.label(latch));
        require(module.phis(header).all(has_every_edge), "a phi lacks the back edge")?;

        let mut found = Loop { header, merge, continue_target, latch, blocks, escaping: Vec::new() };
        obey(!found.code(module).any(|inst| module.is_convergent(inst)), Rule::Divergence)?;
        let is_outside = |site| !module.block_of_use(site).is_some_and(|block| found.blocks.contains(&block));
        found.escaping = Escaping::find(module, found.code(module), is_outside)?;
        Ok(found)
    }

    pub fn code(&self, module: &Module) -> impl Iterator<Item = Inst> {
        self.blocks.iter().flat_map(|&block| module.body(block))
    }

    /// Makes every value that leaves the loop pass through a phi of the merge block, and gives all phis of that block.
    pub(super) fn close(&self, b: &mut Builder) -> Vec<Inst> {
        let exits = b.distinct_predecessors(self.merge);
        for escaping in &self.escaping {
            let phi = b.phi(self.merge, &exits.iter().map(|&exit| (escaping.value, exit)).collect::<Vec<_>>());
            escaping.redirect(b, phi);
        }
        phis_of(b, self.merge).into_vec()
    }

    /// Gives `block` the edges into the loop, and the roles that the header has in outer constructs.
    pub(super) fn enter_at(&self, b: &mut Builder, block: Block) {
        let (old, new) = (b.label(self.header), b.label(block));
        b.editor.replace_uses(old, new, |module, site| {
            let source = module.block_of(site.user).filter(|_| module.op(site.user) != Op::Phi);
            source.is_some_and(|source| !self.blocks.contains(&source))
        });
    }

    /// Makes a new block the loop's merge block, which branches on to the old one and gets its `phis` under new ids.
    /// Each old phi is left with the one pair that passes that on.
    pub(super) fn move_merge(&self, b: &mut Builder, phis: &[Inst]) -> Block {
        // The old merge block may be laid out ahead of blocks that lead to the new one.
        let (last, label) = (self.blocks[self.blocks.len() - 1], b.id());
        let inner = b.editor.add_block_after(last, label);
        let (old, new) = (b.label(self.merge), b.label(inner));
        b.editor.replace_uses(old, new, |module, site| {
            let source = module.block_of(site.user).filter(|_| module.op(site.user) != Op::Phi);
            source.is_some_and(|source| self.blocks.contains(&source))
        });
        b.enter(inner);
        for &phi in phis {
            let moved = b.value(Op::Phi, b.result_type(phi), b.words(phi).into());
            b.editor.edit_operands(phi, |words| *words = operands![moved, new]);
        }
        b.jump(self.merge);
        inner
    }

    /// Drops the hints and the promises about the loop's trips.
    pub(super) fn forget_control(&self, b: &mut Builder) {
        let merge = b.end_of(self.header);
        b.editor.edit_operands(merge, |words| *words = operands![words[0], words[1], 0]);
    }
}

/// Takes out a phi's pair for `parent`, and gives its value.
pub(super) fn take_pair(b: &mut Builder, phi: Inst, parent: Block) -> Option<Id> {
    let label = b.label(parent);
    let index = 2 * b.phi_pairs(phi).position(|(_, paired)| paired == label)?;
    let value = b.operand(phi, index);
    b.editor.edit_operands(phi, |words| drop(words.drain(index..index + 2)));
    Some(value)
}

pub(super) fn add_pair(b: &mut Builder, phi: Inst, value: Id, parent: Block) {
    b.extend_phi(b.result(phi), value, parent);
}
