//! Puts a stretch of code in `do { } while (c)`, where `c` is always false.

use crate::log::WrapRegionInLoop;
use crate::transformations::building::prelude::*;

impl Construction for WrapRegionInLoop {
    type Found = (Span, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        Span::with_source(module, facts, [self.first, self.after], &self.source)
    }

    fn build(&self, (span, source): Self::Found, b: &mut Builder) {
        let region = span.isolate(b);
        let (header, latch) = (b.block_before(region.entry), b.block_before(region.rest));
        b.open_loop(region.before, [header, region.entry, latch, region.rest]);
        b.link(region.exit, latch);
        b.enter(latch);
        let repeats = b.always(false, &source);
        b.fork(repeats, header, region.rest);
    }
}
