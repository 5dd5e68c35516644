//! Ends a run: at its budget, at an interrupt, or at an error.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use isomer_harness::Rig;
use isomer_store::Budget;

use crate::{CampaignError, Ending};

const POLL: Duration = Duration::from_millis(50);

pub(crate) struct Stop<'a> {
    interrupt: &'a AtomicBool,
    error: OnceLock<CampaignError>,
    started: Instant,
    /// What earlier processes spent on this run.
    earlier: Duration,
    budget: Budget,
}

impl<'a> Stop<'a> {
    pub fn new(budget: Budget, earlier: Duration, interrupt: &'a AtomicBool) -> Self {
        Self { interrupt, error: OnceLock::new(), started: Instant::now(), earlier, budget }
    }

    pub fn elapsed(&self) -> Duration {
        self.earlier + self.started.elapsed()
    }

    pub fn fail(&self, error: CampaignError) {
        // Later errors follow from the first.
        let _ = self.error.set(error);
    }

    /// Whether the run is ending early, to be resumed.
    pub fn is_halted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed) || self.error.get().is_some()
    }

    /// Whether no further test should start.
    pub fn is_due(&self) -> bool {
        self.is_halted() || matches!(self.budget, Budget::Time(time) if self.elapsed() >= time)
    }

    /// Cancels the rigs' runs when the time comes, unless `done` is closed first.
    pub fn watch(&self, rigs: &[Rig], has_findings: impl Fn() -> bool, done: Receiver<()>) {
        while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            for rig in rigs {
                let overtime = |time| match has_findings() {
                    true => grace(time),
                    false => grace(time).max(patience(rig.settings.timeout)),
                };
                if self.is_halted()
                    || matches!(self.budget, Budget::Time(time) if self.elapsed() >= time + overtime(time))
                {
                    rig.cancel();
                }
            }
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
