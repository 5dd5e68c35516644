//! Passes a 32-bit integer through 64-bit arithmetic, which many back ends lower to pairs of words.

use super::Identity;
use crate::log::RouteThroughWideType;
use crate::log::route_through_wide_type::Form;
use crate::transformations::building::prelude::*;

impl Construction for RouteThroughWideType {
    type Found = Identity<Form>;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require((1..=32).contains(&self.amount), "the amount is out of range")?;
        obey(module.can_support_scalar(Type::Int(Int::unsigned(64))), Rule::Width)?;
        let found = Identity::find(module, facts, (self.operand, &self.source, self.form))?;
        found.operand.need_word(module)?;
        Ok(found)
    }

    fn build(&self, Identity { operand, source, form, .. }: Self::Found, b: &mut Builder) {
        let (amount, wide) = (u64::from(self.amount), Int::unsigned(64));
        let ones = Int::unsigned(self.amount).mask();
        operand.rewrite(b, |x| match form {
            Form::Shifts => (x.to(wide) << amount).hidden(&source) >> amount,
            Form::SignedShifts => (x.to(Int::I32).to(Int::signed(64)) << amount).hidden(&source) >> amount,
            Form::Product => (x.to(wide) * ones).hidden(&source) / ones,
            // The sum carries into the high word, unless the value is small.
            Form::Carry => {
                let (low, offset) = (x.to(wide) << amount, u64::from(u32::MAX));
                ((low + offset).hidden(&source) - offset) >> amount
            }
            Form::Halves => {
                let pair = x.then(|b, x| b.spread(x, 2));
                let whole = pair.then(|b, pair| {
                    let ty = b.int_type(wide);
                    b.value(Op::Bitcast, ty, operands![pair])
                });
                let rotated = (whole.hidden(&source) >> amount).to(Int::U32);
                if amount == 32 { rotated } else { (rotated << amount) | (rotated >> (32 - amount)) }
            }
        });
    }
}
