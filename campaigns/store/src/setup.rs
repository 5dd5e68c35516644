//! What decides a run.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use isomer_drivers::Device;
use isomer_fuzzcore::{KindFilter, Kinds};
use isomer_job::Tolerance;
use serde::{Deserialize, Serialize};

use crate::Baseline;

/// An unfinished run is resumed only by one with an equal setup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub isomer_version: String,
    /// The campaign's name. It is empty for one that has only flags and the default folder.
    pub campaign: String,
    pub seed: u64,
    pub budget: Budget,
    pub shard: Option<Shard>,
    pub generated: Supply,
    pub recipe: Recipe,
    /// The recipes of the jobs that have their own, by name.
    pub overrides: BTreeMap<String, Recipe>,
    pub limits: Limits,
    pub through: Option<String>,
    /// The targets as the campaign asks for them, with their tools.
    pub wanted: Vec<String>,
    pub on_fleet: bool,
    /// Each target's name and device.
    pub targets: Vec<(String, Device)>,
    /// The jobs' names, in the order in which they take turns. Generated jobs are not among them.
    pub jobs: Vec<String>,
    /// A hash of the jobs' contents, and the donors'.
    pub jobs_hash: String,
    pub baseline: Baseline,
    pub baseline_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Budget {
    /// This many variants in all.
    Variants(u64),
    Time(Duration),
}

/// How many generated jobs a run has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Supply {
    /// This many, beside the inputs.
    Count(u64),
    /// As many as fit into this percentage of the budget.
    Percent(u8),
}

/// How a job's variants are made and judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub kinds: Kinds,
    pub filter: KindFilter,
    /// The length of a variant's log. With none, the generator's own range.
    pub entries: Option<RangeInclusive<usize>>,
    pub timeout: Duration,
    pub tolerance: Option<Tolerance>,
}

/// What a target's children may use. With none, the pool's own limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub memory_bytes: Option<u64>,
    pub runs_in_flight: Option<usize>,
}

/// One of several parts of a run, numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub number: u16,
    pub of: u16,
}

impl Setup {
    pub fn recipe_of(&self, job: &str) -> &Recipe {
        self.overrides.get(job).unwrap_or(&self.recipe)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, of): (&str, &str)| {
            Some(Self { number: number.trim().parse().ok()?, of: of.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| (1..=shard.of).contains(&shard.number));
        shard.ok_or("expected I/N, with I from 1 to N, such as 2/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
