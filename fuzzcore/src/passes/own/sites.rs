//! Chooses where isomer's own kinds go, and what they read.
//!
//! A miscompilation shows only in code that runs and whose results reach an output, so they keep to that.

use std::iter::successors;
use std::ops::RangeInclusive;

use crate::ir::{ExecutionModel, Handle};
use crate::log::source::Origin;
use crate::log::{IdUseDescriptor, InstructionDescriptor, Source};
use crate::passes::data::takes_variable;
use crate::passes::prelude::*;
use crate::profile::Feature;
use crate::transformations::Kind;
use crate::transformations::building::{Hidden, Operand, Span};

/// Much of what other entries add has no effect, so the original's instructions are preferred.
const PERCENT_IN_ADDED_CODE: u32 = 25;
/// How many blocks or whole constructs a span goes past, and how many ends are tried for it.
const MAX_HOPS: usize = 4;
const TRIES: usize = 3;

/// Whether the results of a block's code may reach an output.
pub(super) fn block_matters(g: &Generator, block: Block) -> bool {
    let (module, facts) = (g.module(), g.facts());
    let func = module.owner(block);
    !facts.is_dead(module, block)
        && !facts.is_livesafe(module, func)
        && !g.never_runs(block)
        && !module.entry_points_reaching(func).is_empty()
}

pub(super) fn matters(g: &Generator, inst: Inst) -> bool {
    let module = g.module();
    (inst.index() < g.original().instructions_ever() || g.random().chance(PERCENT_IN_ADDED_CODE))
        && !(module.op(inst) == Op::Store && g.facts().has_irrelevant_pointee(module.operand(inst, 0)))
        && module.block_of(inst).is_some_and(|block| block_matters(g, block))
}

pub(super) fn has(g: &Generator, feature: Feature) -> bool {
    g.options().profile.features.contains(feature)
}

/// Whether the target has a class of subgroup operation, in a module that can use it.
pub(super) fn has_subgroups(g: &Generator, class: Feature) -> bool {
    has(g, Feature::SubgroupBasic) && has(g, class) && is_compute(g)
}

pub(super) fn is_compute(g: &Generator) -> bool {
    g.module()
        .entry_points()
        .all(|entry_point| g.module().execution_model(entry_point) == Some(ExecutionModel::GLCompute))
}

/// How often each origin is tried first.
#[derive(Clone, Copy)]
pub(super) struct Mix {
    invocation: u32,
    constant: u32,
}

impl Mix {
    /// For a kind that is about invocations that go different ways.
    pub const DIVERGENT: Mix = Mix { invocation: 80, constant: 0 };
    /// For a kind that a constant would leave with nothing.
    pub const HIDDEN: Mix = Mix { invocation: 50, constant: 0 };
    /// For a kind that also tests how a compiler folds it.
    pub const ANY: Mix = Mix { invocation: 35, constant: 20 };
}

/// A source that `block` may read. `None` is the constant.
pub(super) fn source(g: &Generator, block: Block, mix: Mix) -> Option<Source> {
    let (random, known) = (g.random(), g.facts().uniforms.all());
    if random.chance(mix.constant) {
        return None;
    }
    let uniform = known.get(random.below(known.len())).map(|uniform| uniform.descriptor.clone());
    let of = |origin: Origin| Source { origin: origin.into(), uniform: None };
    let mut sources = [Source { uniform, ..of(Origin::Uniform) }, of(Origin::WorkgroupId), of(Origin::InvocationId)];
    if random.chance(mix.invocation) {
        sources.swap(0, 2);
    } else if random.chance(25) {
        sources.swap(0, 1);
    }
    sources.into_iter().map(Some).find(|source| Hidden::find(g.module(), g.facts(), source, block).is_ok())?
}

/// An operand, with the fields that most entries about one have.
pub(super) struct Spot {
    pub at: Operand,
    pub operand: Option<IdUseDescriptor>,
    pub source: Option<Source>,
    pub first_fresh_id: u32,
}

/// Proposes an entry for some operands whose value `suits`.
pub(super) fn for_operands<T: Kind>(
    g: &mut Generator,
    mix: Mix,
    suits: impl Fn(&Generator, Id) -> bool,
    propose: impl Fn(&Generator, Spot) -> Option<T>,
) {
    for site in g.uses(|_, site| is_worth_rewriting(g, site, &suits)) {
        let entry = Operand::at(g.module(), g.facts(), site).ok().and_then(|at| {
            let (operand, source) = (g.module().describe_use(site), source(g, at.block, mix));
            propose(g, Spot { at, operand, source, first_fresh_id: g.fresh() })
        });
        entry.and_then(|entry| g.apply(entry));
    }
}

