//! Why a campaign or a worker cannot go on.

use std::io;
use std::path::PathBuf;

use isomer_drivers::PoolError;
use isomer_harness::{FindingId, SetupError};
use isomer_store::StoreError;
use rayon::ThreadPoolBuildError;

use crate::config::{FileError, UnknownTarget};
use crate::fleet::FleetError;

#[derive(Debug, thiserror::Error)]
pub enum CampaignError {
    #[error("cannot read {}: {cause}", .path.display())]
    NoInput { path: PathBuf, cause: io::Error },
    #[error("{} holds no job", .0.display())]
    NoJobs(PathBuf),
    #[error("a tolerance is given for `{0}`, and no job that can be used has that name")]
    NoSuchJob(String),
    #[error("none of the jobs can be used")]
    AllRefused { lacks_tool: bool },
    #[error("{} is a second campaign file, and a run has one", .0.display())]
    TwoCampaigns(PathBuf),
    #[error("a worker runs no command that it is sent; give --through to the workers, or to a target that they name")]
    ToolOnFleet,
    #[error("a worker needs a server; give --server, or the key `server`")]
    NoServer,
    #[error("the run had no baseline; name the file with --baseline")]
    NoBaseline,
    #[error("the run has no finding `{0}`")]
    NoSuchFinding(FindingId),
    #[error("interrupted before the run began")]
    Interrupted,
    #[error("a test ended in a panic, which is isomer's own bug")]
    Panic,
    #[error("cannot start the workers: {0}")]
    Workers(#[from] ThreadPoolBuildError),
    #[error(transparent)]
    UnknownTarget(#[from] UnknownTarget),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Target(#[from] PoolError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Fleet(#[from] FleetError),
}
