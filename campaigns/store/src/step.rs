//! What came of a unit, in the form in which a worker sends it and the store takes it.

use isomer_harness::{Conclusion, Description, FindingId, Known, Rejected, Rejection};
use isomer_job::reflect::words_to_bytes;
use serde::{Deserialize, Serialize};

use crate::{Files, Tally, finding_files};

/// Units are ordered by position. On a fleet each target is a lane, and on one machine all are one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnitId {
    pub position: u64,
    pub lane: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub unit: UnitId,
    pub epoch: u64,
    /// The unit was interrupted. Only its sightings are kept, until it is repeated.
    pub provisional: bool,
    /// The name under which its tests are counted.
    pub job: String,
    pub worker: Option<String>,
    pub tally: Tally,
    pub sightings: Vec<Sighting>,
    pub admissions: Vec<Admission>,
    pub replay: Option<Replay>,
}

/// What became of a test that did not pass.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub job: String,
    pub seed: u64,
    pub target: String,
    pub sighted: Sighted,
}

/// A [`Conclusion`], with its evidence packed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Sighted {
    Example(Box<Example>),
    Duplicate(FindingId),
    Rejected { rejection: Rejection, reason: String, zip: Vec<u8> },
    SetAside(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    pub description: Description,
    pub known: Known,
    /// The lowest is the finding's best example.
    pub(crate) rank: i64,
    pub(crate) zip: Vec<u8>,
}

/// Whether a target takes a job. Both are indices into the setup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Admission {
    pub job: u32,
    pub target: u32,
    pub admitted: bool,
}

/// What replaying one of the baseline's findings showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    pub id: FindingId,
    /// The baseline's stamp for the finding.
    pub accepted: String,
    pub outcome: Replayed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replayed {
    /// The bug is there, and has this id with today's driver.
    Present(FindingId),
    Gone,
    Untestable(String),
}

impl Sighted {
    /// An unsorted suspect leaves only a count.
    pub fn of(conclusion: Conclusion) -> Option<Self> {
        Some(match conclusion {
            Conclusion::Found(finding, known) => {
                let (rank, zip) = (finding.rank(), finding_files(&finding).to_zip(""));
                Self::Example(Box::new(Example { description: finding.description, known: *known, rank, zip }))
            }
            Conclusion::Duplicate(id) => Self::Duplicate(id),
            Conclusion::Rejected(rejected) => {
                let zip = rejected_files(&rejected).to_zip("");
                Self::Rejected { rejection: rejected.rejection, reason: rejected.reason, zip }
            }
            Conclusion::SetAside(reason) => Self::SetAside(reason),
            Conclusion::Unsorted => return None,
        })
    }
}

fn rejected_files(rejected: &Rejected) -> Files {
    let mut files = Files::default();
    files.add("original.spv", words_to_bytes(&rejected.original));
    files.add("variant.spv", words_to_bytes(&rejected.variant));
    files.add("variant.transformations", rejected.log.to_binary());
    files.add("reason.txt", format!("{}\n", rejected.reason));
    files
}
