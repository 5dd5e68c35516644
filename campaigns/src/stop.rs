//! Ends a run: at its budget, at an interrupt, or at an error.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use isomer_store::{Budget, RunRecord};
use serde::{Deserialize, Serialize};

use crate::{CampaignError, Ending};

/// How often to look whether the phase has changed.
pub(crate) const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Phase {
    Testing,
    /// No further test starts, and the suspects in hand are seen through.
    Due,
    /// The runs in flight are ended.
    Cancelled,
}

pub(crate) struct Stop<'a> {
    interrupt: &'a AtomicBool,
    error: OnceLock<CampaignError>,
    started: Instant,
    run: &'a RunRecord,
}

impl<'a> Stop<'a> {
    pub fn new(run: &'a RunRecord, interrupt: &'a AtomicBool) -> Self {
        Self { interrupt, error: OnceLock::new(), started: Instant::now(), run }
    }

    /// With what earlier processes spent on this run.
    pub fn elapsed(&self) -> Duration {
        self.run.elapsed + self.started.elapsed()
    }

    pub fn fail(&self, error: impl Into<CampaignError>) {
        // Later errors follow from the first.
        let _ = self.error.set(error.into());
    }

    /// Whether the run is ending early, to be resumed.
    pub fn is_halted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed) || self.error.get().is_some()
    }

    pub fn phase(&self, findings: usize) -> Phase {
        let overtime = |time| match findings {
            0 => grace(time).max(patience(self.run.setup.recipe.timeout)),
            _ => grace(time),
        };
        match self.run.setup.budget {
            _ if self.is_halted() => Phase::Cancelled,
            Budget::Time(time) if self.elapsed() >= time + overtime(time) => Phase::Cancelled,
            Budget::Time(time) if self.elapsed() >= time => Phase::Due,
            _ => Phase::Testing,
        }
    }

    pub fn ending(self) -> Ending {
        // An interrupt at the terminal also ends the tools in use, which is no error of theirs.
        match (self.interrupt.load(Ordering::Relaxed), self.error.into_inner()) {
            (true, _) => Ending::Interrupted,
            (false, Some(error)) => Ending::Failed(error),
            (false, None) => Ending::Finished,
        }
    }
}

/// How long the suspects in hand may take after a budget of `time` is spent.
fn grace(time: Duration) -> Duration {
    (time / 10).clamp(Duration::from_secs(3), Duration::from_secs(60))
}

/// Until a run has a finding its verdict hangs on those suspects, so they get long enough to confirm and shrink a hang.
fn patience(timeout: Duration) -> Duration {
    (timeout * 5).max(Duration::from_secs(30))
}
