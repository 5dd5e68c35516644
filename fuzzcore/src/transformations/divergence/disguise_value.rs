//! Ties an operand to a zero that a compiler cannot fold. With the invocation's id as the source, a constant or uniform
//! value looks divergent, and so does the guard of dead code.

use crate::log::DisguiseValue;
use crate::transformations::building::prelude::*;

impl Construction for DisguiseValue {
    type Found = (Operand, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        require(!matches!(source, Hidden::Constant), "a constant disguises nothing")?;
        Ok((operand, source))
    }

    fn build(&self, (operand, source): Self::Found, b: &mut Builder) {
        operand.replace(b, |b, value| b.hide(value, &source));
    }
}
