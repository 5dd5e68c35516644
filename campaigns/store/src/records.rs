//! What comes out of the store.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use isomer_drivers::Device;
use isomer_harness::{Description, FindingId, FindingKind, Rejection};
use serde::Serialize;

use crate::{Files, Remark, Setup, Status, Tally};

/// Runs are numbered from 1 in their results folder.
pub type RunNumber = u32;

/// The one name under which all generated jobs are counted.
pub const GENERATED: &str = "generated";

#[derive(Clone, Debug)]
pub struct RunRecord {
    pub number: RunNumber,
    pub setup: Setup,
    pub started: SystemTime,
    pub elapsed: Duration,
    pub finished: bool,
    pub tally: Tally,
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
    pub status: Status,
    pub remark: Remark,
    /// Its id in the baseline, which another build of the driver may have changed.
    pub known_as: Option<FindingId>,
}

/// One of the baseline's findings that a run did not meet.
#[derive(Clone, Debug, Serialize)]
pub struct AbsentRecord {
    pub id: FindingId,
    pub target: String,
    pub kind: FindingKind,
    pub signature: String,
    pub remark: Remark,
    /// [`Status::Fixed`], or [`Status::NotChecked`] with the reason.
    pub status: Status,
    pub reason: Option<String>,
}

/// One run's findings, counted by status.
#[derive(Clone, Debug, Serialize)]
pub struct Night {
    pub run: RunNumber,
    pub started: SystemTime,
    pub finished: bool,
    pub tests: u64,
    pub new: usize,
    pub back_again: usize,
    pub still_there: usize,
    pub fixed: usize,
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

/// One of a fleet's workers.
#[derive(Clone, Debug, Serialize)]
pub struct WorkerRecord {
    pub name: String,
    /// How many units it runs at once.
    pub slots: u32,
    /// The run's targets that it has, each with its own device.
    pub targets: Vec<(String, Device)>,
    pub tests: u64,
    /// From when it joined until its last result.
    pub seconds: f64,
}

impl WorkerRecord {
    /// Tests per second.
    pub fn rate(&self) -> f64 {
        if self.seconds > 0.0 { self.tests as f64 / self.seconds } else { 0.0 }
    }
}
