//! The front page of a run, and the folders of the rejected variants that it links to.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use isomer_fuzzcore::Entry;
use isomer_harness::Rejection;
use isomer_store::{JobRecord, RunRecord, Status, Store, StoreError};
use serde::Serialize;

use crate::plot::{Plot, STRETCHES};
use crate::{Summary, templates};

/// How many variants get a folder, for each sort of rejection. The database keeps them all.
const REJECTED_SHOWN: u32 = 20;

#[derive(Serialize)]
struct Overview<'a> {
    summary: &'a Summary,
    /// How many findings each target has of each kind.
    counts: BTreeMap<&'a str, BTreeMap<String, usize>>,
    /// How many findings fail the run, and how many have each status.
    failing: usize,
    statuses: Vec<(Status, usize)>,
    throughput: Option<Plot<'a>>,
    findings_by_time: Option<Plot<'a>>,
    /// The most findings that any run of the trend has.
    fullest_night: Option<usize>,
    cpu: Vec<(&'static str, f64)>,
    rejected: Vec<Rejected>,
    jobs: &'a [JobRecord],
    /// Each kind of transformation, with the number of logs that have it.
    kinds: Vec<(&'a String, &'a u64)>,
    unused_kinds: Vec<&'static str>,
    entries: u64,
    bytes: u64,
}

#[derive(Serialize)]
struct Rejected {
    rejection: Rejection,
    job: String,
    target: String,
    reason: String,
    dir: String,
}

pub(crate) fn render(
    store: &Store,
    run: &RunRecord,
    summary: &Summary,
    jobs: &[JobRecord],
) -> Result<String, StoreError> {
    let mut counts: BTreeMap<_, BTreeMap<_, _>> =
        summary.targets.iter().map(|t| (t.named.name.as_str(), BTreeMap::new())).collect();
    for finding in &summary.findings {
        *counts.entry(&finding.target).or_default().entry(finding.kind.to_string()).or_default() += 1;
    }
    let mut kinds: Vec<_> = run.tally.kinds.iter().collect();
    kinds.sort_by_key(|&(_, logs)| Reverse(logs));
    let progress = store.progress(run.number, (run.elapsed / STRETCHES).max(Duration::from_millis(1)))?;
    let overview = Overview {
        summary,
        counts,
        failing: summary.findings.iter().filter(|finding| finding.new).count(),
        statuses: summary.statuses().into_iter().collect(),
        throughput: Plot::throughput(&progress, summary.elapsed_seconds),
        findings_by_time: Plot::findings(summary),
        fullest_night: summary
            .trend
            .iter()
            .map(|night| night.new + night.back_again + night.still_there + night.fixed)
            .max(),
        cpu: cpu_parts(run, summary),
        rejected: write_rejected(store, run)?,
        jobs,
        kinds,
        unused_kinds: Entry::KINDS
            .iter()
            .map(|&(_, name)| name)
            .filter(|&name| !run.tally.kinds.contains_key(name))
            .collect(),
        entries: run.tally.entries,
        bytes: run.tally.bytes,
    };
    Ok(templates::render("overview.html", &overview))
}

fn cpu_parts(run: &RunRecord, summary: &Summary) -> Vec<(&'static str, f64)> {
    let targets = || run.tally.targets.values();
    vec![
        ("In the driver", summary.driver_seconds()),
        ("In the tool", targets().map(|target| target.tool).sum()),
        ("Generating", run.tally.generate),
        ("Vetting originals", run.tally.vet),
        ("Suspects", run.tally.shrink),
        ("All else", run.tally.other + targets().map(|target| target.overhead).sum::<f64>()),
    ]
}

fn write_rejected(store: &Store, run: &RunRecord) -> Result<Vec<Rejected>, StoreError> {
    let mut shown = Vec::new();
    for rejection in [Rejection::Invalid, Rejection::Unsound, Rejection::Unconfirmed] {
        for record in store.rejected(run, rejection, REJECTED_SHOWN)? {
            let dir = format!("rejected/{rejection}-{}", record.seed);
            record.files.write(&store.folder().join(&dir))?;
            shown.push(Rejected { rejection, job: record.job, target: record.target, reason: record.reason, dir });
        }
    }
    Ok(shown)
}
