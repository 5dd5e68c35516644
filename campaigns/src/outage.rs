//! Finds the test that takes its machine down.
//!
//! The units that may have been running when the machine went down are run again one test at a time, and each test is
//! noted on the disk before it starts. One that is still noted after the next boot is reported, and not run again.

use std::fs;

use serde::{Deserialize, Serialize};

use crate::schedule::Test;

/// Changes each time the machine starts.
pub(crate) fn boot_id() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().into()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watch {
    /// The boot in which a process began to work, until that process ends in good order.
    boot: Option<String>,
    /// Open units before this position are run alone.
    pub suspects_before: u64,
    /// The test that has the machine to itself.
    pub alone: Option<Test>,
    pub fatal: Vec<Test>,
}

impl Watch {
    /// Units before `horizon` have been planned. Says whether the machine went down under the last process.
    pub fn begin(&mut self, boot: String, horizon: u64) -> bool {
        let went_down = self.boot.as_ref().is_some_and(|earlier| *earlier != boot);
        let alone = self.alone.take();
        if went_down {
            self.suspects_before = horizon;
            self.fatal.extend(alone);
        }
        self.boot = Some(boot);
        went_down
    }

    pub fn end(&mut self) {
        (self.boot, self.alone) = (None, None);
    }
}
