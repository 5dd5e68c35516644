//! Combines an integer with a constant at an edge of its range, and undoes that. What lies between may wrap.

use super::{Identity, scaled};
use crate::log::RewriteWithEdgeConstant;
use crate::log::rewrite_with_edge_constant::Form;
use crate::transformations::building::prelude::*;

impl Construction for RewriteWithEdgeConstant {
    type Found = Identity<Form>;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        Identity::find(module, facts, (self.operand, &self.source, self.form))
    }

    fn build(&self, Identity { operand, source, form, width }: Self::Found, b: &mut Builder) {
        let edge = scaled(self.constant, width);
        operand.rewrite(b, |x| match form {
            Form::Sum => (x + edge).hidden(&source) - edge,
            Form::Masks => (x & edge) | (x.hidden(&source) & !edge),
            Form::Carries => (x ^ edge) + ((x.hidden(&source) & edge) << 1) - edge,
            Form::OrPlusAnd => (x | edge) + (x.hidden(&source) & edge) - edge,
            Form::Negation => !(x.like(edge) - x).hidden(&source) + edge.wrapping_add(1),
        });
    }
}
