//! Passes that make a synonym of a value with one instruction.

use std::iter::successors;

use super::{Target, build_synonyms};
use crate::log::{AddOpphiSynonym, AddSynonym, InstructionDescriptor, SynonymType, UInt32Pair};
use crate::passes::prelude::*;

/// How far up the dominator tree to look for a block where paths meet.
const MAX_CLIMB: usize = 6;

pub(crate) fn add_synonyms(g: &mut Generator) {
    let is_exact = |module: &Module, ty| {
        matches!(module.lane_shape(ty), Type::Int(_) | Type::Bool) && module.summary(ty).is_ordinary()
    };
    build_synonyms(g, is_exact, combine_with_identity);
}

pub(crate) fn copy_objects(g: &mut Generator) {
    let is_copyable = |module: &Module, ty| !module.summary(ty).has_opaque();
    build_synonyms(g, is_copyable, |g, target| add_synonym(g, target.value, SynonymType::CopyObject, target.before));
}

pub(crate) fn add_phi_synonyms(g: &mut Generator) {
    build_synonyms(g, |module, ty| module.is_selectable(ty), add_phi);
}

fn add_synonym(
    g: &mut Generator,
    source: Id,
    form: SynonymType,
    insert_before: Option<InstructionDescriptor>,
) -> Option<Id> {
    g.define(|synonym_fresh_id| AddSynonym {
        result_id: source.0,
        synonym_type: form.into(),
        synonym_fresh_id,
        insert_before,
    })
}

fn combine_with_identity(g: &mut Generator, target: Target) -> Option<Id> {
    use SynonymType::{AddZero, BitwiseOr, BitwiseXor, LogicalAnd, LogicalOr, MulOne, SubZero};
    let (lane, _) = g.module().lanes(target.ty);
    let form = match g.module().int(lane) {
        None => g.random().one_of([LogicalOr, LogicalAnd]),
        // A log can only find a one of a single word.
        Some(Int { width: 64, .. }) => g.random().one_of([AddZero, SubZero, BitwiseOr, BitwiseXor]),
        Some(_) => g.random().one_of([AddZero, SubZero, BitwiseOr, BitwiseXor, MulOne]),
    };
    let identity = match form {
        MulOne => g.scalar_constant(lane, 1, Relevance::Relevant),
        LogicalAnd => g.bool_constant(true, Relevance::Relevant),
        _ => g.zero(lane, Relevance::Relevant),
    }?;
    g.splat(target.ty, identity)?;
    add_synonym(g, target.value, form, target.before)
}

fn add_phi(g: &mut Generator, target: Target) -> Option<Id> {
    let module = g.module();
    let home = module.block_of(module.def(target.value)?);
    let dominators = successors(module.block_of(target.point), |&block| module.immediate_dominator(block));
    let mut candidates = dominators.take_while(|&block| Some(block) != home).take(MAX_CLIMB);
    let nearest = candidates.clone().next()?;
    let block = candidates.find(|&block| module.predecessors(block).len() > 1).unwrap_or(nearest);
    let (block_id, predecessors) = (module.label(block).0, module.distinct_predecessors(block));
    let has_value = |&source: &Block| module.is_available_before(target.value, module.terminator(source));
    if predecessors.is_empty() || !predecessors.iter().all(has_value) || g.facts().is_dead(module, block) {
        return None;
    }
    let pair = |source| UInt32Pair { first: g.module().label(source).0, second: value_leaving(g, target, source).0 };
    let pred_to_id = predecessors.into_iter().map(pair).collect();
    g.define(|fresh_id| AddOpphiSynonym { block_id, pred_to_id, fresh_id })
}

/// A synonym for the edge from `source`. A phi of one id alone is too easy to see through, so it may be a new one.
fn value_leaving(g: &mut Generator, target: Target, source: Block) -> Id {
    let module = g.module();
    let end = module.end_of(source);
    let others = g.facts().synonyms.wholes_like(target.value).skip(1);
    let known =
        g.random().choose(others.filter(|&id| module.type_of(id) == target.ty && module.is_available_before(id, end)));
    let copy = || {
        g.random().coin().then(|| add_synonym(g, target.value, SynonymType::CopyObject, g.module().describe(end)))?
    };
    known.or_else(copy).unwrap_or(target.value)
}
