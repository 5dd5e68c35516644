//! An operand that a kind recomputes just before its instruction.

use super::prelude::*;
use crate::log::{IdUseDescriptor, Source};
use crate::transformations::data::obey_variable_operand;

/// A scalar or vector in live code. It may be undefined, so a kind must neither branch on it nor let it reach other
/// lanes or invocations.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub site: Use,
    pub value: Id,
    pub ty: Id,
    /// What the new code goes before.
    pub point: Inst,
    pub block: Block,
}

impl Operand {
    pub fn find(module: &Module, facts: &Facts, descriptor: Option<IdUseDescriptor>) -> Result<Operand, Skip> {
        Operand::at(module, facts, module.find_use(descriptor)?)
    }

    /// [`Operand::find`], with a source for the new code to read.
    pub fn with_source(
        module: &Module,
        facts: &Facts,
        descriptor: Option<IdUseDescriptor>,
        source: &Option<Source>,
    ) -> Result<(Operand, Hidden), Skip> {
        let operand = Operand::find(module, facts, descriptor)?;
        Ok((operand, Hidden::find(module, facts, source, operand.block)?))
    }

    pub fn at(module: &Module, facts: &Facts, site: Use) -> Result<Operand, Skip> {
        let (value, ty) = module.need_value(module.used(site).0)?;
        require(module.is_scalar_or_vector(ty), "the operand is no scalar or vector to compute with")?;
        require(!facts.is_irrelevant(module, value), "the operand is irrelevant")?;
        require(module.is_replaceable(facts, site), "the operand cannot be replaced")?;
        obey_variable_operand(module, site, &mut Notes::strict())?;
        obey(!module.is_debug_info(site.user) && !module.is_unknown(site.user), Rule::Malformed)?;
        obey(!module.is_decorated(value), Rule::LostDecoration)?;
        let point = module.point_before_use(site);
        let block = module.block_of(point).ok_or(Skip::NoSuchInstruction)?;
        obey(module.is_insertable_before(point), Rule::ForbiddenPosition)?;
        need_live(module, facts, block)?;
        Ok(Operand { site, value, ty, point, block })
    }

    /// The type of its lanes.
    pub fn need_integer(&self, module: &Module) -> Result<Int, Skip> {
        module.int(module.lanes(self.ty).0).or_skip("the operand is no integer")
    }

    pub fn need_word(&self, module: &Module) -> Result<(), Skip> {
        require(module.int(self.ty).is_some_and(|int| int.width == 32), "the operand is no 32-bit integer scalar")
    }

    /// Puts what `recompute` makes of the value in its place.
    pub fn replace(self, b: &mut Builder, recompute: impl FnOnce(&mut Builder, Id) -> Id) {
        b.go_before(self.point);
        let value = recompute(b, self.value);
        b.editor.set_operand(self.site.user, self.site.index, value);
    }

    /// [`Operand::replace`] by an expression in an integer, which it gets as unsigned and may give in any width.
    pub fn rewrite(self, b: &mut Builder, expression: impl FnOnce(Term) -> Term) {
        let width = b.int(b.lanes(self.ty).0).map_or(32, |int| int.width);
        self.replace(b, |b, value| b.compute(value, |x| x.like(expression(x.to(Int::unsigned(width))))));
    }
}

impl Module {
    /// Whether `ty` is a bool, a number that the module may compute with, or a vector of those.
    pub(crate) fn is_scalar_or_vector(&self, ty: Id) -> bool {
        let (lane, count) = self.lanes(ty);
        matches!(self.shape(lane), Type::Bool | Type::Int(_) | Type::Float { .. })
            && (lane == ty || (2..=4).contains(&count))
            && self.summary(ty).is_ordinary()
    }
}
