//! Questions about a module, answered by methods of [`Module`](crate::Module).

mod availability;
mod call_graph;
mod constants;
mod constructs;
mod control_flow;
mod decorations;
mod definedness;
mod dominators;
mod globals;
#[cfg(test)]
mod kept;
mod naga;
mod numbers;
mod pointers;
mod preamble;
mod regions;
mod rerouting;
mod substitution;
mod types;

pub(crate) use call_graph::LazyCallGraph;
pub(crate) use constants::Relevance;
pub(crate) use control_flow::{Blocks, FlowCache, Growth};
pub(crate) use definedness::is_total_in_glsl;
pub(crate) use dominators::{DominatorTree, Graph};
pub(crate) use numbers::{Relation, float_category, is_portable_float};
pub(crate) use preamble::{InstructionSet, Preamble};
pub(crate) use regions::Region;
pub(crate) use substitution::ignores_sign;
pub(crate) use types::{Int, Pointer, Signedness, Type, TypeSummary};
