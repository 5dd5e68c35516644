//! Recomputes an integer with the instructions on bits, which Vulkan has for 32-bit integers alone.

use super::Identity;
use crate::log::RewriteWithBitFields;
use crate::log::rewrite_with_bit_fields::Form;
use crate::transformations::building::prelude::*;

impl Construction for RewriteWithBitFields {
    type Found = Identity<Form>;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require(self.offset < 32 && self.count <= 32 - self.offset, "the field does not fit")?;
        let found = Identity::find(module, facts, (self.operand, &self.source, self.form))?;
        obey(found.width == 32, Rule::Width)?;
        Ok(found)
    }

    fn build(&self, Identity { operand, source, form, .. }: Self::Found, b: &mut Builder) {
        let (offset, count) = (b.uint(self.offset), b.uint(self.count));
        let (field, bit) = (Int::unsigned(self.count).mask() << self.offset, 1_u64 << self.offset);
        operand.rewrite(b, |x| match form {
            Form::UnsignedField | Form::SignedField => {
                let (op, int) = match form {
                    Form::SignedField => (Op::BitFieldSExtract, Int::I32),
                    _ => (Op::BitFieldUExtract, Int::U32),
                };
                let (whole, others) = (x.to(int), (x.hidden(&source) & !field).to(int));
                let part = whole.then(|b, id| b.value(op, b.type_of(id), operands![id, offset, count]));
                others.then(|b, id| b.value(Op::BitFieldInsert, b.type_of(id), operands![id, part.id, offset, count]))
            }
            Form::Reversal => {
                (x.unary(Op::BitReverse).hidden(&source) ^ bit).unary(Op::BitReverse) ^ (1_u64 << 31 >> self.offset)
            }
            Form::BitCount => x + x.unary(Op::BitCount) + (!x.hidden(&source)).unary(Op::BitCount) - 32,
            Form::LowestBit => {
                let some = x | bit;
                let other = some.hidden(&source);
                x + (x.like(1) << some.glsl(Glsl::FindILsb, &[])) - (other & (x.like(0) - other))
            }
            Form::HighestBit => x * ((x | bit).hidden(&source) >> (x | bit).glsl(Glsl::FindUMsb, &[])),
        });
    }
}
