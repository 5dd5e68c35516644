//! Keeps earlier values live until an operand, out of any loop that they are from. A select could put a mix of them in
//! its place, and never does. Values that shrinking has removed are left out.

use crate::log::ExtendLiveRanges;
use crate::transformations::building::prelude::*;

const MAX_VALUES: usize = 64;

impl Construction for ExtendLiveRanges {
    type Found = (Operand, Hidden, Vec<Id>);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require(self.value_id.len() <= MAX_VALUES, "there are too many values")?;
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        operand.need_word(module)?;
        let is_usable = |&id: &Id| module.is_word(id) && module.need_available(id.0, operand.point).is_ok();
        let values: Vec<Id> = self.value_id.iter().copied().map(Id).filter(is_usable).collect();
        require(!values.is_empty(), "no value is a 32-bit number that is available there")?;
        Ok((operand, source, values))
    }

    fn build(&self, (operand, source, values): Self::Found, b: &mut Builder) {
        operand.replace(b, |b, value| {
            let holds = b.always(true, &source);
            let mix = values.into_iter().enumerate().fold(value, |mix, (index, mut other)| {
                if b.type_of(other) != operand.ty {
                    other = b.value(Op::Bitcast, operand.ty, operands![other]);
                }
                b.binary([Op::BitwiseXor, Op::IAdd][index % 2], mix, other)
            });
            b.select(holds, value, mix)
        });
    }
}

impl Module {
    /// Whether a value is a 32-bit integer or float.
    pub(crate) fn is_word(&self, value: Id) -> bool {
        matches!(self.shape_of(value), Type::Int(Int { width: 32, .. }) | Type::Float { width: 32 })
    }
}
