//! The time that a run has spent waiting for a core, which must not make it look like a hang.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use nix::unistd::Pid;

/// Each thread's wait in the scheduler's queues, when it was first seen and when it was last seen.
#[derive(Default)]
pub(super) struct Waiting(BTreeMap<PathBuf, [Duration; 2]>);

impl Waiting {
    pub fn look_at(&mut self, process: Pid) {
        for thread in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
            let statistics = fs::read_to_string(thread.path().join("schedstat")).unwrap_or_default();
            if let Some(wait) = statistics.split(' ').nth(1).and_then(|nanos| nanos.parse().ok()) {
                let wait = Duration::from_nanos(wait);
                self.0.entry(thread.path()).or_insert([wait; 2])[1] = wait;
            }
        }
    }

    pub fn longest(&self) -> Duration {
        self.0.values().map(|[first, last]| last.saturating_sub(*first)).max().unwrap_or_default()
    }
}
