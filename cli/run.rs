//! `isomer run`.

use clap::Args;
use isomer_campaigns::Ending;
use isomer_campaigns::config::Settings;
use isomer_reports::{Summary, write_report};

use crate::exit::{Diagnostic, Exit};
use crate::flags::launcher;
use crate::plan::print_plan;
use crate::progress::{Progress, tell};
use crate::report::print_summary;
use crate::{interrupt, terminal};

const RESUMING: &str = "the same command resumes the run";

/// Generate variants, run them, and shrink and report each disagreement
#[derive(Args)]
pub struct Run {
    /// Show the plan, and run and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Run {
    pub fn execute(self) -> Result<Exit, Diagnostic> {
        let campaign = self.settings.campaign(launcher()?)?;
        if self.dry_run {
            print_plan(&campaign, &campaign.plan(&tell)?);
            return Ok(Exit::Success);
        }
        let interrupt = interrupt::watch();
        let (store, ending) = Progress::show(|progress| campaign.run(&interrupt, &|event| progress.observe(event)))?;

        let summary =
            write_report(&store).inspect(|summary| print_summary(summary, store.folder(), campaign.prints_json));
        match (ending, summary) {
            (Ending::Failed(error), _) => Err(Diagnostic::from(error).with_help(RESUMING)),
            (_, Err(error)) => Err(Diagnostic::from(error).with_help(RESUMING)),
            (Ending::Interrupted, Ok(_)) => {
                terminal::note("interrupted", "everything so far is saved, and the same command resumes the run");
                Ok(Exit::Interrupted)
            }
            (Ending::Finished, Ok(summary)) => {
                store.seal()?;
                verdict(&summary, campaign.server().is_some())
            }
        }
    }
}

/// The exit code of a finished run.
pub fn verdict(summary: &Summary, is_on_fleet: bool) -> Result<Exit, Diagnostic> {
    let unserved =
        summary.targets.iter().find(|target| is_on_fleet && target.tests_run + target.unsupported_variants == 0);
    match unserved {
        _ if summary.findings.iter().any(|finding| finding.new) => Ok(Exit::Finding),
        Some(target) => Err(Diagnostic::new(Exit::Unable, format!("no worker ran a test on {}", target.named.name))),
        None if summary.tests_run == 0 => {
            Err(Diagnostic::new(Exit::Unable, "no test was run: no target took a variant of any job"))
        }
        None => Ok(Exit::Success),
    }
}
