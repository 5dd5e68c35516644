//! Passes for the kinds in `transformations/declarations`.

mod composite_types;

pub(super) use composite_types::*;
