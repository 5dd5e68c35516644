//! Recomputes an integer from its quotient and remainder by a constant, which compilers turn into multiplications.

use super::{Identity, extended};
use crate::log::RewriteWithDivision;
use crate::log::rewrite_with_division::Form;
use crate::transformations::building::prelude::*;

impl Construction for RewriteWithDivision {
    type Found = Identity<Form>;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let found = Identity::find(module, facts, (self.operand, &self.source, self.form))?;
        let (divisor, all_ones) = (extended(self.divisor, found.width), Int::unsigned(found.width).mask());
        let is_defined = match found.form {
            Form::UnsignedDivision => divisor != 0,
            Form::SignedDivision => divisor != 0 && divisor != all_ones,
            // Vulkan leaves the remainder of a negative operand undefined.
            Form::SignedRemainder => (1..=all_ones >> 1).contains(&divisor),
            Form::ModularInverse => divisor % 2 == 1,
        };
        require(is_defined, "the divisor does not suit the form")?;
        Ok(found)
    }

    fn build(&self, Identity { operand, source, form, width }: Self::Found, b: &mut Builder) {
        let (divisor, signed) = (extended(self.divisor, width), Int::signed(width));
        operand.rewrite(b, |x| match form {
            Form::UnsignedDivision => x / divisor * divisor + x.hidden(&source) % divisor,
            Form::SignedDivision => {
                // The clamp makes a wrong quotient show.
                let x = x.to(signed);
                let multiple = x / divisor * divisor;
                let largest = divisor.min(divisor.wrapping_neg() & signed.mask()) - 1;
                multiple + (x.hidden(&source) - multiple).clamp(largest.wrapping_neg(), largest)
            }
            Form::SignedRemainder => {
                let half = (x >> 1).to(signed);
                (x & 1) | (half / divisor * divisor + half.hidden(&source) % divisor) << 1
            }
            Form::ModularInverse => (x * divisor).hidden(&source) * inverse(divisor),
        });
    }
}

/// Modulo 2 to the 64, by Newton's iteration. An odd number is its own inverse in the low three bits.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(inverse))))
}
