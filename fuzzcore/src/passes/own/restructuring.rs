//! Passes for the kinds in `transformations/restructuring`.

use super::sites::*;
use crate::log::exit_nested_constructs::Construct;
use crate::log::*;
use crate::passes::control_flow::fresh_map;
use crate::passes::prelude::*;
use crate::transformations::Kind;
use crate::transformations::restructuring::Loop;

/// Proposes an entry for some headers of selections that end in `op`.
fn for_selections<T: Kind>(
    g: &mut Generator,
    op: Op,
    suits: fn(&Module, Block) -> bool,
    propose: fn(&Generator, Block) -> T,
) {
    let is_fit = |module: &Module, block| {
        module.op(module.terminator(block)) == op
            && module.op(module.end_of(block)) == Op::SelectionMerge
            && suits(module, block)
            && block_matters(g, block)
    };
    for header in g.blocks(is_fit) {
        g.apply(propose(g, header));
    }
}

pub(super) fn convert_conditional_to_switch(g: &mut Generator) {
    for_selections(
        g,
        Op::BranchConditional,
        |_, _| true,
        |g, header| ConvertConditionalToSwitch {
            header_id: g.module().label(header).0,
            true_literal: g.random().one_of([1, 1, edge_constant(g)]),
            false_literal: g.random().one_of([0, 2, edge_constant(g)]),
            true_is_default: g.random().coin(),
            source: source(g, header, Mix::ANY),
            first_fresh_id: g.fresh(),
        },
    );
}

pub(super) fn convert_conditional_to_fall_through(g: &mut Generator) {
    let has_one_arm =
        |module: &Module, header| module.successors(header).any(|next| Some(next) == module.merge_block(header));
    for_selections(g, Op::BranchConditional, has_one_arm, |g, header| ConvertConditionalToFallThrough {
        header_id: g.module().label(header).0,
        arm_is_default: g.random().coin(),
        source: source(g, header, Mix::ANY),
        first_fresh_id: g.fresh(),
    });
}

pub(super) fn convert_switch_to_conditionals(g: &mut Generator) {
    let has_cases = |module: &Module, header| module.successors(header).nth(1).is_some();
    for_selections(g, Op::Switch, has_cases, |g, header| ConvertSwitchToConditionals {
        header_id: g.module().label(header).0,
        first_fresh_id: g.fresh(),
    });
}

pub(super) fn route_through_switch(g: &mut Generator) {
    for_operands(g, Mix::DIVERGENT, any_value, |g, Spot { operand, source, first_fresh_id, .. }| {
        let cases = small(g, 2..=6);
        let (default_case, first_literal) =
            (g.random().below(cases as usize) as u32, g.random().one_of([0, edge_constant(g)]));
        Some(RouteThroughSwitch { operand, cases, default_case, first_literal, source, first_fresh_id })
    });
}

pub(super) fn wrap_region_in_switch(g: &mut Generator) {
    for_spans(g, Mix::ANY, |g, Stretch { first, after, source, first_fresh_id, .. }| {
        let (literal, region_is_default) = (g.random().one_of([0, edge_constant(g)]), g.random().coin());
        Some(WrapRegionInSwitch { first, after, literal, region_is_default, source, first_fresh_id })
    });
}

pub(super) fn wrap_region_in_loop(g: &mut Generator) {
    for_spans(g, Mix::ANY, |g, Stretch { span, first, after, source, first_fresh_id }| {
        afford_trips(g, &span, 1).map(|()| WrapRegionInLoop { first, after, source, first_fresh_id })
    });
}

pub(super) fn exit_nested_constructs(g: &mut Generator) {
    for_spans(g, Mix::ANY, |g, Stretch { span, first, after, source, first_fresh_id }| {
        let construct = (0..small(g, 1..=3)).map(|_| any_form::<Construct>(g)).collect();
        afford_trips(g, &span, 1).map(|()| ExitNestedConstructs { first, after, construct, source, first_fresh_id })
    });
}

pub(super) fn convert_region_to_state_machine(g: &mut Generator) {
    for first in starts(g) {
        let (module, mut points) = (g.module(), vec![first]);
        let mut spans = Vec::new();
        for _ in 0..small(g, 2..=4) {
            let Some(span) = span_from(g, points[spans.len()]).filter(|span| span.escaping(module).is_ok()) else {
                break;
            };
            points.push(span.after);
            spans.push(span);
        }
        // Each case may run in two trips, since some invocations start late.
        if spans.len() > 1 && spans.iter().all(|span| afford_trips(g, span, 2).is_some()) {
            let point = points.into_iter().filter_map(|point| module.describe(point)).collect();
            let source = source(g, spans[0].start, Mix::HIDDEN);
            g.apply(ConvertRegionToStateMachine { point, source, first_fresh_id: g.fresh() });
        }
    }
}

fn loop_headers(g: &Generator) -> Vec<Block> {
    g.blocks(|module, block| module.is_loop_header(block) && block_matters(g, block))
}

pub(super) fn rotate_loop(g: &mut Generator) {
    for header in loop_headers(g) {
        g.apply(RotateLoop { header_id: g.module().label(header).0, first_fresh_id: g.fresh() });
    }
}

/// Proposes an entry for the first loop that is small enough to copy, given its header and ids for the copy.
fn for_copied_loop<T: Kind>(g: &mut Generator, propose: fn(&Generator, Block, Vec<UInt32Pair>) -> T) {
    loop_headers(g).into_iter().find_map(|header| {
        let module = g.module();
        let original = Loop::find(module, g.facts(), module.label(header).0).ok()?;

        let is_affordable = g.has_own_room_for(module.size_of_blocks(original.blocks.iter().copied()))
            && original
                .code(module)
                .filter_map(|inst| module.callee(inst))
                .all(|callee| g.afford_dead_call(header, callee));
        let entry = is_affordable.then(|| propose(g, header, fresh_map(g, original.ids(module))))?;
        g.apply(entry)
    });
}

pub(super) fn peel_loop(g: &mut Generator) {
    for_copied_loop(g, |g, header, copy_id| PeelLoop {
        header_id: g.module().label(header).0,
        copy_id,
        first_fresh_id: g.fresh(),
    });
}

pub(super) fn split_loop(g: &mut Generator) {
    for_copied_loop(g, |g, header, copy_id| SplitLoop {
        header_id: g.module().label(header).0,
        most_trips: small(g, 2..=8),
        source: source(g, header, Mix::DIVERGENT),
        copy_id,
        first_fresh_id: g.fresh(),
    });
}

pub(super) fn unroll_loop(g: &mut Generator) {
    for_copied_loop(g, |g, header, copy_id| UnrollLoop {
        header_id: g.module().label(header).0,
        copy_id,
        first_fresh_id: g.fresh(),
    });
}
