//! Runs a job's originals on a target, to learn what its variants must give there.

use std::time::Duration;

use isomer_drivers::{PoolError, Request, Run, ToolUse};
use isomer_job::{Job, Outcome, Outputs};

use crate::failure::is_beyond_doubt;
use crate::limits::Limits;
use crate::{Failure, Rig, Subject, differences};

/// How many times an original must give the same outputs.
const STABLE_RUNS: usize = 3;

/// What an original does on a target.
#[derive(Clone, Debug, Default)]
pub struct Control {
    /// `None` where outputs are not compared, and only the compiler is tested.
    pub outputs: Option<Outputs>,
    /// Whether the outputs are as the job file expects.
    pub meets_expectations: bool,
    pub wall: Duration,
    pub cpu: Duration,
}

pub enum Vetted {
    /// Variants can be judged against this.
    Sound(Control),
    /// The job is set aside on this target, for this reason.
    Skipped(String),
    /// The original itself fails, when judged against this.
    Fails(Control, Box<Run>),
}

impl Control {
    fn of(job: &Job, run: &Run) -> Self {
        let outputs = outputs(run).cloned();
        Self {
            meets_expectations: outputs.as_ref().is_some_and(|o| job.check(o).is_empty()),
            outputs,
            wall: run.wall,
            cpu: run.cpu.total(),
        }
    }

    /// Whether `actual` is what the original gives.
    pub(crate) fn accepts(&self, job: &Job, actual: &Outputs) -> bool {
        self.outputs.as_ref().is_none_or(|expected| {
            expected == actual
                || differences(job, expected, actual).next().is_none()
                    && (!self.meets_expectations || job.check(actual).is_empty())
        })
    }
}

/// Checks that the target takes the job, and gives steady outputs for it.
pub fn vet(rig: &Rig, subject: &Subject) -> Result<Vetted, PoolError> {
    let job = &subject.job;
    let limits = Limits { timeout: rig.settings.timeout, original: Duration::ZERO };
    let request = |tool| Request { tool, ..Request::new(job, limits.confirming()) };

    let mut control = None::<Control>;
    for _ in 0..STABLE_RUNS {
        let run = rig.run(&request(ToolUse::Bypass))?;
        if let Some(refusal) = refusal(&run) {
            return Ok(refusal);
        }
        if run.cpu.driver > limits.slow() {
            let reason = "the original takes longer than --timeout";
            return Ok(Vetted::Skipped(reason.into()));
        }
        let control = control.get_or_insert_with(|| Control::of(job, &run));
        if outputs(&run).is_some_and(|outputs| !control.accepts(job, outputs)) {
            return Ok(Vetted::Skipped(UNSTABLE.into()));
        }
        // The first run also pays for the child and the job's resources.
        control.wall = control.wall.min(run.wall);
        control.cpu = control.cpu.min(run.cpu.total());
    }
    let mut control = control.expect("the original has run at least once");

    if rig.settings.through.is_some() {
        let run = rig.run(&request(ToolUse::Apply(&[])))?;
        if let Some(refusal) = refusal(&run) {
            return Ok(refusal);
        }
        if outputs(&run).is_some_and(|outputs| !control.accepts(job, outputs)) {
            return Ok(Vetted::Fails(control, Box::new(run)));
        }
        (control.wall, control.cpu) = (run.wall, run.cpu.total());
    }
    Ok(Vetted::Sound(control))
}

/// Why a job is set aside when its original disagrees with itself.
pub(crate) const UNSTABLE: &str = "the original gives different results from run to run";

pub(crate) fn outputs(run: &Run) -> Option<&Outputs> {
    match &run.outcome {
        Outcome::Outputs(outputs) => Some(outputs),
        _ => None,
    }
}

/// What it means that an original did not run to its end.
fn refusal(run: &Run) -> Option<Vetted> {
    if let Outcome::Unsupported { missing } = &run.outcome {
        return Some(Vetted::Skipped(format!("needs {missing}")));
    }
    let failure = Failure::of(run)?;
    Some(match is_beyond_doubt(run) {
        true => Vetted::Fails(Control::default(), Box::new(run.clone())),
        false => Vetted::Skipped(format!("the original fails: {}", failure.summary(run))),
    })
}
