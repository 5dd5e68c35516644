//! What goes into the store, and what comes out.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use isomer_drivers::Device;
use isomer_fuzzcore::Kinds;
use isomer_harness::{Conclusion, Description, Rejection};
use isomer_job::Tolerance;
use serde::{Deserialize, Serialize};

use crate::{Files, Tally};

/// Runs are numbered from 1 in their results folder.
pub type RunNumber = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Budget {
    /// This many variants in all.
    Variants(u64),
    Time(Duration),
}

/// What decides a run. An unfinished run is resumed only by one with an equal setup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub isomer_version: String,
    pub seed: u64,
    pub budget: Budget,
    pub kinds: Kinds,
    pub timeout: Duration,
    pub through: Option<String>,
    /// By the name of the job.
    #[serde(default)]
    pub tolerances: BTreeMap<String, Tolerance>,
    /// Each target's name and device.
    pub targets: Vec<(String, Device)>,
    /// The jobs' names, in the order in which they take turns.
    pub jobs: Vec<String>,
    /// A hash of the jobs' contents.
    pub jobs_hash: String,
}

#[derive(Clone, Debug)]
pub struct RunRecord {
    pub number: RunNumber,
    pub setup: Setup,
    pub started: SystemTime,
    pub elapsed: Duration,
    pub finished: bool,
    pub tally: Tally,
}

/// A few consecutive seeds of one job, on every target that takes it. Units are ordered as they are
/// handed out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub round: u32,
    pub job: u32,
}

/// What became of a test that did not pass.
#[derive(Debug)]
pub struct Sighting {
    pub seed: u64,
    pub target: String,
    pub conclusion: Conclusion,
    /// Its test was interrupted, and resuming the run repeats it.
    pub provisional: bool,
}

/// Where the results of a [`Step`] come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Vetting the job with this index.
    Originals(u32),
    Unit(Unit),
}

/// Work on a unit or a job's originals, recorded in one transaction.
#[derive(Debug)]
pub struct Step {
    pub source: Source,
    /// How many more of the unit's seeds are done.
    pub seeds: u32,
    pub tally: Tally,
    pub sightings: Vec<Sighting>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SkippedJob {
    pub job: String,
    pub target: String,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct FindingRecord {
    /// Of its best example.
    pub description: Description,
    pub occurrences: u64,
    /// The jobs in which it occurred.
    pub jobs: BTreeSet<String>,
    /// How far into the run it first occurred.
    pub first_seen: Duration,
    /// The first run in this folder that met it.
    pub first_run: RunNumber,
}

/// A variant that failed and is not blamed on its target.
#[derive(Clone, Debug)]
pub struct RejectedRecord {
    pub rejection: Rejection,
    pub job: String,
    pub seed: u64,
    pub target: String,
    pub reason: String,
    pub files: Files,
}

/// How much a job was tested.
#[derive(Clone, Debug, Serialize)]
pub struct JobRecord {
    pub job: String,
    pub variants: u64,
    pub tests: u64,
}
