//! Passes for the kinds in `transformations/functions`.

mod bodies;
mod calls;
mod donation;
mod hints;
mod parameters;
mod returns;

pub(super) use bodies::*;
pub(super) use calls::add_function_calls;
pub(super) use donation::donate_modules;
pub(super) use hints::*;
pub(super) use parameters::*;
pub(super) use returns::merge_function_returns;
