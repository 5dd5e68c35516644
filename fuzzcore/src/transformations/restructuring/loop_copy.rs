//! Puts a copy of a loop ahead of it.
//!
//! The copy comes first, so no value of the original is available after a trip that the copy ran. Facts about those
//! values therefore stay true.

use super::loops::{Loop, add_pair};
use crate::ir::Section;
use crate::log::UInt32Pair;
use crate::transformations::building::prelude::*;
use crate::transformations::control_flow::{phis_of, value_from};

pub(crate) struct LoopCopy {
    pub original: Loop,
    ids: IdMap,
}

/// The plan of a kind that copies a loop, with what else it needs.
pub(crate) type Plan<T> = (LoopCopy, Run, T);

impl LoopCopy {
    /// Finds an id for each label and result, among `offered` or else an overflow id.
    pub fn plan(
        module: &Module,
        notes: &mut Notes,
        original: Loop,
        offered: &[UInt32Pair],
        first_fresh_id: u32,
    ) -> Result<(LoopCopy, Run), Skip> {
        let (run, mut offered, mut pairs) = (Run::new(module, first_fresh_id)?, IdMap::new(offered), Vec::new());
        for id in original.ids(module) {
            obey(module.notes(id).all(|site| module.op(site.user) != Op::GroupDecorate), Rule::LostDecoration)?;
            pairs.push(UInt32Pair { first: id.0, second: offered.get_or_overflow(id, module, notes)?.0 });
        }
        module.all_fresh(UInt32Pair::values(&pairs))?;
        require(!UInt32Pair::values(&pairs).any(|id| run.contains(id)), "an id of the copy is also in the run")?;
        Ok((LoopCopy { original, ids: IdMap::new(&pairs) }, run))
    }

    pub fn fresh_ids(offered: &[UInt32Pair], first_fresh_id: u32) -> FreshIds {
        fresh_ids(UInt32Pair::values(offered).chain(Run::ends(first_fresh_id)))
    }

    pub fn pairs(&self) -> Vec<UInt32Pair> {
        self.ids.to_pairs()
    }

    /// The copy of a value, or the value itself if it is from outside the loop.
    pub fn value(&self, id: Id) -> Id {
        self.ids.apply(id)
    }

    pub fn block(&self, module: &Module, original: Block) -> Block {
        module.block(self.value(module.label(original))).expect("every block of the loop has been copied")
    }

    /// Adds the copy, which takes over the edges into the loop and leaves to the same merge block. Gives the phis of
    /// that block, which have no pairs for the copy yet.
    pub fn insert(&self, b: &mut Builder) -> Vec<Inst> {
        let Loop { header, ref blocks, .. } = self.original;
        let exit_phis = self.original.close(b);
        self.original.forget_control(b);
        for &block in blocks {
            let copy = b.editor.add_block_before(header, self.value(b.editor.label(block)));
            if b.facts.is_dead(b, block) {
                b.mark_dead(copy);
            }
            for inst in b.body(block).collect::<Vec<_>>() {
                let is_decoration = |&note: &Inst| b.op(note) == Op::Decorate;
                let notes: Vec<Inst> = b.notes(b.result(inst)).map(|site| site.user).filter(is_decoration).collect();
                let places = notes.into_iter().map(|note| (note, Position::LastIn(Section::Annotations)));
                for (original, position) in [(inst, Position::Last(copy))].into_iter().chain(places) {
                    let instruction = b.copy(original).renamed(|id| self.value(id));
                    b.editor.insert(position, instruction);
                }
            }
        }
        self.original.enter_at(b, self.block(b, header));
        exit_phis
    }

    /// Each phi of the original's header, with the value that the copy has for it at the end of a trip.
    pub fn carried(&self, module: &Module) -> Vec<(Inst, Id)> {
        let phis = phis_of(module, self.original.header).into_iter();
        phis.filter_map(|phi| Some((phi, self.value(value_from(module, phi, self.original.latch)?)))).collect()
    }

