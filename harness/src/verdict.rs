//! Decides whether a suspect can be held against its target.

use crate::subject::complaint;
use crate::{Rejection, Suspect, Trial};

pub(crate) enum Verdict {
    /// The target is at fault. The text says what is known about the right result.
    Upheld(String),
    /// The variant is at fault, or cannot be checked, for this reason.
    Rejected(Rejection, String),
}

impl Trial<'_> {
    /// Asked when a case first fails, and again of what shrinking leaves.
    pub(crate) fn verdict(&self, suspect: &Suspect) -> Verdict {
        match complaint(&suspect.case.words) {
            Ok(None) => Verdict::Upheld("The shader passes spirv-val for Vulkan.".into()),
            Ok(Some(complaint)) => Verdict::Rejected(Rejection::Invalid, complaint),
            Err(error) => Verdict::Rejected(Rejection::Unconfirmed, error.to_string()),
        }
    }
}
