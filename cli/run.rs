//! `isomer run`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use isomer_campaigns::{Campaign, Ending};
use isomer_drivers::TargetSpec;
use isomer_fuzzcore::Kinds;
use isomer_job::Tolerance;
use isomer_reports::write_report;
use isomer_store::Budget;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::exit::{Diagnostic, Exit};
use crate::flags::{RigFlags, duration};
use crate::progress::Progress;
use crate::report::print_summary;
use crate::terminal;

/// Generate variants, run them, and shrink and report each disagreement
#[derive(Args)]
pub struct Run {
    /// Jobs, and folders of jobs [default: the built-in corpus]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A target, as `isomer devices` spells it. Repeatable
    #[arg(long = "target", value_name = "TARGET", default_value = "vulkan")]
    targets: Vec<TargetSpec>,
    /// The budget, as a number of variants in all
    #[arg(long, value_name = "N", conflicts_with = "time")]
    variants: Option<NonZeroU64>,
    /// The budget, as a duration such as 90s or 8h
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "1m")]
    time: Duration,
    /// Which kinds of transformation to use: all, or only those that spirv-fuzz can replay
    #[arg(long, value_parser = kinds(), ignore_case = true, default_value = "all")]
    kinds: Kinds,
    /// Decides every variant [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The number of workers [default: one per core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// Let one job's outputs be this much further from right, as a number or a percentage. Repeatable
    #[arg(long = "tolerance", value_name = "JOB=AMOUNT", value_parser = tolerance)]
    tolerances: Vec<(String, Tolerance)>,
    #[command(flatten)]
    rig: RigFlags,
    /// The results folder. The same command resumes an unfinished run in it, or else starts the next
    #[arg(long, value_name = "DIR", default_value = "isomer-results")]
    out: PathBuf,
    /// Print summary.json in place of the closing summary
    #[arg(long)]
    json: bool,
}

fn kinds() -> impl TypedValueParser<Value = Kinds> {
    let kinds = |name: String| if name.eq_ignore_ascii_case("classic") { Kinds::Classic } else { Kinds::All };
    PossibleValuesParser::new(["all", "classic"]).map(kinds)
}

fn tolerance(text: &str) -> Result<(String, Tolerance), &'static str> {
    const FORM: &str = "expected a job's name and an amount, such as blur=0.01 or blur=2%";
    let (job, amount) = text.rsplit_once('=').ok_or(FORM)?;
    let number = |text: &str| text.trim().parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0).ok_or(FORM);
    let tolerance = match amount.trim().strip_suffix('%') {
        Some(percent) => Tolerance::Percent(number(percent)?),
        None => Tolerance::Absolute(number(amount)?),
    };
    Ok((job.trim().into(), tolerance))
}

impl Run {
    pub fn execute(self) -> Result<Exit, Diagnostic> {
        let cores = || thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let campaign = Campaign {
            inputs: self.inputs,
            targets: self.targets,
            rig: self.rig.settings()?,
            budget: self.variants.map_or(Budget::Time(self.time), |variants| Budget::Variants(variants.get())),
            kinds: self.kinds,
            tolerances: self.tolerances.into_iter().collect(),
            seed: self.seed,
            workers: self.jobs.and_then(|jobs| NonZeroUsize::new(jobs.into())).unwrap_or_else(cores),
            out: self.out,
        };
        let interrupt = watch_for_interrupt();
        let (store, ending) = Progress::show(|progress| campaign.run(&interrupt, &|event| progress.observe(event)))?;

        let summary = write_report(&store).inspect(|summary| print_summary(summary, store.folder(), self.json));
        match (ending, summary) {
            (Ending::Failed(error), _) => Err(Diagnostic::from(error).with_help("the same command resumes the run")),
            (_, Err(error)) => Err(error.into()),
            (Ending::Interrupted, Ok(_)) => {
                terminal::note("interrupted", "everything so far is saved, and the same command resumes the run");
                Ok(Exit::Interrupted)
            }
            (Ending::Finished, Ok(summary)) if summary.findings.iter().any(|finding| finding.new) => Ok(Exit::Finding),
            (Ending::Finished, Ok(summary)) if summary.tests_run == 0 => {
                Err(Diagnostic::new(Exit::Unable, "no test was run: no target took a variant of any job"))
            }
            (Ending::Finished, Ok(_)) => Ok(Exit::Success),
        }
    }
}

/// The first signal sets the flag, and a later one ends the process at once. The store survives either.
fn watch_for_interrupt() -> Arc<AtomicBool> {
    // `timeout` and CI runners signal the process and then its group, which is one request.
    const ONE_REQUEST: Duration = Duration::from_secs(1);
    let [interrupt, is_repeat] = [false; 2].map(AtomicBool::new).map(Arc::new);
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, is_repeat.clone())
            .and_then(|_| flag::register(signal, interrupt.clone()))
            .expect("these signals can be handled");
    }
    let watched = interrupt.clone();
    thread::spawn(move || {
        loop {
            let was_set = watched.load(Ordering::Relaxed);
            thread::sleep(ONE_REQUEST);
            is_repeat.store(was_set, Ordering::Relaxed);
        }
    });
    interrupt
}
