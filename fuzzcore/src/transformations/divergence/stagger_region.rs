//! Makes each invocation wait some trips of a loop, then run a stretch of code once and break. Its values then leave a
//! loop whose exit diverges.

use super::{need_trips, run_in_turns};
use crate::log::StaggerRegion;
use crate::transformations::building::prelude::*;

impl Construction for StaggerRegion {
    type Found = (Span, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        need_trips(self.most_trips)?;
        let (span, source) = Span::with_source(module, facts, [self.first, self.after], &self.source)?;
        if source.diverges() {
            span.obey_independence(module)?;
        }
        Ok((span, source))
    }

    fn build(&self, (span, source): Self::Found, b: &mut Builder) {
        run_in_turns(b, &span, |b, [before, header, latch, test]| {
            let turn = b.number_below(&source, self.most_trips);
            let (trip, _) = b.counter(before, header, latch);
            b.enter(test);
            b.compare(Op::IEqual, trip, turn)
        });
    }
}
