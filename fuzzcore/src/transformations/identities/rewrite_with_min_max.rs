//! Recomputes an integer with minima, maxima and clamps, as in `min(x, c) + max(x, c) - c`.

use super::{Identity, scaled};
use crate::log::RewriteWithMinMax;
use crate::log::rewrite_with_min_max::Form;
use crate::transformations::building::prelude::*;

impl Construction for RewriteWithMinMax {
    type Found = Identity<Form>;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        Identity::find(module, facts, (self.operand, &self.source, self.form))
    }

    fn build(&self, Identity { operand, source, form, width }: Self::Found, b: &mut Builder) {
        let bound = scaled(self.bound, width);
        operand.rewrite(b, |unsigned| {
            let is_signed = (self.is_signed && form != Form::Saturation) || form == Form::AbsoluteValue;
            let x = if is_signed { unsigned.to(Int::signed(width)) } else { unsigned };
            let same = x.hidden(&source);
            match form {
                Form::MinPlusMax => x.min(bound) + same.max(bound) - bound,
                Form::Clamp => same.clamp(x.min(bound), x.max(bound)),
                // A saturating subtraction, and what it takes off.
                Form::Saturation => x.compare(Op::ULessThan, bound).select(x.like(0), x - bound) + same.min(bound),
                Form::AbsoluteValue => x.glsl(Glsl::SAbs, &[]) * same.glsl(Glsl::SSign, &[]),
            }
        });
    }
}