pub(super) fn is_worth_rewriting(g: &Generator, site: Use, suits: impl Fn(&Generator, Id) -> bool) -> bool {
    let (module, value) = (g.module(), g.module().used(site));
    module.is_scalar_or_vector(module.type_of(value))
        && module.op_of(value) != Op::Function
        && suits(g, value)
        && matters(g, site.user)
        && takes_variable(g, site)
}

pub(super) fn any_value(_: &Generator, _: Id) -> bool {
    true
}

/// A compiler folds most of what is computed from a constant.
pub(super) fn computed(g: &Generator, value: Id) -> bool {
    !g.module().is_constant(value)
}

pub(super) fn computed_word(g: &Generator, value: Id) -> bool {
    matches!(g.module().shape_of(value), Type::Int(Int { width: 32, .. })) && computed(g, value)
}

/// A span, with the fields that most entries about one have.
pub(super) struct Stretch {
    pub span: Span,
    pub first: Option<InstructionDescriptor>,
    pub after: Option<InstructionDescriptor>,
    pub source: Option<Source>,
    pub first_fresh_id: u32,
}

pub(super) fn for_spans<T: Kind>(g: &mut Generator, mix: Mix, propose: impl Fn(&Generator, Stretch) -> Option<T>) {
    for first in starts(g) {
        let entry = span_from(g, first).and_then(|span| {
            let (first, after) = (g.module().describe(span.first), g.module().describe(span.after));
            propose(g, Stretch { first, after, source: source(g, span.start, mix), span, first_fresh_id: g.fresh() })
        });
        entry.and_then(|entry| g.apply(entry));
    }
}

pub(super) fn starts(g: &Generator) -> Vec<Inst> {
    g.points_where(|module, inst| {
        matters(g, inst) && module.block_of(inst).is_some_and(|block| !module.is_loop_header(block))
    })
}

/// A span that ends later in the same block, or past a few blocks and constructs.
pub(super) fn span_from(g: &Generator, first: Inst) -> Option<Span> {
    (0..TRIES).find_map(|_| Span::between(g.module(), g.facts(), first, later_point(g, first)?).ok())
}

/// A place at the same level as `first`, and after it.
pub(super) fn later_point(g: &Generator, first: Inst) -> Option<Inst> {
    let (module, start) = (g.module(), g.module().block_of(first)?);
    let next = |&block: &Block| {
        let next = module.merge_block(block).or(module.branch_target(block))?;
        (module.nesting(next) == module.nesting(start) && module.dominates(block, next)).then_some(next)
    };
    let blocks = successors(Some(start), next).take(1 + g.random().below(2 * MAX_HOPS));
    let block = blocks.filter(|&block| !module.is_loop_header(block)).last()?;
    let from = if block == start { module.next(first)? } else { module.start_of(block) };
    // A pointer cannot pass through a phi, and a statement's pointers end with its store.
    let ends_statement =
        |&inst: &Inst| inst == from || module.prev(inst).is_some_and(|prev| !module.op(prev).is_access_chain());
    let end = module.rank(module.end_of(block));
    g.random().choose(module.onward(from).take_while(|&inst| module.rank(inst) <= end).filter(ends_statement))
}

/// Reserves the iterations of a new loop around a span. A driver that runs under masks repeats its inner loops.
pub(super) fn afford_trips(g: &Generator, span: &Span, trips: u32) -> Option<()> {
    const ITERATIONS_OF_INNER_CODE: u64 = 8;
    let is_deep = span.code(g.module()).any(|inst| matches!(g.module().op(inst), Op::LoopMerge | Op::FunctionCall));
    let factor = if is_deep && trips > 1 { ITERATIONS_OF_INNER_CODE } else { 1 };
    g.afford_iterations(span.start, u64::from(trips) * factor).then_some(())
}

/// Any value of an enumeration whose values count from 0.
pub(super) fn any_form<Form: TryFrom<i32>>(g: &Generator) -> i32 {
    g.random().below((0..).take_while(|&number| Form::try_from(number).is_ok()).count()) as i32
}

pub(super) fn small(g: &Generator, range: RangeInclusive<usize>) -> u32 {
    g.random().skewed_low(range) as u32
}

/// A 32-bit constant of the sort at which code goes wrong: near zero, a power of two or an end of the range.
pub(super) fn edge_constant(g: &Generator) -> u32 {
    let random = g.random();
    let power = 1_u32 << random.one_of([random.below(32), 7, 8, 15, 16, 23, 24, 31, 31]);
    match random.below(8) {
        0 => random.word(),
        1 => random.below(66) as u32,
        2 => (random.below(17) as u32).wrapping_neg(),
        3 => power.wrapping_neg(),
        4 => power,
        5 => power + 1,
        _ => power - 1,
    }
}
