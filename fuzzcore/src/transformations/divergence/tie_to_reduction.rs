//! Ties an operand to the fact that a reduction or an inclusive scan of the subgroup covers the invocation's own term.

use super::subgroup_operand;
use crate::ir::spirv::GroupOperation;
use crate::log::TieToReduction;
use crate::log::tie_to_reduction::Form;
use crate::transformations::building::prelude::*;

impl Construction for TieToReduction {
    type Found = (Operand, Hidden, Form);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (operand, source) = subgroup_operand(module, facts, self.operand, &self.source)?;
        Ok((operand, source, known(self.form)?))
    }

    fn build(&self, (operand, source, form): Self::Found, b: &mut Builder) {
        let operation = if self.is_scan { GroupOperation::InclusiveScan } else { GroupOperation::Reduce };
        operand.replace(b, |b, value| {
            let number = b.number(&source);
            let zero = b.compute(number, |number| {
                // Neighbours get terms in no order, and small enough that their sum cannot wrap.
                let own = (number * 0x9e37_79b1) >> 16;
                let all = |op| {
                    own.then(|b, own| {
                        let words = operands![operation as u32, own];
                        b.across_subgroup(Capability::GroupNonUniformArithmetic, op, b.type_of(own), words)
                    })
                };
                match form {
                    Form::Or => own & !all(Op::GroupNonUniformBitwiseOr),
                    Form::And => all(Op::GroupNonUniformBitwiseAnd) & !own,
                    Form::Minimum => all(Op::GroupNonUniformUMin).max(own) - own,
                    Form::Maximum => all(Op::GroupNonUniformUMax).min(own) - own,
                    Form::Sum => all(Op::GroupNonUniformIAdd).min(own) - own,
                }
            });
            b.tie(value, zero)
        });
    }
}
