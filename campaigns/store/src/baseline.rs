//! What a team already knows: findings, flakes and skips.

use glob::Pattern;
use isomer_harness::{Description, FindingId, FindingKind};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    pub findings: Vec<Accepted>,
    pub flakes: Vec<Flake>,
    pub skips: Vec<Skip>,
}

/// What people have said of a finding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub note: Option<String>,
    pub ticket: Option<String>,
}

/// A known finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    pub id: FindingId,
    pub target: String,
    pub kind: FindingKind,
    pub signature: String,
    /// From the baseline file's folder.
    pub bundle: String,
    /// When it was last accepted. What earlier runs showed of it counts only since then.
    #[serde(default)]
    pub accepted: String,
    #[serde(default)]
    pub fixed: bool,
    pub note: Option<String>,
    pub ticket: Option<String>,
}

/// The finding with this id, or else the flaky findings of these jobs on these targets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flake {
    pub id: Option<FindingId>,
    pub job: Option<String>,
    pub target: Option<String>,
    pub signature: Option<String>,
    pub note: Option<String>,
    pub ticket: Option<String>,
}

/// Jobs that are not to be run on some targets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Skip {
    pub job: String,
    pub target: Option<String>,
    pub note: Option<String>,
}

impl Baseline {
    /// Why `job` is not to be run on `target`, if it is not.
    pub fn skip(&self, job: &str, target: &str) -> Option<String> {
        let skip = self.skips.iter().find(|skip| matches(&skip.job, job) && allows(&skip.target, target))?;
        Some(skip.note.as_ref().map_or("it is on the list of skips".into(), |note| format!("on request: {note}")))
    }
}

impl Accepted {
    pub(crate) fn remark(&self) -> Remark {
        Remark { note: self.note.clone(), ticket: self.ticket.clone() }
    }
}

impl Flake {
    pub(crate) fn covers(&self, finding: &Description) -> bool {
        match &self.id {
            Some(id) => *id == finding.id,
            None => {
                finding.kind == FindingKind::Flaky
                    && allows(&self.job, &finding.job)
                    && allows(&self.target, &finding.target)
                    && allows(&self.signature, &finding.signature)
            }
        }
    }
}

/// Whether `name` is `pattern`, or fits it as a glob.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern == name || Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

fn allows(pattern: &Option<String>, name: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| matches(pattern, name))
}
