//! Turns an `if` into a switch with one case and a default. The condition selects a literal that leads to the same arm.

use super::selections::Selection;
use crate::log::ConvertConditionalToSwitch;
use crate::transformations::building::prelude::*;

impl Construction for ConvertConditionalToSwitch {
    type Found = (Selection, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require(self.true_literal != self.false_literal, "the literals are equal")?;
        let selection = Selection::conditional(module, facts, self.header_id)?;
        let source = Hidden::find(module, facts, &self.source, selection.header)?;
        Ok((selection, source))
    }

    fn build(&self, (selection, source): Self::Found, b: &mut Builder) {
        let literals = [self.true_literal, self.false_literal];
        selection.switch_on(b, literals, usize::from(!self.true_is_default), &source, selection.merge);
    }
}
