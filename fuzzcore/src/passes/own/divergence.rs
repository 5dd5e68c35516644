//! Passes for the kinds in `transformations/divergence`.

use super::sites::*;
use crate::log::*;
use crate::passes::data::guards;
use crate::passes::prelude::*;
use crate::profile::Feature;

/// Where there are uniforms, a later pass hides the other guards behind those.
const PERCENT_OF_GUARDS_BESIDE_UNIFORMS: u32 = 30;

pub(super) fn disguise_value(g: &mut Generator) {
    let is_plain = |g: &Generator, value| g.module().is_uniform(g.facts(), value) || g.random().chance(15);
    for_operands(g, Mix::DIVERGENT, is_plain, |_, Spot { operand, source, first_fresh_id, .. }| {
        Some(DisguiseValue { operand, source, first_fresh_id })
    });
}

/// Makes the constant guards of dead code look divergent.
pub(super) fn disguise_guards(g: &mut Generator) {
    let percent = if g.facts().uniforms.all().is_empty() { 100 } else { PERCENT_OF_GUARDS_BESIDE_UNIFORMS };
    for site in guards(g, || g.random().chance(percent)) {
        let source = g.module().block_of_use(site).and_then(|block| source(g, block, Mix::DIVERGENT));
        g.apply(DisguiseValue { operand: g.module().describe_use(site), source, first_fresh_id: g.fresh() });
    }
}

pub(super) fn guard_region(g: &mut Generator) {
    for_spans(g, Mix::DIVERGENT, |_, Stretch { first, after, source, first_fresh_id, .. }| {
        Some(GuardRegion { first, after, source, first_fresh_id })
    });
}

pub(super) fn stagger_region(g: &mut Generator) {
    for_spans(g, Mix::DIVERGENT, |g, Stretch { span, first, after, source, first_fresh_id }| {
        let most_trips = small(g, 2..=4);
        afford_trips(g, &span, most_trips).map(|()| StaggerRegion { first, after, most_trips, source, first_fresh_id })
    });
}

pub(super) fn wrap_region_in_waterfall(g: &mut Generator) {
    if has_subgroups(g, Feature::SubgroupBallot) {
        for_spans(g, Mix::ANY, |g, Stretch { span, first, after, first_fresh_id, .. }| {
            let keys = small(g, 2..=4);
            afford_trips(g, &span, keys).map(|()| WrapRegionInWaterfall { first, after, keys, first_fresh_id })
        });
    }
}

pub(super) fn route_through_branches(g: &mut Generator) {
    for_operands(g, Mix::DIVERGENT, any_value, |g, Spot { operand, source, first_fresh_id, .. }| {
        Some(RouteThroughBranches { operand, bit: small(g, 0..=5), source, first_fresh_id })
    });
}

pub(super) fn route_through_loop(g: &mut Generator) {
    for_operands(g, Mix::DIVERGENT, any_value, |g, Spot { at, operand, source, first_fresh_id }| {
        let most_trips = [small(g, 2..=6), 2].into_iter().find(|&trips| g.afford_iterations(at.block, trips.into()))?;
        Some(RouteThroughLoop {
            operand,
            form: any_form::<route_through_loop::Form>(g),
            most_trips,
            source,
            first_fresh_id,
        })
    });
}

pub(super) fn broadcast_uniform_value(g: &mut Generator) {
    if has_subgroups(g, Feature::SubgroupBallot) {
        let is_uniform = |g: &Generator, value| g.module().is_uniform(g.facts(), value);
        for_operands(g, Mix::DIVERGENT, is_uniform, |_, Spot { operand, source, first_fresh_id, .. }| {
            Some(BroadcastUniformValue { operand, source, first_fresh_id })
        });
    }
}

pub(super) fn shuffle_with_self(g: &mut Generator) {
    use shuffle_with_self::Form;
    let (class, forms) = g.random().one_of([
        (Feature::SubgroupShuffle, [Form::Index, Form::Xor]),
        (Feature::SubgroupShuffleRelative, [Form::Up, Form::Down]),
    ]);
    if has_subgroups(g, class) {
        for_operands(g, Mix::ANY, computed, |g, Spot { operand, source, first_fresh_id, .. }| {
            Some(ShuffleWithSelf { operand, form: g.random().one_of(forms).into(), source, first_fresh_id })
        });
    }
}

pub(super) fn tie_to_vote(g: &mut Generator) {
    if has_subgroups(g, Feature::SubgroupVote) && has(g, Feature::SubgroupBallot) {
        for_operands(g, Mix::DIVERGENT, any_value, |g, Spot { operand, source, first_fresh_id, .. }| {
            Some(TieToVote {
                operand,
                form: any_form::<tie_to_vote::Form>(g),
                bit: small(g, 0..=6),
                source,
                first_fresh_id,
            })
        });
    }
}

pub(super) fn tie_to_reduction(g: &mut Generator) {
    if has_subgroups(g, Feature::SubgroupArithmetic) {
        for_operands(g, Mix::DIVERGENT, any_value, |g, Spot { operand, source, first_fresh_id, .. }| {
            let (form, is_scan) = (any_form::<tie_to_reduction::Form>(g), g.random().coin());
            Some(TieToReduction { operand, form, is_scan, source, first_fresh_id })
        });
    }
}
