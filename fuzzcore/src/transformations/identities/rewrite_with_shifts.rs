//! Takes an integer apart with shifts and masks, and puts it together again.

use super::Identity;
use crate::log::RewriteWithShifts;
use crate::log::rewrite_with_shifts::Form;
use crate::transformations::building::prelude::*;

impl Construction for RewriteWithShifts {
    type Found = Identity<Form>;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let found = Identity::find(module, facts, (self.operand, &self.source, self.form))?;
        let least = if found.form == Form::GrayCode { found.width / 2 } else { 1 };
        require((least..found.width).contains(&self.amount), "the amount is out of range")?;
        Ok(found)
    }

    fn build(&self, Identity { operand, source, form, width }: Self::Found, b: &mut Builder) {
        let (amount, rest, signed) = (u64::from(self.amount), u64::from(width - self.amount), Int::signed(width));
        let low_bits = |count: u64| (1 << count) - 1_u64;
        operand.rewrite(b, |x| match form {
            Form::HighAndLow => (x >> amount << amount) | (x.hidden(&source) & low_bits(amount)),
            Form::Rotation => {
                let rotated = ((x << amount) | (x >> rest)).hidden(&source);
                (rotated >> amount) | (rotated << rest)
            }
            Form::Arithmetic => (x.hidden(&source) << rest >> rest) + (x.to(signed) >> amount << amount),
            Form::SignExtension => {
                // Flipping the sign bit and taking it off again extends it too.
                let (extended, sign) = ((x << amount).to(signed) >> amount, 1_u64 << (rest - 1));
                x + extended - (((x.hidden(&source) & low_bits(rest)) ^ sign) - sign)
            }
            Form::GrayCode => {
                let code = (x ^ (x >> amount)).hidden(&source);
                code ^ (code >> amount)
            }
        });
    }
}
