//! Passes an operand through a phi after a branch that may really diverge. One side brings the value, and the other a
//! disguised copy of it.

use crate::log::RouteThroughBranches;
use crate::transformations::building::prelude::*;

impl Construction for RouteThroughBranches {
    type Found = (Operand, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require(self.bit < 32, "there is no such bit")?;
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        need_cut(module, operand.point)?;
        Ok((operand, source))
    }

    fn build(&self, (operand, source): Self::Found, b: &mut Builder) {
        let (header, rest) = b.cut(operand.point);
        let arm = b.block_before(rest);
        let number = b.number(&source);
        let condition = b.compute(number, |number| number.has_bit(self.bit));
        b.selection(condition, [arm, rest], rest);
        b.enter(arm);
        let copy = b.hide(operand.value, &source);
        b.jump(rest);
        operand.replace(b, |b, value| b.phi(rest, &[(value, header), (copy, arm)]));
    }
}
