//! The unit of work. It is small, deterministic and safe to repeat.

use std::ops::Range;

use isomer_fuzzcore::Leanings;
use isomer_store::{Supply, UnitId};
use serde::{Deserialize, Serialize};

/// The variants in a whole unit.
pub(crate) const UNIT_VARIANTS: u64 = 8;

/// From an endless supply, one generated job in this many gets a variant. A new job costs a driver half as much as a
/// variant does, and shows more bugs.
const JOBS_PER_VARIANT: u64 = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub id: UnitId,
    pub epoch: u64,
    /// Its suspects are triaged only once all the epochs before this one have ended.
    pub learns_before: u64,
    pub task: Task,
    /// For its variants. They are settled when it is planned, so repeating it gives the same ones.
    pub leanings: Leanings,
    /// Indices into the setup's targets.
    pub targets: Vec<u32>,
    /// Of the units that run the same variants in different lanes, one counts them.
    pub counts_variants: bool,
}

/// Variants are named by their offsets from their job's first seed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Task {
    /// The baseline's finding with this index.
    Replay(usize),
    /// The originals of the job with this index.
    Vet(u32),
    /// `admitted` are all the targets that take the job.
    Variants { job: u32, offsets: Range<u64>, admitted: Vec<u32> },
    /// The generated jobs with these numbers. Each is a test itself, on its first turn.
    Generated { numbers: Range<u64>, offsets: Range<u64>, is_first_turn: bool },
}

impl Task {
    /// The unit of an endless supply that has this index, and so many variants.
    pub fn endless(index: u64, variants: u64, offset: u64) -> Self {
        let first = index * UNIT_VARIANTS * JOBS_PER_VARIANT;
        let numbers = first..first + variants * JOBS_PER_VARIANT;
        Self::Generated { numbers, offsets: offset..offset + 1, is_first_turn: true }
    }
}

/// Those of its task's variants that the generated job with this number gets.
pub(crate) fn offsets_of(number: u64, offsets: &Range<u64>, supply: Supply) -> Range<u64> {
    match supply {
        Supply::Percent(_) if !number.is_multiple_of(JOBS_PER_VARIANT) => Range::default(),
        _ => offsets.clone(),
    }
}

/// A variant on a target, or with no seed an original.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Test {
    pub job: String,
    pub seed: Option<u64>,
    pub target: u32,
}
