//! Disguises a value that every invocation has, and then takes it from the first invocation of the subgroup.

use super::{obey_subgroup_type, subgroup_operand};
use crate::log::BroadcastUniformValue;
use crate::transformations::building::prelude::*;

impl Construction for BroadcastUniformValue {
    type Found = (Operand, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (operand, source) = subgroup_operand(module, facts, self.operand, &self.source)?;
        require(module.is_uniform(facts, operand.value), "the value may differ between invocations")?;
        obey_subgroup_type(module, operand.ty)?;
        Ok((operand, source))
    }

    fn build(&self, (operand, source): Self::Found, b: &mut Builder) {
        operand.replace(b, |b, value| {
            let disguised = b.hide(value, &source);
            b.broadcast_first(disguised)
        });
    }
}

impl Module {
    /// Whether a value is a constant, or is loaded from a fixed place among the uniforms or the push constants.
    pub(crate) fn is_uniform(&self, facts: &Facts, value: Id) -> bool {
        let is_fixed = |id| self.is_known_constant(id) && !facts.is_recorded_irrelevant(id);
        let is_fixed_place = |chain| {
            let variable = self.operand(chain, 0);
            matches!(self.global_class(variable), Some(StorageClass::Uniform | StorageClass::PushConstant))
                && self.is_never_written(variable)
                && self.id_operands(chain).skip(1).all(|(_, index)| is_fixed(index))
                && self.has_indices_in_bounds(facts, chain)
        };
        let chain = self.def_as(value, Op::Load).and_then(|load| self.def_as(self.operand(load, 0), Op::AccessChain));
        // The irrelevant lanes of a composite may come to differ.
        let is_fixed_throughout = |def| self.id_operands(def).all(|(_, lane)| is_fixed(lane));
        (is_fixed(value) && self.def(value).is_some_and(is_fixed_throughout)) || chain.is_some_and(is_fixed_place)
    }
}
