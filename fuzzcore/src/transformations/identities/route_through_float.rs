//! Converts to a float as many low bits of an integer as it holds exactly, and converts them back.

use crate::log::RouteThroughFloat;
use crate::transformations::building::prelude::*;

impl Construction for RouteThroughFloat {
    type Found = (Operand, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        obey(module.can_support_scalar(Type::Float { width: self.width }), Rule::Width)?;
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        operand.need_word(module)?;
        Ok((operand, source))
    }

    fn build(&self, (operand, source): Self::Found, b: &mut Builder) {
        let spare: u64 = match self.width {
            16 => 32 - 11,
            32 => 32 - 24,
            _ => 0,
        };
        let (int, to_float, from_float) = match self.is_signed {
            true => (Int::I32, Op::ConvertSToF, Op::ConvertFToS),
            false => (Int::U32, Op::ConvertUToF, Op::ConvertFToU),
        };
        let float = b.float_type(self.width);
        operand.rewrite(b, |x| {
            let x = x.to(int);
            let low = if spare == 0 { x } else { x << spare >> spare };
            let converted = low.then(|b, low| b.value(to_float, float, operands![low])).hidden(&source);
            let back = converted.then(|b, float| b.value(from_float, b.type_of(x.id), operands![float]));
            if spare == 0 { back } else { x - low + back }
        });
    }
}
