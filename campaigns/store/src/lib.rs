//! A results folder, read and written: the SQLite database, finding folders and bundles.
//!
//! The database is the truth. Every other file in the folder is a view that can be rebuilt from it.

mod bundle;
mod files;
mod folder;
mod privacy;
mod reading;
mod records;
mod tally;
mod writing;

pub use bundle::{BundleError, DRIVER_CODE, REDUCED_PREFIX, finding_files, output_stem, read_finding, scrubbed_files};
pub use files::Files;
pub use folder::{Store, StoreError, VIEW};
pub use records::*;
pub use tally::{CpuSeconds, Tally, TargetTally};
