//! Passes for the kinds in `transformations/data`.

mod composites;
mod constants;
mod obfuscation;
mod substitution;
mod synonyms;
mod targets;

pub(super) use composites::*;
pub(super) use constants::*;
pub(super) use obfuscation::*;
pub(super) use substitution::*;
pub(super) use synonyms::*;
pub(super) use targets::*;
