//! A results folder, read and written: the SQLite database, finding folders and bundles.
//!
//! The database is the truth. Every other file in the folder is a view that can be rebuilt from it.

mod baseline;
mod bundle;
mod files;
mod folder;
mod groups;
mod merge;
mod privacy;
mod reading;
mod records;
mod setup;
mod status;
mod step;
mod tally;
mod writing;

pub use baseline::{Accepted, Baseline, Flake, Remark, Skip, matches};
pub use bundle::{BundleError, DRIVER_CODE, REDUCED_PREFIX, finding_files, output_stem, read_finding, scrubbed_files};
pub use files::Files;
pub use folder::{Store, StoreError, VIEW};
pub use merge::{MergeError, merge};
pub use reading::{Lesson, finding_from_zip};
pub use records::*;
pub use setup::{Budget, Limits, Recipe, Setup, Shard, Supply};
pub use status::Status;
pub use step::{Admission, Example, Replay, Replayed, Sighted, Sighting, Step, UnitId};
pub use tally::{CpuSeconds, Tally, TargetTally};
