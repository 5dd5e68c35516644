//! `junit.xml`: a suite for each target, with a case for each finding and for each job that has none.

use std::collections::BTreeSet;

use isomer_store::{JobRecord, SkippedJob};
use serde::Serialize;

use crate::{FindingSummary, Summary, templates};

#[derive(Serialize)]
struct Suites<'a> {
    summary: &'a Summary,
    suites: Vec<Suite<'a>>,
}

#[derive(Serialize)]
struct Suite<'a> {
    target: &'a str,
    findings: Vec<&'a FindingSummary>,
    skipped: Vec<&'a SkippedJob>,
    passed: Vec<&'a str>,
}

pub(crate) fn render(summary: &Summary, jobs: &[JobRecord]) -> String {
    let suites = summary.targets.iter().map(|target| Suite::of(&target.name, summary, jobs)).collect();
    templates::render("junit.xml", &Suites { summary, suites })
}

impl<'a> Suite<'a> {
    fn of(target: &'a str, summary: &'a Summary, jobs: &'a [JobRecord]) -> Self {
        let findings: Vec<_> = summary.findings.iter().filter(|finding| finding.target == target).collect();
        let skipped: Vec<_> = summary.skipped_jobs.iter().filter(|job| job.target == target).collect();
        let failed = findings.iter().flat_map(|finding| &finding.jobs);
        let not_passed: BTreeSet<_> = failed.chain(skipped.iter().map(|job| &job.job)).collect();
        let passed = jobs.iter().filter(|job| job.tests > 0 && !not_passed.contains(&job.job));
        Self { target, passed: passed.map(|job| job.job.as_str()).collect(), findings, skipped }
    }
}
