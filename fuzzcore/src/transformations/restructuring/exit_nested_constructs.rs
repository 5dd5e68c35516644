//! Puts a stretch of code inside a loop and nested selections that are always entered, and ends it with a break out of
//! them all. Their merge blocks and the back edge are dead.

use crate::log::ExitNestedConstructs;
use crate::log::exit_nested_constructs::Construct;
use crate::transformations::building::prelude::*;

const MAX_DEPTH: usize = 6;

impl Construction for ExitNestedConstructs {
    type Found = (Span, Hidden, Vec<Construct>);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require((1..=MAX_DEPTH).contains(&self.construct.len()), "the depth is out of range")?;
        let constructs = self.construct.iter().map(|&construct| known(construct)).collect::<Result<_, _>>()?;
        let (span, source) = Span::with_source(module, facts, [self.first, self.after], &self.source)?;
        Ok((span, source, constructs))
    }

    fn build(&self, (span, source, constructs): Self::Found, b: &mut Builder) {
        let region = span.isolate(b);
        let ([header, mut current], latch) = (b.blocks_before(region.entry), b.block_before(region.rest));
        b.open_loop(region.before, [header, current, latch, region.rest]);
        b.link(latch, header);
        b.mark_dead(latch);
        let mut outer = latch;
        for (level, construct) in (1..).zip(constructs) {
            let (inner, merge) = (b.block_before(region.entry), b.block_before(outer));
            b.link(merge, outer);
            b.mark_dead(merge);
            b.enter(current);
            // With a test of its own at each level, a compiler cannot settle it by an outer one.
            let zero = b.zero(&source);
            match construct {
                Construct::If | Construct::Else => {
                    let (op, targets) = match construct {
                        Construct::If => (Op::INotEqual, [inner, merge]),
                        _ => (Op::IEqual, [merge, inner]),
                    };
                    let condition = b.compute(zero, |zero| zero.compare(op, u64::from(level)));
                    b.selection(condition, targets, merge);
                }
                Construct::Case => b.switch(zero, merge, &[(0, inner)], merge),
                Construct::DefaultCase => b.switch(zero, inner, &[(level, merge)], merge),
            }
            (current, outer) = (inner, merge);
        }
        b.link(current, region.entry);
        b.link(region.exit, region.rest);
    }
}
