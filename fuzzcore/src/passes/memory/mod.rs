//! Passes for the kinds in `transformations/memory`.

mod accesses;
mod rewrites;
mod variables;

pub(super) use accesses::*;
pub(super) use rewrites::*;
pub(super) use variables::*;
