//! The random strategies that propose transformations.

mod arithmetic;
mod control_flow;
mod data;
mod declarations;
mod functions;
mod memory;
mod own;
mod own_schedule;
mod schedule;
mod table;

use std::ops::RangeInclusive;

pub(crate) use schedule::Schedule;
pub use schedule::Strategy;

use crate::generator::Generator;

/// What every pass needs.
pub(crate) mod prelude {
    pub(crate) use crate::analysis::{Int, Pointer, Relevance, Type};
    pub(crate) use crate::generator::{Generator, Want};
    pub(crate) use crate::ir::{Block, Func, Id, Inst, Module, Op, OpClass, StorageClass, Use};
}

pub(crate) struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Generator),
    /// The percentage of its sites that the pass takes. Each variant draws one from this range.
    rate: RangeInclusive<u32>,
    pub reach: Reach,
    /// One run takes at most this many sites. Many short runs build on each other more than a few long ones.
    pub most_sites: usize,
    /// The repeated passes that are likely to find something to do after this one, by position.
    then: &'static [usize],
}

/// How a pass treats the code that is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// It adds instructions, or changes operands.
    Adds,
    /// It may move, copy or delete code, so it stays out of functions that hold an unknown instruction.
    Rearranges,
}
