//! Passes for the kinds in `transformations/control_flow`.

mod blocks;
mod dead_edges;
mod hints;
mod loops;
mod propagation;
mod regions;
mod selections;

pub(super) use blocks::*;
pub(super) use dead_edges::*;
pub(super) use hints::*;
pub(super) use loops::*;
pub(super) use propagation::*;
pub(super) use regions::*;
pub(super) use selections::*;

use crate::log::UInt32Pair;
use crate::passes::prelude::*;

/// Pairs each key with a fresh id.
pub(super) fn fresh_map(g: &Generator, keys: impl IntoIterator<Item = Id>) -> Vec<UInt32Pair> {
    keys.into_iter().map(|key| UInt32Pair { first: key.0, second: g.fresh() }).collect()
}

/// A defined value for a place where any will do: one that is at hand before `point`, or an irrelevant zero.
fn filler(g: &mut Generator, ty: Id, point: Inst) -> Option<Id> {
    let module = g.module();
    let prefers_zero = module.summary(ty).is_ordinary() && g.random().coin();
    let drawn = if prefers_zero { None } else { g.draw(Want::Type(ty), point, |id| module.is_defined(g.facts(), id)) };
    drawn.or_else(|| g.zero(ty, Relevance::Irrelevant))
}
