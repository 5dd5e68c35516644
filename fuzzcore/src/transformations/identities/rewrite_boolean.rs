//! Recomputes a truth value through an integer, or with another that may differ between invocations. Back ends keep
//! truth values as masks of lanes, and convert between those and integers.

use crate::log::RewriteBoolean;
use crate::log::rewrite_boolean::Form;
use crate::transformations::building::prelude::*;

impl Construction for RewriteBoolean {
    type Found = (Operand, Hidden, Form);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        require(module.shape(operand.ty) == Type::Bool, "the operand is no bool")?;
        Ok((operand, source, known(self.form)?))
    }

    fn build(&self, (operand, source, form): Self::Found, b: &mut Builder) {
        operand.replace(b, |b, value| {
            b.compute(value, |p| {
                let integer = |bits| p.select(p.then(|b, _| b.uint(bits)), 0).hidden(&source);
                let any = || p.then(|b, _| b.number(&source)).has_bit(0);
                match form {
                    Form::ZeroOrOne => integer(1).compare(Op::INotEqual, 0),
                    Form::Mask => integer(u32::MAX).to(Int::I32).compare(Op::SLessThan, 0),
                    Form::Cases => {
                        let q = any();
                        p.binary(Op::LogicalAnd, q).binary(Op::LogicalOr, p.binary(Op::LogicalAnd, !q.hidden(&source)))
                    }
                    Form::DoubleFlip => {
                        let q = any();
                        q.hidden(&source).select(!p.binary(Op::LogicalNotEqual, q), p.binary(Op::LogicalNotEqual, q))
                    }
                }
            })
        });
    }
}
