//! What a campaign or a worker tells its user while it runs.

use isomer_harness::Description;
use isomer_store::{RunRecord, SkippedJob, Status, Store};

use crate::Refused;

pub enum Event<'a> {
    /// An input is left out.
    Refused(&'a Refused),
    /// A run has begun, or been resumed, with `findings` so far.
    Started { run: &'a RunRecord, resumed: bool, findings: usize },
    /// A job is set aside on a target.
    Skipped(&'a SkippedJob),
    /// A unit has ended.
    Tested { variants: u64, tests: u64 },
    /// The run has met a finding for the first time, and the store holds it.
    Found { store: &'a Store, run: &'a RunRecord, description: &'a Description, status: Status },
    /// Something has happened to the fleet.
    Fleet(String),
    /// Something is wrong, and the work goes on.
    Warning(String),
}

pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);
