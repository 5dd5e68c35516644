//! A log under consideration, with the variant that it gives.

use crate::log::{Entry, Log};
use crate::original::{Original, Variant};
use crate::state::Applied;
use crate::transformations::Rules;

/// An entry as the search handles it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step<'a> {
    /// Its position in the log that shrinking began with.
    pub position: usize,
    pub entry: &'a Entry,
    /// The rules that it broke there, and so may still break.
    pub allowed: Rules,
}

pub(super) struct Candidate {
    pub variant: Variant,
    /// The position and allowed rules of each entry of the variant's log.
    origins: Vec<(usize, Rules)>,
}

impl Candidate {
    pub fn whole(original: &Original, log: &Log) -> Candidate {
        let steps =
            log.entries().iter().enumerate().map(|(position, entry)| Step { position, entry, allowed: Rules::ALL });
        Candidate::replay(original, &steps.collect::<Vec<_>>())
    }

    /// Keeps the steps that apply.
    pub fn replay(original: &Original, steps: &[Step]) -> Candidate {
        let mut state = original.state.for_replay_of(steps.iter().map(|step| step.entry));
        let (mut entries, mut origins) = (Vec::new(), Vec::new());
        for step in steps {
            if let Ok(Applied { breaches, completed }) = step.entry.apply_to(&mut state, step.allowed) {
                entries.push(completed.unwrap_or_else(|| step.entry.clone()));
                origins.push((step.position, breaches));
            }
        }
        Candidate { variant: Variant { module: state.module, log: entries.into() }, origins }
    }

    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.variant.log.entries().iter().zip(&self.origins).map(|(entry, &(position, allowed))| Step {
            position,
            entry,
            allowed,
        })
    }
}
