//! A stretch of code that a kind puts inside a new construct.

use super::prelude::*;
use crate::log::{InstructionDescriptor, Source};

/// The instructions from `first` up to `after`, with whole constructs between. Code may leave it by returning or by
/// ending the invocation, but not by a break or a continue.
pub(crate) struct Span {
    pub first: Inst,
    pub after: Inst,
    /// The blocks of those two.
    pub start: Block,
    end: Block,
    between: Vec<Block>,
}

/// A span in blocks of its own. Those before and at the end of it lack their terminators.
pub(crate) struct Isolated {
    pub before: Block,
    pub entry: Block,
    pub exit: Block,
    pub rest: Block,
}

impl Span {
    pub fn find(module: &Module, facts: &Facts, ends: [Option<InstructionDescriptor>; 2]) -> Result<Span, Skip> {
        Span::between(module, facts, module.find(ends[0])?, module.find(ends[1])?)
    }

    /// [`Span::find`], with a source for the new code to read.
    pub fn with_source(
        module: &Module,
        facts: &Facts,
        ends: [Option<InstructionDescriptor>; 2],
        source: &Option<Source>,
    ) -> Result<(Span, Hidden), Skip> {
        let span = Span::find(module, facts, ends)?;
        let hidden = Hidden::find(module, facts, source, span.start)?;
        Ok((span, hidden))
    }

    pub fn between(module: &Module, facts: &Facts, first: Inst, after: Inst) -> Result<Span, Skip> {
        let (start, end) = (need_cut(module, first)?, need_cut(module, after)?);
        [start, end].into_iter().try_for_each(|block| need_live(module, facts, block))?;
        let between = || {
            if start == end {
                return (module.rank(first) < module.rank(after)).then(Vec::new);
            }
            if !module.dominates(start, end) || module.nesting(start) != module.nesting(end) {
                return None;
            }
            let between = module.enclosed(start, module.structural_successors(start), |block| block == end)?;
            module.blocks_leading_to(end).all(|block| block == start || between.contains(&block)).then_some(between)
        };
        Ok(Span { first, after, start, end, between: between().or_skip("the instructions do not bound a region")? })
    }

    pub fn code(&self, module: &Module) -> impl Iterator<Item = Inst> {
        let later = self.between.iter().copied().chain((self.end != self.start).then_some(self.end));
        module
            .onward(self.first)
            .chain(later.flat_map(|block| module.body(block)))
            .take_while(|&inst| inst != self.after)
    }

    fn holds(&self, module: &Module, inst: Inst) -> bool {
        module.block_of(inst).is_some_and(|block| {
            (block == self.start || block == self.end || self.between.contains(&block))
                && (block != self.start || module.rank(inst) >= module.rank(self.first))
                && (block != self.end || module.rank(inst) < module.rank(self.after))
        })
    }

    /// For a kind after which the span no longer dominates what follows it.
    pub fn escaping(&self, module: &Module) -> Result<Vec<Escaping>, Skip> {
        Escaping::find(module, self.code(module), |site| !self.holds(module, site.user))
    }

    /// The rule for a kind after which invocations that reach the span together may run it apart.
    pub fn obey_independence(&self, module: &Module) -> Result<(), Skip> {
        obey(!self.code(module).any(|inst| module.is_convergent(inst)), Rule::Divergence)
    }

    /// Enters the block before the span.
    pub fn isolate(&self, b: &mut Builder) -> Isolated {
        let ((before, entry), (exit, rest)) = (b.cut(self.first), b.cut(self.after));
        b.enter(before);
        Isolated { before, entry, exit, rest }
    }
}
