//! Puts a scalar in a lane of a vector by a dynamic index, reverses the lanes, and takes it out of the opposite one.

use crate::log::RouteThroughVector;
use crate::transformations::building::prelude::*;

impl Construction for RouteThroughVector {
    type Found = (Operand, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require((2..=4).contains(&self.lanes), "the number of lanes is out of range")?;
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        require(module.lanes(operand.ty).1 == 1, "the operand is a vector")?;
        Ok((operand, source))
    }

    fn build(&self, (operand, source): Self::Found, b: &mut Builder) {
        operand.replace(b, |b, value| {
            let ty = b.lanes_type(operand.ty, self.lanes);
            let (empty, lane) = (b.null(ty), b.number_below(&source, self.lanes));
            let vector = b.value(Op::VectorInsertDynamic, ty, operands![empty, value, lane]);
            let shuffle = [vector.0, vector.0].into_iter().chain((0..self.lanes).rev());
            let reversed = b.value(Op::VectorShuffle, ty, shuffle.collect());
            let opposite = b.compute(lane, |lane| lane.like(u64::from(self.lanes - 1)) - lane);
            b.value(Op::VectorExtractDynamic, operand.ty, operands![reversed, opposite])
        });
    }
}