    /// Makes the copy a loop of its own, after which the original runs any trips that are left. `may_repeat` is given
    /// the copy's header and latch, adds its code at the end of that, and says whether the copy may take its back edge.
    pub fn run_ahead(&self, b: &mut Builder, may_repeat: impl FnOnce(&mut Builder, Block, Block) -> Id) {
        let original = &self.original;
        let exit_phis = self.insert(b);
        let (header, latch) = (self.block(b, original.header), self.block(b, original.latch));
        let breaks = b.distinct_predecessors(original.merge).into_iter().filter(|exit| original.blocks.contains(exit));
        let breaks: Vec<Block> = breaks.filter(|&exit| exit != original.latch).collect();
        let exits: Vec<(Block, Block)> = breaks.iter().map(|&exit| (exit, self.block(b, exit))).collect();

        let between = b.block_before(original.header);
        let (old, new) = (b.label(original.merge), b.label(between));
        let copies: Vec<Block> = original.blocks.iter().map(|&block| self.block(b, block)).collect();
        b.editor
            .replace_uses(old, new, |module, site| module.block_of(site.user).is_some_and(|at| copies.contains(&at)));
        let goes_on = end_trip(b, [header, latch, between], may_repeat);

        // The latch gives a value that is not used where only the breaks gave one.
        let gather = |b: &mut Builder, at_latch: Id, at_break: &dyn Fn(&Module, Block) -> Id| {
            let pairs = exits.iter().map(|&(exit, copy)| (at_break(b, exit), copy));
            let pairs: Vec<_> = [(at_latch, latch)].into_iter().chain(pairs).collect();
            b.phi(between, &pairs)
        };
        let no = b.truth(false);
        let resumes = gather(b, goes_on, &|_, _| no);
        for (phi, next) in self.carried(b) {
            let unchanged = self.value(b.result(phi));
            let (resumed, back) = (gather(b, next, &|_, _| unchanged), value_from(b, phi, original.latch));
            let pairs = operands![resumed, new, back.unwrap_or_default(), b.label(original.latch)];
            b.editor.edit_operands(phi, |words| *words = pairs);
        }
        let mut results = Vec::new();
        for &phi in &exit_phis {
            let unused = b.null(b.result_type(phi));
            let leaving = |module: &Module, exit| value_from(module, phi, exit).map_or(unused, |id| self.value(id));
            results.push(gather(b, leaving(b, original.latch), &leaving));
        }
        original.move_merge(b, &exit_phis);
        exit_phis.into_iter().zip(results).for_each(|(phi, result)| add_pair(b, phi, result, between));
        b.enter(between);
        b.selection(resumes, [original.header, original.merge], original.merge);
    }
}

/// Makes the back edge depend on `may_repeat` too, and gives whether the loop had more trips to run.
fn end_trip(
    b: &mut Builder,
    [header, latch, merge]: [Block; 3],
    may_repeat: impl FnOnce(&mut Builder, Block, Block) -> Id,
) -> Id {
    let (terminator, end) = (b.terminator(latch), b.end_of(latch));
    let targets: Vec<Block> = b.successors(latch).collect();
    let condition = b.operand(terminator, 0);
    b.go_before(end);
    let goes_on = match targets[..] {
        [first, second] if first != second && first == header => condition,
        [first, second] if first != second => b.compute(condition, |condition| !condition),
        _ => b.truth(true),
    };
    let allowed = may_repeat(b, header, latch);
    b.go_before(end);
    let repeats = b.binary(Op::LogicalAnd, goes_on, allowed);
    let branch = Instruction::effect(Op::BranchConditional, operands![repeats, b.label(header), b.label(merge)]);
    b.editor.replace(terminator, branch);
    goes_on
}

impl Loop {
    /// The labels and results.
    pub fn ids(&self, module: &Module) -> impl Iterator<Item = Id> {
        let labels = self.blocks.iter().map(|&block| module.label(block));
        labels.chain(self.code(module).map(|inst| module.result(inst))).filter(|id| id.is_some())
    }

    /// What [`LoopCopy::run_ahead`] needs beyond a loop.
    pub(super) fn need_resumable(&self, module: &Module, facts: &Facts) -> Result<(), Skip> {
        let is_small = |phi| module.summary(module.result_type(phi)).is_small();
        require(module.phis(self.merge).all(is_small), "a large value leaves the loop")?;
        let terminator = module.terminator(self.latch);
        let is_plain = matches!(module.op(terminator), Op::Branch | Op::BranchConditional)
            && module.successors(self.latch).all(|next| next == self.header || next == self.merge);
        require(is_plain, "the back edge is part of a selection")?;
        // The condition is used twice, and both have to agree.
        obey(!facts.is_recorded_irrelevant(module.operand(terminator, 0)), Rule::SplitIrrelevant)
    }
}
