//! `isomer merge`.

use std::path::PathBuf;

use clap::Args;
use isomer_reports::write_report;
use isomer_store::merge;

use crate::exit::{Diagnostic, Exit};
use crate::report::print_summary;
use crate::run::verdict;

/// Make one run and one report of the latest runs of several results folders, such as a campaign's shards
#[derive(Args)]
pub struct Merge {
    /// The results folders
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The results folder that gets the merged run
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print summary.json in place of the closing summary
    #[arg(long)]
    json: bool,
}

impl Merge {
    pub fn execute(self) -> Result<Exit, Diagnostic> {
        let (store, missing) = merge(&self.folders, &self.out)?;
        let summary = write_report(&store)?;
        print_summary(&summary, store.folder(), self.json);
        let lack = match Vec::from_iter(missing.iter().map(ToString::to_string)).join(", ") {
            _ if summary.finished => return verdict(&summary, false),
            shards if shards.is_empty() => "some of the runs are unfinished".into(),
            shards => format!("these shards are missing or unfinished: {shards}"),
        };
        let exit = if summary.findings.iter().any(|finding| finding.new) { Exit::Finding } else { Exit::Unable };
        Err(Diagnostic::new(exit, lack))
    }
}
