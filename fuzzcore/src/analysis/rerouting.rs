//! What would become of dominance if a block branched elsewhere, worked out in one pass over the function's blocks.

use std::borrow::Cow;
use std::iter::successors;

use super::DominatorTree;
use super::control_flow::Flow;
use crate::ir::{Block, Module, Op, Use};

/// A function as it would be with one terminator changed.
pub(crate) struct Rerouted<'a> {
    module: &'a Module,
    before: &'a Flow,
    dominators: Cow<'a, DominatorTree>,
    source: Block,
    targets: &'a [Block],
}

impl Module {
    /// Supposes that `source` branched to `targets`, which are blocks of its function, and nowhere else.
    pub(crate) fn rerouted<'a>(&'a self, source: Block, targets: &'a [Block]) -> Rerouted<'a> {
        let before = self.flow(self.owner(source));
        let is_harmless =
            |&target: &Block| self.immediate_dominator(target).is_some_and(|parent| self.dominates(parent, source));
        let keeps_edges = self.successors(source).all(|old| targets.contains(&old));
        let dominators = if keeps_edges && targets.iter().all(is_harmless) {
            Cow::Borrowed(&before.dominators)
        } else {
            let mut graph = before.graph.clone();
            graph.set_edges(self.block_number(source), targets.iter().map(|&target| self.block_number(target)));
            Cow::Owned(DominatorTree::new(&graph, self.block_number(self.entry_block(self.owner(source)))))
        };
        Rerouted { module: self, before, dominators, source, targets }
    }
}

impl Rerouted<'_> {
    /// spirv-fuzz's test of a new terminator: no block comes after a successor that it dominates, and in each block
    /// that is reachable, the definition of every operand dominates its use.
    pub fn keeps_dominance(&self) -> bool {
        let module = self.module;
        let is_ordered = |block| {
            self.targets_of(block)
                .all(|next| module.block_rank(block) <= module.block_rank(next) || !self.dominates(block, next))
        };
        let mut is_checked = Vec::new();
        self.blocks().all(|block| match self.is_reachable(block) {
            true if !self.has_new_dominator(block) => true,
            true => {
                is_checked.resize(self.before.blocks.len(), false);
                let mut lost = successors(Some(block), |&block| module.immediate_dominator(block))
                    .skip(1)
                    .take_while(|&earlier| !self.dominates(earlier, block))
                    .filter(|&earlier| !std::mem::replace(&mut is_checked[module.block_number(earlier)], true));
                lost.all(|earlier| self.results_dominate_uses(earlier))
                    && self.immediate_dominator(block).is_none_or(is_ordered)
            }
            false => !self.passes_local_value(block),
        })
    }

    /// Whether every block that was reachable still is, and comes after its dominators in layout.
    pub fn keeps_layout(&self) -> bool {
        let rank = |block| self.module.block_rank(block);
        let mut moved = self.blocks().filter(|&block| self.has_new_dominator(block));
        moved.all(|block| self.immediate_dominator(block).is_some_and(|parent| rank(parent) < rank(block)))
    }

    fn results_dominate_uses(&self, home: Block) -> bool {
        let module = self.module;
        let is_dominated = |site: Use| {
            !module.block_of(site.user).is_some_and(|block| self.is_reachable(block))
                || module.block_of_use(site).is_some_and(|block| self.dominates(home, block))
        };
        let mut results = module.body(home).map(|inst| module.result(inst)).filter(|id| id.is_some());
        results.all(|id| module.uses(id).all(is_dominated))
    }

    /// Nothing dominates an unreachable block, so no phi of a reachable one may take a local value from it.
    fn passes_local_value(&self, block: Block) -> bool {
        let module = self.module;
        let is_local = |id| module.def(id).and_then(|def| module.block_of(def)).is_some();
        module.uses(module.label(block)).any(|Use { user, index }| {
            module.op(user) == Op::Phi
                && module.block_of(user).is_some_and(|next| self.is_reachable(next))
                && is_local(module.operand(user, index.saturating_sub(1)))
        })
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.before.blocks.iter().flatten().copied()
    }

    fn targets_of(&self, block: Block) -> impl Iterator<Item = Block> {
        let new = self.targets.iter().copied().filter(move |_| block == self.source);
        self.module.successors(block).filter(move |_| block != self.source).chain(new)
    }

    fn is_reachable(&self, block: Block) -> bool {
        self.module.owner(block) == self.module.owner(self.source)
            && self.dominators.is_reachable(self.module.block_number(block))
    }

    fn dominates(&self, a: Block, b: Block) -> bool {
        self.module.owner(a) == self.module.owner(b)
            && self.dominators.dominates(self.module.block_number(a), self.module.block_number(b))
    }

    fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.before.blocks[self.dominators.parent(self.module.block_number(block))?]
    }

    fn has_new_dominator(&self, block: Block) -> bool {
        let number = self.module.block_number(block);
        self.dominators.parent(number) != self.before.dominators.parent(number)
    }
}
