//! Parts of a function with one way in and one way out.

use std::iter::successors;

use crate::ir::{Block, Inst, Module, Op};

const MAX_ENCLOSED: usize = 96;

/// The blocks that `entry` dominates and `exit` post-dominates.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub entry: Block,
    pub exit: Block,
    /// In layout order, in which the exit need not come last.
    pub blocks: Vec<Block>,
    /// By block number, so that the answers outlive edits to the function.
    is_inside: Vec<bool>,
}

impl Region {
    pub fn contains(&self, module: &Module, block: Block) -> bool {
        module.owner(block) == module.owner(self.entry) && self.is_inside.get(module.block_number(block)) == Some(&true)
    }

    /// Whether an instruction lies in, or labels, one of the blocks.
    pub fn holds(&self, module: &Module, inst: Inst) -> bool {
        module.block_of(inst).is_some_and(|block| self.contains(module, block))
    }

    /// The instructions of the blocks in layout order, without labels.
    pub fn code(&self, module: &Module) -> impl Iterator<Item = Inst> + Clone {
        self.blocks.iter().flat_map(|&block| module.body(block))
    }
}

impl Module {
    /// The region from `entry` to `exit`, if it is well-formed: only the exit branches out of it, and it cuts no
    /// construct apart, except for one that the exit heads.
    pub(crate) fn region(&self, entry: Block, exit: Block) -> Option<Region> {
        if !self.dominates(entry, exit) || !self.post_dominates(exit, entry) {
            return None;
        }
        let func = self.owner(entry);
        let is_inside = |&block: &Block| self.dominates(entry, block) && self.post_dominates(exit, block);
        let blocks: Vec<Block> = self.blocks(func).filter(is_inside).collect();
        let mut is_inside = vec![false; self.blocks_ever(func)];
        blocks.iter().for_each(|&block| is_inside[self.block_number(block)] = true);
        let region = Region { entry, exit, blocks, is_inside };

        let is_whole = |&block: &Block| {
            let mut headers = [0, 1].into_iter().filter_map(|index| self.header_naming(block, index));
            headers.all(|header| region.contains(self, header))
                && (block == exit || self.structural_successors(block).all(|next| region.contains(self, next)))
        };
        region.blocks.iter().all(is_whole).then_some(region)
    }

    /// The blocks that lie from `starts` up to those that `is_end` accepts, in layout order. `None` if they are many,
    /// if one is unreachable, or if any other block than they and `source` branches to one or gives it a role.
    pub(crate) fn enclosed(
        &self,
        source: Block,
        starts: impl IntoIterator<Item = Block>,
        is_end: impl Fn(Block) -> bool,
    ) -> Option<Vec<Block>> {
        let (mut blocks, mut pending) = (Vec::new(), Vec::from_iter(starts));
        while let Some(block) = pending.pop() {
            if is_end(block) || blocks.contains(&block) {
                continue;
            }
            if block == source || blocks.len() == MAX_ENCLOSED || !self.dominates(source, block) {
                return None;
            }
            blocks.push(block);
            pending.extend(self.structural_successors(block));
        }
        blocks.sort_unstable_by_key(|&block| self.block_rank(block));
        let is_own = |block| block == source || blocks.contains(&block);
        blocks.iter().all(|&block| self.blocks_leading_to(block).all(is_own)).then_some(blocks)
    }

    /// The blocks of which `block` is a structural successor.
    pub(crate) fn blocks_leading_to(&self, block: Block) -> impl Iterator<Item = Block> {
        let users = self.uses(self.label(block)).map(|site| site.user);
        users.filter(|&user| self.op(user) != Op::Phi).filter_map(|user| self.block_of(user))
    }

    /// The likely exits of regions from `entry`, nearest first and starting with itself.
    pub(crate) fn region_exits(&self, entry: Block) -> impl Iterator<Item = Block> + Clone {
        successors(Some(entry), |&block| self.immediate_post_dominator(block))
            .take_while(move |&exit| self.dominates(entry, exit))
            .filter(move |&exit| self.nesting(exit) == self.nesting(entry))
    }

    /// The merge block and continue target that a block names, then the targets of its terminator.
    pub(crate) fn structural_successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.merge_block(block).into_iter().chain(self.continue_target(block)).chain(self.successors(block))
    }
}
