//! Makes synonyms from operations that undo each other, such as `(x + k) - k`.

use crate::analysis::is_portable_float;
use crate::log::{EquationInstruction, InstructionDescriptor};
use crate::passes::data::{Target, build_synonyms};
use crate::passes::prelude::*;

/// Small enough for every float type to hold.
const CONVERTIBLE: u64 = 256;

pub(crate) fn add_equation_instructions(g: &mut Generator) {
    let is_scalar_or_vector = |module: &Module, ty| {
        matches!(module.lane_shape(ty), Type::Int(_) | Type::Bool | Type::Float { .. })
            && module.summary(ty).is_ordinary()
    };
    build_synonyms(g, is_scalar_or_vector, |g, target| match g.module().lane_shape(target.ty) {
        Type::Bool => twice(g, Op::LogicalNot, target),
        Type::Float { width } => {
            g.module().constant_bits(target.value).filter(|&bits| is_portable_float(bits, width))?;
            g.int_type(Int { width, ..Int::I32 })?;
            twice(g, Op::Bitcast, target)
        }
        _ => {
            convert_if_small(g, target);
            if g.random().chance(20) { twice(g, Op::SNegate, target) } else { add_and_cancel(g, target) }
        }
    });
}

pub(crate) fn equation(
    g: &mut Generator,
    op: Op,
    operands: &[Id],
    before: Option<InstructionDescriptor>,
) -> Option<Id> {
    let in_operand_id = operands.iter().map(|id| id.0).collect();
    g.define(|fresh_id| EquationInstruction {
        fresh_id,
        opcode: op as u32,
        in_operand_id,
        instruction_to_insert_before: before,
    })
}

fn twice(g: &mut Generator, op: Op, target: Target) -> Option<Id> {
    let once = equation(g, op, &[target.value], target.before)?;
    equation(g, op, &[once], target.before)
}

/// A conversion is no synonym of its operand, but it is a value that other passes can draw.
fn convert_if_small(g: &mut Generator, target: Target) {
    if g.module().constant_bits(target.value).is_some_and(|bits| bits <= CONVERTIBLE) && g.random().chance(20) {
        equation(g, g.random().one_of([Op::ConvertSToF, Op::ConvertUToF]), &[target.value], target.before);
    }
}

fn add_and_cancel(g: &mut Generator, target: Target) -> Option<Id> {
    let (x, k) = (target.value, term(g, target)?);
    let (first, last) = (target.before, g.module().describe(g.module().point_before_use(target.site)));
    let form = g.random().below(5);
    let partial = match form {
        0 => equation(g, Op::IAdd, &[x, k], first),
        1 => equation(g, Op::IAdd, &[k, x], first),
        2 => equation(g, Op::ISub, &[x, k], first),
        _ => equation(g, Op::ISub, &[k, x], first),
    }?;
    match form {
        0 | 1 => equation(g, Op::ISub, &[partial, k], last),
        2 => equation(g, Op::IAdd, &[partial, k], last),
        3 => equation(g, Op::ISub, &[k, partial], last),
        _ => {
            let negated = equation(g, Op::ISub, &[partial, k], last)?;
            equation(g, Op::SNegate, &[negated], last)
        }
    }
}

/// A value that can be added and taken away again: one of the program's, or a constant at which sums tend to wrap.
fn term(g: &mut Generator, target: Target) -> Option<Id> {
    let (module, facts) = (g.module(), g.facts());
    let is_usable = |id| !facts.is_irrelevant(module, id) && module.is_defined(facts, id);
    let drawn = if g.random().chance(70) { g.draw(Want::Type(target.ty), target.point, is_usable) } else { None };
    drawn.or_else(|| {
        let (lane, _) = g.module().lanes(target.ty);
        let sign_bit = 1_u64.checked_shl(g.module().int(lane)?.width.checked_sub(1)?)?;
        let bits = g.random().one_of([1, u64::MAX, sign_bit, sign_bit - 1]);
        let scalar = g.scalar_constant(lane, bits, Relevance::Relevant)?;
        g.splat(target.ty, scalar)
    })
}
