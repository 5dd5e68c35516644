//! Recognises a duplicate of a known finding without paying for a shrink.

use isomer_drivers::{Culprit, Isolation, PoolError};
use isomer_fuzzcore::{Log, Strictness};
use serde::{Deserialize, Serialize};

use crate::signature::Trigger;
use crate::{Case, FindingId, FindingKind, Judgement, Suspect, Trial};

/// What one shrink taught about a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Known {
    pub id: FindingId,
    /// `None` for a tool's bug, which is one finding on whichever target it shows.
    pub(crate) target: Option<String>,
    pub(crate) kind: FindingKind,
    /// The failure as [`crate::Failure`] displays it.
    pub(crate) failure: String,
    pub(crate) signature: String,
    pub(crate) trigger: Trigger,
}

pub(crate) enum Recognition {
    Duplicate(FindingId),
    /// It still fails with the known triggers taken out, as here.
    Novel(Box<Suspect>),
}

impl Trial<'_> {
    /// The known findings that failed on this target as `suspect` does.
    pub(crate) fn alike<'k>(&self, known: &'k [Known], suspect: &Suspect) -> Vec<&'k Known> {
        let (target, failure) = (&self.rig.target().name, suspect.failure.to_string());
        // Until it is confirmed, a slow compile is a hang.
        let may_be_slow = |known: &Known| {
            (known.kind, suspect.failure.kind) == (FindingKind::SlowCompile, FindingKind::Hang)
                && known.target.is_none() == (suspect.failure.culprit == Culprit::Tool)
        };
        let alike = |known: &&Known| {
            known.target.as_ref().is_none_or(|own| own == target)
                && (known.failure == failure || may_be_slow(known))
                && known.kind != FindingKind::Flaky
        };
        known.iter().filter(alike).collect()
    }

    /// Takes out one known trigger after another. If the failure goes with one, it is that finding's.
    pub(crate) fn recognise(&self, known: &[Known], suspect: &Suspect) -> Result<Recognition, PoolError> {
        let mut remainder = suspect.clone();
        for known in self.alike(known, suspect) {
            if suspect.failure.identifies_itself() {
                return Ok(Recognition::Duplicate(known.id.clone()));
            }
            let Some(pruned) = self.without(&known.trigger, &remainder.case) else {
                continue;
            };
            match self.attempt(&pruned, self.limits().screening(), Isolation::Shared)? {
                Judgement::Passed => return Ok(Recognition::Duplicate(known.id.clone())),
                Judgement::Failed(still) if still.failure == suspect.failure => remainder = *still,
                Judgement::Failed(_) | Judgement::Unsupported(_) => {}
            }
        }
        Ok(Recognition::Novel(Box::new(remainder)))
    }

    /// `case` less what looks like `trigger`, if it has any.
    fn without(&self, trigger: &Trigger, case: &Case) -> Option<Case> {
        if let Some(pass) = &trigger.pass {
            let mut pruned = case.clone();
            pruned.passes.retain(|other| other != pass);
            return (pruned.passes.len() < case.passes.len()).then_some(pruned);
        }
        let kind = trigger.kind.as_ref()?;
        let others = case.log.entries().iter().filter(|e| e.name() != kind);
        let log: Log = others.cloned().collect();
        (log.len() < case.log.len()).then(|| self.subject.replay(case, &log, Strictness::Strict))
    }
}

/// Whether to shrink a duplicate all the same, in case it is another bug or a smaller example.
///
/// A finding met n times is shrunk about √n times if only its trigger tells it from another bug. It is shrunk about
/// log n times if its message does, or if each step costs a time limit.
pub(crate) fn is_sampled(known: &[Known], id: &FindingId, Suspect { case, failure, .. }: &Suspect) -> bool {
    let shrinks = known.iter().filter(|known| known.id == *id).count() as u32;
    let one_in = match failure.identifies_itself() || failure.is_about_time() {
        true => 2u64.saturating_pow(3 + shrinks),
        false => 1 + 2 * u64::from(shrinks),
    };
    case.seed.is_some_and(|seed| {
        let hash = blake3::hash(&seed.to_le_bytes());
        let (draw, _) = hash.as_bytes().split_first_chunk().expect("a hash has 32 bytes");
        u64::from_le_bytes(*draw).is_multiple_of(one_in)
    })
}
