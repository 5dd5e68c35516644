//! Passes for the kinds in `transformations/arithmetic`.

mod decorations;
mod equations;
mod expansions;
mod operands;

pub(super) use decorations::*;
pub(super) use equations::*;
pub(super) use expansions::*;
pub(super) use operands::*;
