//! `isomer report`, and the closing summary that it shares with `isomer run`.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};

use clap::Args;
use isomer_reports::{FindingSummary, INDEX, Summary, write_report};
use isomer_store::Store;

use crate::exit::{Diagnostic, Exit};
use crate::terminal::{BAD, GOOD, PLAIN, counted, say};

/// Rebuild the report from a results folder
#[derive(Args)]
pub struct Report {
    /// The results folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print summary.json in place of the closing summary
    #[arg(long)]
    json: bool,
}

impl Report {
    pub fn execute(self) -> Result<Exit, Diagnostic> {
        let summary = write_report(&Store::open_existing(&self.folder)?)?;
        print_summary(&summary, &self.folder, self.json);
        Ok(Exit::Success)
    }
}

pub fn print_summary(summary: &Summary, folder: &Path, as_json: bool) {
    if as_json {
        return say(PLAIN, summary.to_json().trim_end());
    }
    let (tests, variants) = (counted(summary.tests_run, "test"), counted(summary.variants_run, "variant"));
    let (seconds, cpu) = (summary.elapsed_seconds, summary.cpu_seconds.total);
    let in_driver = 100.0 * summary.driver_seconds() / cpu.max(f64::EPSILON);
    say(PLAIN, format_args!("{tests} of {variants} in {seconds:.1} s ({cpu:.1} CPU s, {in_driver:.0}% in the driver)"));
    let skipped: BTreeSet<_> = summary.skipped_jobs.iter().map(|skipped| &skipped.job).collect();
    let asides = [
        (skipped.len() as u64, "job", "skipped on some target"),
        (summary.invalid_variants, "invalid variant", "(isomer's bug, blamed on no driver)"),
        (summary.unsound_variants, "unsound variant", "(isomer's bug, blamed on no driver)"),
        (summary.unconfirmed_variants, "suspect", "that could not be confirmed"),
    ];
    for (count, noun, remark) in asides.into_iter().filter(|&(count, ..)| count > 0) {
        say(PLAIN, format_args!("{} {remark}", counted(count, noun)));
    }
    match summary.findings.len() {
        0 => say(GOOD, "No findings"),
        count => say(BAD, counted(count, "finding")),
    }
    for FindingSummary { id, kind, target, signature, occurrences, .. } in &summary.findings {
        say(PLAIN, format_args!("  {id}  {kind} on {target}: {signature} ({})", counted(occurrences, "time")));
    }
    let index = folder.join(INDEX);
    say(PLAIN, format_args!("Report: {}", path::absolute(&index).unwrap_or(index).display()));
}
