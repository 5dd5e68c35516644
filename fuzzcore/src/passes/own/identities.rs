//! Passes for the kinds in `transformations/identities`.

use super::sites::*;
use crate::log::*;
use crate::passes::prelude::*;
use crate::profile::Feature;

fn computed_integer(g: &Generator, value: Id) -> bool {
    matches!(g.module().lane_shape(g.module().type_of(value)), Type::Int(_)) && computed(g, value)
}

fn width_of(g: &Generator, ty: Id) -> usize {
    g.module().int(g.module().lanes(ty).0).map_or(32, |int| int.width as usize)
}

/// A number of bits from `least` to `most`. Whole bytes have rules of their own.
fn bits(g: &Generator, least: usize, most: usize) -> u32 {
    let any = g.random().within(least..=most);
    g.random().one_of([any, any, any.next_multiple_of(8), least, most]).min(most) as u32
}

/// One of the widths whose feature the target has.
fn supported(g: &Generator, widths: [(Feature, u32); 2]) -> Option<u32> {
    g.random().choose(widths.into_iter().filter(|&(feature, _)| has(g, feature))).map(|(_, width)| width)
}

pub(super) fn rewrite_with_division(g: &mut Generator) {
    use rewrite_with_division::Form;
    for_operands(g, Mix::ANY, computed_integer, |g, Spot { operand, source, first_fresh_id, .. }| {
        let form = any_form::<Form>(g);
        let divisor = g.random().one_of([edge_constant(g), g.random().one_of([3, 5, 6, 7, 10, 14, 19, 60, 100, 641])]);
        let divisor = divisor | u32::from(form == Form::ModularInverse as i32);
        Some(RewriteWithDivision { operand, form, divisor, source, first_fresh_id })
    });
}

pub(super) fn rewrite_with_shifts(g: &mut Generator) {
    use rewrite_with_shifts::Form;
    for_operands(g, Mix::ANY, computed_integer, |g, Spot { at, operand, source, first_fresh_id }| {
        let (form, width) = (any_form::<Form>(g), width_of(g, at.ty));
        let amount = bits(g, if form == Form::GrayCode as i32 { width / 2 } else { 1 }, width - 1);
        Some(RewriteWithShifts { operand, form, amount, source, first_fresh_id })
    });
}

pub(super) fn rewrite_with_bit_fields(g: &mut Generator) {
    for_operands(g, Mix::ANY, computed_integer, |g, Spot { operand, source, first_fresh_id, .. }| {
        let (form, offset) = (any_form::<rewrite_with_bit_fields::Form>(g), bits(g, 0, 31));
        Some(RewriteWithBitFields {
            operand,
            form,
            offset,
            count: bits(g, 0, 32 - offset as usize),
            source,
            first_fresh_id,
        })
    });
}

pub(super) fn rewrite_with_min_max(g: &mut Generator) {
    for_operands(g, Mix::ANY, computed_integer, |g, Spot { operand, source, first_fresh_id, .. }| {
        let (form, bound) = (any_form::<rewrite_with_min_max::Form>(g), edge_constant(g));
        Some(RewriteWithMinMax { operand, form, bound, is_signed: g.random().coin(), source, first_fresh_id })
    });
}

pub(super) fn rewrite_with_packing(g: &mut Generator) {
    for_operands(g, Mix::ANY, computed_word, |g, Spot { operand, source, first_fresh_id, .. }| {
        Some(RewriteWithPacking { operand, form: any_form::<rewrite_with_packing::Form>(g), source, first_fresh_id })
    });
}

pub(super) fn rewrite_with_edge_constant(g: &mut Generator) {
    for_operands(g, Mix::ANY, computed_integer, |g, Spot { operand, source, first_fresh_id, .. }| {
        let form = any_form::<rewrite_with_edge_constant::Form>(g);
        Some(RewriteWithEdgeConstant { operand, form, constant: edge_constant(g), source, first_fresh_id })
    });
}

pub(super) fn rewrite_comparison(g: &mut Generator) {
    let orders =
        |module: &Module, inst| module.op(inst).is_between(Op::UGreaterThan, Op::SLessThanEqual) && matters(g, inst);
    for inst in g.instructions(orders) {
        let (result_id, form) = (g.module().result(inst).0, any_form::<rewrite_comparison::Form>(g));
        let source = g.module().block_of(inst).and_then(|block| source(g, block, Mix::ANY));
        g.apply(RewriteComparison { result_id, form, source, first_fresh_id: g.fresh() });
    }
}

pub(super) fn rewrite_boolean(g: &mut Generator) {
    let is_bool = |g: &Generator, value| g.module().shape_of(value) == Type::Bool && computed(g, value);
    for_operands(g, Mix::HIDDEN, is_bool, |g, Spot { operand, source, first_fresh_id, .. }| {
        Some(RewriteBoolean { operand, form: any_form::<rewrite_boolean::Form>(g), source, first_fresh_id })
    });
}

pub(super) fn route_through_narrow_type(g: &mut Generator) {
    if let Some(width) = supported(g, [(Feature::Int8, 8), (Feature::Int16, 16)]) {
        for_operands(g, Mix::HIDDEN, computed_word, |g, Spot { operand, source, first_fresh_id, .. }| {
            let form = any_form::<route_through_narrow_type::Form>(g);
            Some(RouteThroughNarrowType { operand, form, width, source, first_fresh_id })
        });
    }
}

pub(super) fn route_through_wide_type(g: &mut Generator) {
    if has(g, Feature::Int64) {
        for_operands(g, Mix::ANY, computed_word, |g, Spot { operand, source, first_fresh_id, .. }| {
            let form = any_form::<route_through_wide_type::Form>(g);
            Some(RouteThroughWideType { operand, form, amount: bits(g, 1, 32), source, first_fresh_id })
        });
    }
}

pub(super) fn route_through_float(g: &mut Generator) {
    let other = supported(g, [(Feature::Float16, 16), (Feature::Float64, 64)]);
    let width = other.filter(|_| g.random().chance(70)).unwrap_or(32);
    for_operands(g, Mix::ANY, computed_word, |g, Spot { operand, source, first_fresh_id, .. }| {
        Some(RouteThroughFloat { operand, width, is_signed: g.random().coin(), source, first_fresh_id })
    });
}

pub(super) fn route_through_vector(g: &mut Generator) {
    let is_scalar = |g: &Generator, value| g.module().lanes(g.module().type_of(value)).1 == 1 && computed(g, value);
    for_operands(g, Mix::HIDDEN, is_scalar, |g, Spot { operand, source, first_fresh_id, .. }| {
        Some(RouteThroughVector { operand, lanes: g.random().one_of([2, 3, 3, 4]), source, first_fresh_id })
    });
}
