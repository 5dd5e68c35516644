//! A job as one JSON file, the form in which findings keep it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use thiserror::Error;

use crate::{Inconsistency, Job, Mismatch};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    format: u32,
    job: Cow<'a, Job>,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Debug, Error)]
pub enum StoredJobError {
    #[error("{0}")]
    Json(#[from] serde_json::Error),
    #[error("the job is in format {0}, and this release reads format {FORMAT}: use a newer isomer")]
    Format(u32),
    #[error(transparent)]
    Inconsistent(#[from] Inconsistency),
    #[error(transparent)]
    Mismatch(#[from] Mismatch),
}

impl Job {
    /// The whole job, with a format version. It names no other file.
    pub fn to_json(&self) -> String {
        let stored = Stored { format: FORMAT, job: Cow::Borrowed(self) };
        serde_json::to_string(&stored).expect("a job has no map keys that JSON cannot hold")
    }

    /// Reads what [`Job::to_json`] wrote, and checks it as thoroughly as any job file.
    pub fn from_json(text: &str) -> Result<Self, StoredJobError> {
        let Header { format } = serde_json::from_str(text)?;
        if format != FORMAT {
            return Err(StoredJobError::Format(format));
        }
        let job = serde_json::from_str::<Stored<'_>>(text)?.job.into_owned();
        job.check_consistency()?;
        job.check_bindings(&[])?;
        Ok(job)
    }
}
