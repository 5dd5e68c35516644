//! Passes that swap a constant for another spelling of the same bits.

use super::substitute;
use crate::analysis::{Signedness, ignores_sign};
use crate::facts::Datum;
use crate::log::{AddConstantNull, RecordSynonymousConstants};
use crate::passes::prelude::*;
use crate::profile::Reader;

pub(crate) fn interchange_signedness_of_integer_operands(g: &mut Generator) {
    if g.options().profile.reader == Reader::Wgsl {
        return;
    }
    let takes_twin = |module: &Module, site: Use| {
        // A narrower constant is padded by its sign, so its twin would have other words.
        let is_wide = |ty| module.int(module.lanes(ty).0).is_some_and(|int| int.width >= 32);
        matches!(module.op_of(module.used(site)), Op::Constant | Op::ConstantComposite)
            && ignores_sign(module.op(site.user), site.index)
            && is_wide(module.type_of(module.used(site)))
    };
    interchange(g, takes_twin, of_other_sign);
}

pub(crate) fn interchange_zero_like_constants(g: &mut Generator) {
    let is_zero = |module: &Module, site: Use| {
        let constant = module.used(site);
        let is_zero = match module.op_of(constant) {
            Op::ConstantNull => module.summary(module.type_of(constant)).is_ordinary(),
            Op::ConstantFalse => true,
            Op::Constant => module.constant_bits(constant) == Some(0),
            _ => false,
        };
        is_zero && !module.requires_constant(site) && !module.is_constant_lane_index(site)
    };
    interchange(g, is_zero, other_zero);
}

fn interchange(g: &mut Generator, suits: impl Fn(&Module, Use) -> bool, twin_of: fn(&mut Generator, Id) -> Option<Id>) {
    let sites = g.uses(|module, site| {
        suits(module, site)
            && !g.facts().is_recorded_irrelevant(module.used(site))
            && module.is_replaceable(g.facts(), site)
    });
    for site in sites {
        let constant = g.module().used(site);
        let Some(twin) = twin_of(g, constant) else {
            continue;
        };
        if !g.facts().synonyms.are_synonymous(Datum::whole(constant), Datum::whole(twin)) {
            g.apply(RecordSynonymousConstants { constant1_id: constant.0, constant2_id: twin.0 });
        }
        substitute(g, site, twin);
    }
}

fn of_other_sign(g: &mut Generator, constant: Id) -> Option<Id> {
    let (lane, count) = g.module().lanes(g.module().type_of(constant));
    let int = g.module().int(lane)?;
    let other = Int { signedness: if int.is_signed() { Signedness::Unsigned } else { Signedness::Signed }, ..int };
    if count == 1 {
        return g.int_constant(other, g.module().constant_bits(constant)?);
    }
    let def = g.module().def(constant)?;
    let lanes = (0..count as usize).map(|index| Some(of_other_sign(g, g.module().operand(def, index))?.0));
    let lanes: Vec<u32> = lanes.collect::<Option<_>>()?;
    let lane = g.int_type(other)?;
    let ty = g.lanes_type(lane, count)?;
    g.composite_constant(ty, &lanes, Relevance::Relevant)
}

fn other_zero(g: &mut Generator, zero: Id) -> Option<Id> {
    let ty = g.module().type_of(zero);
    if g.module().op_of(zero) == Op::ConstantNull {
        return g.zero(ty, Relevance::Relevant);
    }
    let null = g.module().find_constant(g.facts(), Op::ConstantNull, ty, &[], Relevance::Relevant);
    null.or_else(|| g.define(|fresh_id| AddConstantNull { fresh_id, type_id: ty.0 }))
}
