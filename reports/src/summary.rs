//! `summary.json`: a run in numbers, for scripts.

use std::collections::{BTreeMap, BTreeSet};

use isomer_drivers::{Culprit, Device};
use isomer_fuzzcore::Kinds;
use isomer_harness::{FindingId, FindingKind, Rejection};
use isomer_store::{CpuSeconds, FindingRecord, RunNumber, RunRecord, SkippedJob, Store, StoreError, TargetTally};
use serde::Serialize;

use crate::finding_folder;

/// Keys may be added within a format, but none goes or changes its meaning.
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub format: u32,
    pub isomer_version: String,
    pub run: RunNumber,
    pub started: String,
    pub finished: bool,
    pub elapsed_seconds: f64,
    pub seed: u64,
    pub kinds: Kinds,
    pub through: Option<String>,
    pub variants_run: u64,
    pub tests_run: u64,
    pub invalid_variants: u64,
    pub unsound_variants: u64,
    /// Suspects that could not be checked, or that the end of the run cut short.
    pub unconfirmed_variants: u64,
    pub skipped_jobs: Vec<SkippedJob>,
    pub cpu_seconds: CpuSeconds,
    pub targets: Vec<TargetSummary>,
    pub findings: Vec<FindingSummary>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TargetSummary {
    pub name: String,
    pub device: String,
    pub driver: String,
    pub tests_run: u64,
    /// Variants that the target could not take, and the commonest things that they needed.
    pub unsupported_variants: u64,
    pub unsupported_reasons: BTreeMap<String, u64>,
    pub cpu_seconds: TargetCpuSeconds,
}

/// The parts of a target's share of [`CpuSeconds::target`].
#[derive(Clone, Copy, Debug, Serialize)]
pub struct TargetCpuSeconds {
    pub driver: f64,
    pub tool: f64,
    pub overhead: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct FindingSummary {
    pub id: FindingId,
    pub kind: FindingKind,
    pub target: String,
    /// The job of the smallest example.
    pub job: String,
    pub jobs: BTreeSet<String>,
    pub signature: String,
    pub symptom: String,
    pub culprit: Culprit,
    pub passes: Vec<String>,
    pub occurrences: u64,
    pub log_entries: usize,
    pub shrink_runs: usize,
    /// Whether nobody has accepted it as known. Meeting a bug twice does not accept it.
    pub new: bool,
    /// The first run in this results folder that met it.
    pub first_run: RunNumber,
    pub first_seen_seconds: f64,
    pub dir: String,
}

impl Summary {
    pub(crate) fn of(store: &Store, run: &RunRecord, findings: &[FindingRecord]) -> Result<Self, StoreError> {
        let RunRecord { setup, tally, .. } = run;
        let target = |(name, device): &(String, Device)| {
            TargetSummary::of(name, device, tally.targets.get(name).cloned().unwrap_or_default())
        };
        Ok(Self {
            format: FORMAT,
            isomer_version: setup.isomer_version.clone(),
            run: run.number,
            started: humantime::format_rfc3339_seconds(run.started).to_string(),
            finished: run.finished,
            elapsed_seconds: run.elapsed.as_secs_f64(),
            seed: setup.seed,
            kinds: setup.recipe.kinds,
            through: setup.through.clone(),
            variants_run: tally.variants,
            tests_run: tally.tests(),
            invalid_variants: store.rejected_count(run.number, Rejection::Invalid)?,
            unsound_variants: store.rejected_count(run.number, Rejection::Unsound)?,
            unconfirmed_variants: store.rejected_count(run.number, Rejection::Unconfirmed)?,
            skipped_jobs: store.skipped(run.number)?,
            cpu_seconds: tally.cpu_seconds(),
            targets: setup.targets.iter().map(target).collect(),
            findings: findings.iter().map(FindingSummary::of).collect(),
        })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a summary has only text for keys") + "\n"
    }

    /// The seconds spent inside drivers, on the first run of each variant.
    pub fn driver_seconds(&self) -> f64 {
        self.targets.iter().map(|target| target.cpu_seconds.driver).sum()
    }
}

impl TargetSummary {
    fn of(name: &str, device: &Device, tally: TargetTally) -> Self {
        let TargetTally { tests, unsupported, refusals, driver, tool, overhead } = tally;
        Self {
            name: name.into(),
            device: device.name.clone(),
            driver: format!("{} {}", device.driver_name, device.driver_version).trim().into(),
            tests_run: tests,
            unsupported_variants: unsupported,
            unsupported_reasons: refusals,
            cpu_seconds: TargetCpuSeconds { driver, tool, overhead },
        }
    }
}

impl FindingSummary {
    fn of(record: &FindingRecord) -> Self {
        let description = record.description.clone();
        Self {
            dir: finding_folder(&description.id),
            id: description.id,
            kind: description.kind,
            target: description.target,
            job: description.job,
            jobs: record.jobs.clone(),
            signature: description.signature,
            symptom: description.symptom,
            culprit: description.culprit,
            passes: description.passes,
            occurrences: record.occurrences,
            log_entries: description.log_entries,
            shrink_runs: description.shrink_runs,
            new: record.status.fails(),
            first_run: record.first_run,
            first_seen_seconds: record.first_seen.as_secs_f64(),
        }
    }
}
