//! The parts of a donor's function that can stand alone. An optimised shader is often one function, too large to give.

use crate::ir::{Block, Func, Module, Op};

/// Functions above this many words are cut up, into excerpts of at most as many.
const MAX_EXCERPT_SIZE: usize = 800;
const MIN_EXCERPT_SIZE: usize = 100;
const MAX_EXCERPTS: usize = 8;

pub(super) struct Part {
    pub func: Func,
    /// In layout order. Control enters at the first.
    pub blocks: Vec<Block>,
    /// In words.
    pub size: usize,
    /// `None` for a whole function.
    pub excerpt: Option<Excerpt>,
}

pub(super) struct Excerpt {
    /// The blocks that every path through the excerpt takes, in order.
    pub spine: Vec<Block>,
    /// The only block outside that it branches to.
    pub end: Block,
}

impl Part {
    /// `None` for a function that does nothing, or only ends the invocation.
    pub fn whole(module: &Module, func: Func) -> Option<Part> {
        module.code(func).nth(1)?;
        let blocks: Vec<Block> = module.blocks(func).collect();
        Some(Part { func, size: module.size_of_blocks(blocks.iter().copied()), blocks, excerpt: None })
    }

    /// Runs of whole constructs that do not overlap.
    pub fn excerpts(module: &Module, func: Func) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        if module.size_of_blocks(module.blocks(func)) <= MAX_EXCERPT_SIZE {
            return parts;
        }
        let mut is_taken = vec![false; module.blocks_ever(func)];
        for start in module.blocks(func).filter(|&block| module.is_reachable(block)) {
            if parts.len() < MAX_EXCERPTS && !is_taken[module.block_number(start)] {
                let part = Part::from(module, start);
                part.iter()
                    .flat_map(|part| &part.blocks)
                    .for_each(|&block| is_taken[module.block_number(block)] = true);
                parts.extend(part);
            }
        }
        parts
    }

    pub fn callees(&self, module: &Module) -> impl Iterator<Item = Func> {
        self.blocks.iter().flat_map(|&block| module.body(block)).filter_map(|inst| module.callee(inst))
    }

    /// The longest excerpt that begins with `start`.
    fn from(module: &Module, start: Block) -> Option<Part> {
        let (mut blocks, mut spine, mut size, mut end) = (Vec::new(), Vec::new(), 0, start);
        while let Some(next) = module.merge_block(end).or(module.branch_target(end)).filter(|&next| next != start) {
            let Some((construct, growth)) = blocks_between(module, end, next, MAX_EXCERPT_SIZE - size) else {
                break;
            };
            // A break or a continue leads to a block that something outside names too.
            let is_named_inside = |&block: &Block| {
                let users = module.uses(module.label(block)).filter(|site| module.op(site.user) != Op::Phi);
                let mut sources = users.filter_map(|site| module.block_of(site.user));
                block == start || sources.all(|source| construct.contains(&source) || blocks.contains(&source))
            };
            if !construct.iter().all(is_named_inside) {
                break;
            }
            blocks.extend(construct);
            spine.push(end);
            (size, end) = (size + growth, next);
        }
        blocks.sort_unstable_by_key(|&block| (block != start, module.block_rank(block)));
        let excerpt = Some(Excerpt { spine, end });
        (size >= MIN_EXCERPT_SIZE).then_some(Part { func: module.owner(start), blocks, size, excerpt })
    }
}

/// The blocks that `first` leads to without passing `end`, itself included, and their size, unless that is too large.
fn blocks_between(module: &Module, first: Block, end: Block, max_size: usize) -> Option<(Vec<Block>, usize)> {
    let (mut blocks, mut size, mut done) = (vec![first], 0, 0);
    while let Some(&block) = blocks.get(done) {
        done += 1;
        size = Some(size + module.size_of_blocks([block])).filter(|&size| size <= max_size)?;
        for next in module.structural_successors(block) {
            if next != end && !blocks.contains(&next) {
                blocks.push(next);
            }
        }
    }
    Some((blocks, size))
}
