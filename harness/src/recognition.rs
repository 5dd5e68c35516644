//! Recognises a duplicate of a known finding without paying for a shrink.

use std::collections::BTreeSet;

use isomer_drivers::{Isolation, PoolError};
use isomer_fuzzcore::{Log, Module, Risk, Strictness, Traits};

use crate::limits::Patience;
use crate::signature::Trigger;
use crate::standalone::{Examination, Examiner};
use crate::{Case, FindingId, Judgement, Known, Place, Suspect, Trial};

pub(crate) enum Recognition {
    Duplicate(FindingId, Certainty),
    Novel(Box<Remainder>),
}

/// How well a duplicate is told from another bug.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Certainty {
    /// It has the same message, or it passes without an operation that few bugs need.
    High,
    Low,
}

/// A suspect that still fails with the known triggers taken out.
pub(crate) struct Remainder {
    pub suspect: Suspect,
    /// An original has no log to take them out of, so this is its shader without them.
    pub edited: Option<Vec<u32>>,
}

impl Trial<'_> {
    /// Takes out one known trigger after another. If the failure goes with one, it is that finding's.
    pub(crate) fn recognise<'k>(
        &self,
        known: &'k [Known],
        suspect: &Suspect,
        wrong: &[Place],
    ) -> Result<Recognition, PoolError> {
        let mut remainder = Remainder { suspect: suspect.clone(), edited: None };
        let mut alike = self.alike(known, suspect);
        let Some(first) = alike.first() else { return Ok(Recognition::Novel(Box::new(remainder))) };
        if suspect.failure.identifies_itself() {
            return Ok(Recognition::Duplicate(first.id.clone(), Certainty::High));
        }
        let Ok(mut module) = Module::from_words(&suspect.case.words) else {
            return Ok(Recognition::Novel(Box::new(remainder)));
        };
        let traits = Traits::of(&module);
        alike.retain(|known| known.fits(&traits));
        if alike.is_empty() {
            return Ok(Recognition::Novel(Box::new(remainder)));
        }
        let (examiner, patience) = (Examiner::new(self, suspect, wrong), Patience::new(self.limits().screening()));

        let (mut tried, mut undecided) = (BTreeSet::new(), Vec::new());
        let (distinctive, vague): (Vec<_>, Vec<_>) = alike.into_iter().partition(|known| known.is_distinctive());
        let telling = |known: &'k Known| known.telling_traits().map(Traits::telling);
        for (index, &known) in distinctive.iter().enumerate() {
            if !tried.insert(telling(known)) {
                let is_open = undecided.iter().any(|&first| telling(first) == telling(known));
                undecided.extend((is_open && known.is_typical(distinctive[..index].iter().copied())).then_some(known));
                continue;
            }
            let edited = known.traits.as_ref().and_then(|traits| traits.removed_from(&module));
            let (Some(examiner), Some(edited)) = (&examiner, edited) else {
                undecided.push(known);
                continue;
            };
            let words = edited.to_words();
            match examiner.examine(&words, Risk::Slight, &patience, Isolation::Shared)? {
                Examination::Passes => return Ok(Recognition::Duplicate(known.id.clone(), Certainty::High)),
                Examination::Fails(..) if known.fits(&Traits::of(&edited)) => undecided.push(known),
                Examination::Fails(..) => {
                    module = edited;
                    match suspect.case.is_original() {
                        true => remainder.edited = Some(words),
                        false => _ = self.passes_without(&known.trigger, &mut remainder.suspect)?,
                    }
                }
                Examination::Inconclusive => undecided.push(known),
            }
        }
        undecided.extend(vague);

        let mut tried = BTreeSet::new();
        for known in undecided.iter().filter(|known| tried.insert((&known.trigger.kind, &known.trigger.pass))) {
            if self.passes_without(&known.trigger, &mut remainder.suspect)? {
                return Ok(Recognition::Duplicate(known.id.clone(), Certainty::Low));
            }
        }
        // What no entry or single operation stands for, a loop say, must at least survive the first cuts.
        undecided.retain(|known| known.telling_traits().is_some() && known.trigger.pass.is_none());
        if let Some(examiner) = examiner.filter(|_| suspect.case.is_original() && !undecided.is_empty()) {
            let rough = self.rough_traits(&examiner, suspect, module)?;
            let covered = undecided.iter().filter_map(|known| Some((known.telling_traits()?, &known.id)));
            let closest = covered.filter(|(traits, _)| rough.cover(traits)).max_by_key(|(t, _)| t.telling().len());
            if let Some((_, id)) = closest {
                return Ok(Recognition::Duplicate(id.clone(), Certainty::Low));
            }
        }
        Ok(Recognition::Novel(Box::new(remainder)))
    }

    /// A known crash ends a run before another bug can show. This is the variant without its trigger, if that fails in
    /// another way.
    pub(crate) fn unmasked(&self, known: &[Known], suspect: &Suspect) -> Result<Option<Suspect>, PoolError> {
        let crash = self.alike(known, suspect).into_iter().next().filter(|_| suspect.run.outputs().is_none());
        let Some(pruned) = crash.and_then(|known| self.without(&known.trigger, &suspect.case)) else { return Ok(None) };
        let again = self.attempt(&pruned, self.limits().screening(), Isolation::Shared)?;
        Ok(again.suspect().filter(|other| other.failure != suspect.failure))
    }

    /// Runs `suspect` less what looks like `trigger`. If it still fails, it is left so.
    fn passes_without(&self, trigger: &Trigger, suspect: &mut Suspect) -> Result<bool, PoolError> {
        let Some(pruned) = self.without(trigger, &suspect.case) else { return Ok(false) };
        match self.attempt(&pruned, self.limits().screening(), Isolation::Shared)? {
            Judgement::Passed => return Ok(true),
            Judgement::Failed(still) if still.failure == suspect.failure => *suspect = *still,
            Judgement::Failed(_) | Judgement::Unsupported(_) => {}
        }
        Ok(false)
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

impl Known {
    /// Whether a module with these traits could have this bug.
    fn fits(&self, traits: &Traits) -> bool {
        self.traits.as_ref().is_none_or(|reduced| traits.cover(reduced))
    }

    fn is_distinctive(&self) -> bool {
        self.traits.as_ref().is_some_and(Traits::is_distinctive)
    }
}

/// Whether to shrink a duplicate all the same, in case it is another bug or a smaller example.
///
/// A finding met n times is shrunk about √n times if its duplicates are uncertain. It is shrunk about log n times if
/// they are certain, or if each step costs a time limit.
pub(crate) fn is_sampled(known: &[Known], id: &FindingId, certainty: Certainty, suspect: &Suspect) -> bool {
    let shrinks = known.iter().filter(|known| known.id == *id).count() as u32;
    let one_in = match certainty == Certainty::High || suspect.failure.is_about_time() {
        true => 2u64.saturating_pow(3 + shrinks),
        false => 1 + u64::from(shrinks),
    };
    let hash = blake3::hash(&isomer_job::reflect::words_to_bytes(&suspect.case.words));
    let (draw, _) = hash.as_bytes().split_first_chunk().expect("a hash has 32 bytes");
    u64::from_le_bytes(*draw).is_multiple_of(one_in)
}
