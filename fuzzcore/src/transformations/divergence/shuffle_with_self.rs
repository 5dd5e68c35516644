//! Shuffles an operand within the subgroup, so that each invocation gets its own value back.

use super::{obey_subgroup_type, subgroup_operand};
use crate::log::ShuffleWithSelf;
use crate::log::shuffle_with_self::Form;
use crate::transformations::building::prelude::*;

impl Construction for ShuffleWithSelf {
    type Found = (Operand, Hidden, Form);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (operand, source) = subgroup_operand(module, facts, self.operand, &self.source)?;
        obey_subgroup_type(module, operand.ty)?;
        need_built_in(module, operand.block, BuiltIn::SubgroupLocalInvocationId)?;
        Ok((operand, source, known(self.form)?))
    }

    fn build(&self, (operand, source, form): Self::Found, b: &mut Builder) {
        let (capability, op) = match form {
            Form::Index => (Capability::GroupNonUniformShuffle, Op::GroupNonUniformShuffle),
            Form::Xor => (Capability::GroupNonUniformShuffle, Op::GroupNonUniformShuffleXor),
            Form::Up => (Capability::GroupNonUniformShuffleRelative, Op::GroupNonUniformShuffleUp),
            Form::Down => (Capability::GroupNonUniformShuffleRelative, Op::GroupNonUniformShuffleDown),
        };
        operand.replace(b, |b, value| {
            let place = if form == Form::Index { b.built_in(BuiltIn::SubgroupLocalInvocationId) } else { b.uint(0) };
            let place = b.hide(place, &source);
            b.across_subgroup(capability, op, operand.ty, operands![value, place])
        });
    }
}
