//! Structured control flow: headers, merge blocks, continue targets, and the constructs around each block.

use std::iter::successors;

use crate::ir::{Block, Func, Module, Op};

/// What encloses a block. A header belongs to the construct around it, not to its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Nesting {
    /// The header of the innermost construct.
    pub construct: Option<Block>,
    pub loop_header: Option<Block>,
    /// A loop hides any switch around it.
    pub switch_header: Option<Block>,
    /// At or after the continue target of any loop around it.
    pub in_continue_construct: bool,
}

/// By block number.
#[derive(Clone, Debug)]
pub(super) struct Constructs(Vec<Nesting>);

impl Constructs {
    /// Follows the split of `old`, which is no loop header. Its second half heads any selection that it did.
    pub fn split(&mut self, module: &Module, old: Block, new: Block) {
        if module.merge_instruction(new).is_some() {
            let headers = self.0.iter_mut().flat_map(|nesting| [&mut nesting.construct, &mut nesting.switch_header]);
            headers.filter(|header| **header == Some(old)).for_each(|header| *header = Some(new));
        }
        self.0.push(self.0[module.block_number(old)]);
    }
}

impl Module {
    /// The merge block of a header.
    pub(crate) fn merge_block(&self, header: Block) -> Option<Block> {
        self.block(self.operand(self.merge_instruction(header)?, 0))
    }

    /// The continue target of a loop header.
    pub(crate) fn continue_target(&self, header: Block) -> Option<Block> {
        let merge = self.merge_instruction(header).filter(|&merge| self.op(merge) == Op::LoopMerge)?;
        self.block(self.operand(merge, 1))
    }

    pub(crate) fn is_loop_header(&self, block: Block) -> bool {
        self.continue_target(block).is_some()
    }

    pub(crate) fn is_merge_block(&self, block: Block) -> bool {
        self.header_naming(block, 0).is_some()
    }

    pub(crate) fn is_continue_target(&self, block: Block) -> bool {
        self.header_naming(block, 1).is_some()
    }

    /// The header whose merge instruction has `block` as operand `index`: 0 for its merge, 1 for its continue target.
    pub(crate) fn header_naming(&self, block: Block, index: usize) -> Option<Block> {
        let mut uses = self.uses(self.label(block));
        let site =
            uses.find(|site| site.index == index && matches!(self.op(site.user), Op::SelectionMerge | Op::LoopMerge))?;
        self.block_of(site.user)
    }

    pub(crate) fn nesting(&self, block: Block) -> Nesting {
        let func = self.owner(block);
        self.flow(func).constructs.get_or_init(|| self.find_constructs(func)).0[self.block_number(block)]
    }

    /// The headers of the loops whose iterations run `block`, innermost first. A loop header is in its own loop.
    pub(crate) fn loops_running(&self, block: Block) -> impl Iterator<Item = Block> {
        let innermost = if self.is_loop_header(block) { Some(block) } else { self.nesting(block).loop_header };
        successors(innermost, |&header| self.nesting(header).loop_header)
    }

    /// Walks the blocks in reverse post-order, with a header's merge block and continue target as its first
    /// successors, so that each construct's blocks come together.
    fn find_constructs(&self, func: Func) -> Constructs {
        let flow = self.flow(func);
        let mut graph = flow.graph.clone();
        for header in self.blocks(func).filter(|&block| self.merge_instruction(block).is_some()) {
            let named = self.merge_block(header).into_iter().chain(self.continue_target(header));
            let named = named.filter(|&block| self.owner(block) == func).map(|block| self.block_number(block));
            let number = self.block_number(header);
            graph.set_edges(number, named.chain(flow.graph.edges(number).iter().map(|&target| target as usize)));
        }

        let mut nestings = vec![Nesting::default(); flow.blocks.len()];
        let mut current = Open::default();
        let mut outer = Vec::new();
        let order = graph.reverse_post_order(self.block_number(self.entry_block(func)));
        for block in order.into_iter().filter_map(|number| flow.blocks[number as usize]) {
            if current.merge == Some(block) {
                current = outer.pop().unwrap_or_default();
            }
            current.inside.in_continue_construct |= current.continue_target == Some(block);
            let nesting = &mut nestings[self.block_number(block)];
            *nesting = current.inside;
            let Some(merge) = self.merge_block(block) else {
                continue;
            };
            outer.push(current);
            current.merge = Some(merge);
            current.inside.construct = Some(block);
            if let Some(target) = self.continue_target(block) {
                nesting.in_continue_construct |= target == block;
                current.continue_target = Some(target);
                current.inside =
                    Nesting { construct: Some(block), loop_header: Some(block), switch_header: None, ..*nesting };
            } else if self.op(self.terminator(block)) == Op::Switch {
                current.inside.switch_header = Some(block);
            }
        }
        Constructs(nestings)
    }
}

/// A construct that the walk is inside.
#[derive(Clone, Copy, Default)]
struct Open {
    inside: Nesting,
    merge: Option<Block>,
    continue_target: Option<Block>,
}
