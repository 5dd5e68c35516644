//! The parts of `summary.json` that look beyond a run's own findings: its baseline, earlier runs and the fleet.

use isomer_drivers::Device;
use isomer_harness::{FindingId, FindingKind};
use isomer_store::{AbsentRecord, Night, Remark, RunNumber, Status, WorkerRecord};
use serde::Serialize;

/// One of the baseline's findings that the run did not meet.
#[derive(Clone, Debug, Serialize)]
pub struct AbsentSummary {
    pub id: FindingId,
    pub kind: FindingKind,
    pub target: String,
    pub signature: String,
    pub status: Status,
    /// Why it could not be checked.
    pub reason: Option<String>,
    #[serde(flatten)]
    pub remark: Remark,
}

/// One run's findings, counted by status.
#[derive(Clone, Debug, Serialize)]
pub struct NightSummary {
    pub run: RunNumber,
    pub started: String,
    pub finished: bool,
    pub tests_run: u64,
    pub new: usize,
    pub back_again: usize,
    pub still_there: usize,
    pub fixed: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct WorkerSummary {
    pub name: String,
    pub slots: u32,
    pub targets: Vec<NamedDevice>,
    pub tests_run: u64,
    pub tests_per_second: f64,
}

/// A target's name, with its device and that one's driver.
#[derive(Clone, Debug, Serialize)]
pub struct NamedDevice {
    pub name: String,
    pub device: String,
    pub driver: String,
}

impl From<AbsentRecord> for AbsentSummary {
    fn from(AbsentRecord { id, target, kind, signature, remark, status, reason }: AbsentRecord) -> Self {
        Self { id, kind, target, signature, status, reason, remark }
    }
}

impl From<Night> for NightSummary {
    fn from(Night { run, started, finished, tests, new, back_again, still_there, fixed }: Night) -> Self {
        let started = humantime::format_rfc3339_seconds(started).to_string();
        Self { run, started, finished, tests_run: tests, new, back_again, still_there, fixed }
    }
}

impl From<WorkerRecord> for WorkerSummary {
    fn from(worker: WorkerRecord) -> Self {
        Self {
            tests_per_second: worker.rate(),
            targets: worker.targets.iter().map(NamedDevice::from).collect(),
            name: worker.name,
            slots: worker.slots,
            tests_run: worker.tests,
        }
    }
}

impl From<&(String, Device)> for NamedDevice {
    fn from((name, device): &(String, Device)) -> Self {
        let driver = format!("{} {}", device.driver_name, device.driver_version).trim().into();
        Self { name: name.clone(), device: device.name.clone(), driver }
    }
}
