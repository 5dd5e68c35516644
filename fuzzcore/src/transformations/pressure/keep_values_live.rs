//! Computes many vectors at one operand, and needs them all again at a later one.
//!
//! They are folded into a hash at the first, and unfolded from it at the last, which leaves zero. Each end is tied to
//! its operand, so that a compiler can move neither towards the other.

use crate::log::KeepValuesLive;
use crate::transformations::building::prelude::*;

/// Enough to fill the 256 vector registers of an AMD GPU.
const MAX_VECTORS: u32 = 80;

impl Construction for KeepValuesLive {
    type Found = (Operand, Operand, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require((1..=MAX_VECTORS).contains(&self.vectors), "the number of vectors is out of range")?;
        let (first, source) = Operand::with_source(module, facts, self.first, &self.source)?;
        let last = Operand::find(module, facts, self.last)?;
        last.need_word(module)?;
        let is_later = first.block != last.block || module.rank(first.point) < module.rank(last.point);
        require(is_later && module.dominates(first.block, last.block), "the first operand does not dominate the last")?;
        Ok((first, last, source))
    }

    fn build(&self, (first, last, source): Self::Found, b: &mut Builder) {
        let (mut vectors, mut hash, mut zero) = (Vec::new(), Id::NONE, Id::NONE);
        first.replace(b, |b, value| {
            let (number, word) = (b.number(&source), b.int_type(Int::U32));
            let (ty, factors) = (b.lanes_type(word, 4), [2, 6, 10, 14].map(|factor| b.uint(factor).0));
            let factors = b.declare(Op::ConstantComposite, ty, &factors);
            // Powers of an odd number do not fade to zero.
            let base = b.compute(factors, |factors| factors * number + 3);
            (vectors, hash, zero) = (vec![base], base, b.zero(&source));
            for step in 1..self.vectors as usize {
                vectors.push(b.binary(Op::IMul, vectors[step - 1], base));
                hash = b.binary([Op::IAdd, Op::BitwiseXor][step % 2], hash, vectors[step]);
            }
            let any = any_bits(b, hash);
            let anchor = b.binary(Op::BitwiseAnd, any, zero);
            b.tie(value, anchor)
        });
        last.replace(b, |b, value| {
            let anchor = b.compute(zero, |zero| zero & value);
            let mut left = b.tie(hash, anchor);
            for (step, &vector) in vectors.iter().enumerate().rev() {
                left = b.binary([Op::ISub, Op::BitwiseXor][step % 2], left, vector);
            }
            let zero = any_bits(b, left);
            b.tie(value, zero)
        });
    }
}

/// The bits that any of four lanes has.
fn any_bits(b: &mut Builder, vector: Id) -> Id {
    let [first, others @ ..] = [0, 1, 2, 3].map(|lane| b.extract(vector, lane));
    others.into_iter().fold(first, |any, lane| b.binary(Op::BitwiseOr, any, lane))
}
