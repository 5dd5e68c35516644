//! `junit.xml`: a suite for each target, with a case for each finding and for each job that has none.

use std::collections::BTreeSet;

use isomer_store::{JobRecord, SkippedJob, Status};
use serde::Serialize;

use crate::{AbsentSummary, FindingSummary, Summary, templates};

#[derive(Serialize)]
struct Suites<'a> {
    summary: &'a Summary,
    suites: Vec<Suite<'a>>,
}

#[derive(Serialize)]
struct Suite<'a> {
    target: &'a str,
    findings: Vec<&'a FindingSummary>,
    absent: Vec<&'a AbsentSummary>,
    skipped_jobs: Vec<&'a SkippedJob>,
    passed_jobs: Vec<&'a str>,
    tests: usize,
    failures: usize,
    skipped: usize,
}

pub(crate) fn render(summary: &Summary, jobs: &[JobRecord]) -> String {
    // A baseline may know targets that the run lacks, and a job that cannot be read is skipped on no one target.
    let own = summary.targets.iter().map(|own| &own.named.name);
    let others =
        summary.findings.iter().map(|finding| &finding.target).chain(summary.absent.iter().map(|known| &known.target));
    let targets: BTreeSet<_> = own.chain(others).chain(summary.skipped_jobs.iter().map(|job| &job.target)).collect();
    let suites = targets.into_iter().map(|target| Suite::of(target, summary, jobs)).collect();
    templates::render("junit.xml", &Suites { summary, suites })
}

impl<'a> Suite<'a> {
    fn of(target: &'a str, summary: &'a Summary, jobs: &'a [JobRecord]) -> Self {
        let findings: Vec<_> = summary.findings.iter().filter(|finding| finding.target == target).collect();
        let absent: Vec<_> = summary.absent.iter().filter(|known| known.target == target).collect();
        let skipped_jobs: Vec<_> = summary.skipped_jobs.iter().filter(|job| job.target == target).collect();
        let failed = findings.iter().flat_map(|finding| &finding.jobs);
        let not_passed: BTreeSet<_> = failed.chain(skipped_jobs.iter().map(|job| &job.job)).collect();
        let has_run = summary.targets.iter().any(|other| other.named.name == target && other.tests_run > 0);
        let passed = jobs.iter().filter(|job| has_run && job.tests > 0 && !not_passed.contains(&job.job));
        let passed_jobs: Vec<_> = passed.map(|job| job.job.as_str()).collect();

        let failures = findings.iter().filter(|finding| finding.new).count();
        let unchecked = absent.iter().filter(|known| known.status != Status::Fixed).count();
        let tests = findings.len() + absent.len() + skipped_jobs.len() + passed_jobs.len();
        let skipped = findings.len() - failures + unchecked + skipped_jobs.len();
        Self { target, findings, absent, skipped_jobs, passed_jobs, tests, failures, skipped }
    }
}
