//! Makes a stretch of code the case that a switch always takes. The other case is dead, and falls through into it.

use crate::log::WrapRegionInSwitch;
use crate::transformations::building::prelude::*;

impl Construction for WrapRegionInSwitch {
    type Found = (Span, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        Span::with_source(module, facts, [self.first, self.after], &self.source)
    }

    fn build(&self, (span, source): Self::Found, b: &mut Builder) {
        let region = span.isolate(b);
        let dead = b.block_before(region.entry);
        let selector = b.uint(self.literal);
        let selector = b.hide(selector, &source);
        match self.region_is_default {
            true => b.switch(selector, region.entry, &[(self.literal.wrapping_add(1), dead)], region.rest),
            false => b.switch(selector, dead, &[(self.literal, region.entry)], region.rest),
        }
        b.link(dead, region.entry);
        b.mark_dead(dead);
        b.link(region.exit, region.rest);
    }
}
