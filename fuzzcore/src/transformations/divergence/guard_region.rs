//! Puts a stretch of code under a condition that always holds, with a dead `else`. Every invocation takes the same side,
//! so control flow is as uniform as before.

use crate::log::GuardRegion;
use crate::transformations::building::prelude::*;

impl Construction for GuardRegion {
    type Found = (Span, Hidden, Vec<Escaping>);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (span, source) = Span::with_source(module, facts, [self.first, self.after], &self.source)?;
        let results = span.escaping(module)?;
        Ok((span, source, results))
    }

    fn build(&self, (span, source, results): Self::Found, b: &mut Builder) {
        let region = span.isolate(b);
        let dead = b.block_before(region.rest);
        let holds = b.always(true, &source);
        b.selection(holds, [region.entry, dead], region.rest);
        b.link(region.exit, region.rest);
        b.link(dead, region.rest);
        b.mark_dead(dead);
        for result in results {
            let unused = b.null(b.type_of(result.value));
            let phi = b.phi(region.rest, &[(result.value, region.exit), (unused, dead)]);
            result.redirect(b, phi);
        }
    }
}
