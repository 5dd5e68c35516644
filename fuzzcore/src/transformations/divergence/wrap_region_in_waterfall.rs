//! Runs a stretch of code in a loop that makes a divergent key uniform, as compilers do for descriptors. In each trip,
//! the invocations whose key is that of the first one run it and break, so each does so exactly once.

use super::{need_trips, run_in_turns};
use crate::log::WrapRegionInWaterfall;
use crate::transformations::building::prelude::*;

impl Construction for WrapRegionInWaterfall {
    type Found = (Span, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        need_trips(self.keys)?;
        let span = Span::find(module, facts, [self.first, self.after])?;
        need_subgroups(module, span.start)?;
        span.obey_independence(module)?;
        let source = Hidden::invocation(module, span.start)?;
        Ok((span, source))
    }

    fn build(&self, (span, source): Self::Found, b: &mut Builder) {
        run_in_turns(b, &span, |b, [.., test]| {
            let key = b.number_below(&source, self.keys);
            b.enter(test);
            let first = b.broadcast_first(key);
            b.compare(Op::IEqual, key, first)
        });
    }
}
