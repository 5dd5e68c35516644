//! Takes a 32-bit integer apart into 8- or 16-bit ones, computes with those, and puts it together again.

use super::Identity;
use crate::log::RouteThroughNarrowType;
use crate::log::route_through_narrow_type::Form;
use crate::transformations::building::prelude::*;

/// Added and taken off again, so that the narrow arithmetic wraps.
const OFFSET: u64 = 0xc5c5;

impl Construction for RouteThroughNarrowType {
    type Found = Identity<Form>;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let is_narrow = matches!(self.width, 8 | 16);
        obey(is_narrow && module.can_support_scalar(Type::Int(Int::unsigned(self.width))), Rule::Width)?;
        let found = Identity::find(module, facts, (self.operand, &self.source, self.form))?;
        found.operand.need_word(module)?;
        Ok(found)
    }

    fn build(&self, Identity { operand, source, form, .. }: Self::Found, b: &mut Builder) {
        let (narrow, width) = (Int::unsigned(self.width), u64::from(self.width));
        let lane = b.int_type(narrow);
        operand.rewrite(b, |x| {
            let others = || x & !narrow.mask();
            match form {
                Form::Bitcast => {
                    let parts = x.then(|b, whole| {
                        let ty = b.lanes_type(lane, 32 / self.width);
                        b.value(Op::Bitcast, ty, operands![whole])
                    });
                    detour(parts, &source).then(|b, parts| b.value(Op::Bitcast, b.type_of(x.id), operands![parts]))
                }
                Form::ZeroExtension => others() | detour(x.to(narrow), &source),
                Form::SignExtension => {
                    let spare = 32 - width;
                    x + detour(x.to(Int::signed(self.width)), &source) - ((x << spare).to(Int::I32) >> spare)
                }
                Form::ThreeLanes => {
                    let (low, high) = (x.to(narrow).id, (x >> width).to(narrow).id);
                    let vector = x.then(|b, _| {
                        let ty = b.lanes_type(lane, 3);
                        b.value(Op::CompositeConstruct, ty, operands![high, high, low])
                    });
                    let vector = detour(vector, &source);
                    let [high, low] = [1, 2].map(|lane| vector.then(|b, vector| b.extract(vector, lane)));
                    (x & !(narrow.mask() << width | narrow.mask())) | (x.like(high) << width) | low
                }
            }
        });
    }
}

fn detour<'t>(narrow: Term<'t>, source: &Hidden) -> Term<'t> {
    (narrow + OFFSET).hidden(source) - OFFSET
}
