//! Runs the test on candidates, remembers its verdicts, and keeps the best candidate.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use super::candidate::{Candidate, Step};
use super::{Interest, Shrunk};
use crate::original::{Original, Variant};

/// The test asked to stop, or the tests are used up.
pub(super) struct Stopped;

pub(super) struct Judge<'a> {
    pub original: &'a Original,
    best: Rc<Candidate>,
    verdicts: HashMap<u64, bool>,
    tests: usize,
    max_tests: usize,
    test: &'a mut dyn FnMut(&Variant) -> Interest,
}

impl<'a> Judge<'a> {
    pub fn new(
        original: &'a Original,
        interesting: Candidate,
        max_tests: usize,
        test: &'a mut dyn FnMut(&Variant) -> Interest,
    ) -> Self {
        let verdicts = HashMap::from([(fingerprint(&interesting), true)]);
        Judge { original, best: Rc::new(interesting), verdicts, tests: 0, max_tests, test }
    }

    /// The candidate that was last found interesting.
    pub fn best(&self) -> Rc<Candidate> {
        Rc::clone(&self.best)
    }

    /// Whether these steps give an interesting variant, which then becomes the best.
    pub fn accepts(&mut self, steps: &[Step]) -> Result<bool, Stopped> {
        let candidate = Candidate::replay(self.original, steps);
        let fingerprint = fingerprint(&candidate);
        let is_interesting = match self.verdicts.get(&fingerprint) {
            Some(&known) => known,
            None => self.run_test(&candidate.variant)?,
        };
        self.verdicts.insert(fingerprint, is_interesting);
        if is_interesting {
            self.best = Rc::new(candidate);
        }
        Ok(is_interesting)
    }

    pub fn finish(self, minimal: bool) -> Shrunk {
        Shrunk { variant: self.best.variant.clone(), tests: self.tests, minimal }
    }

    fn run_test(&mut self, variant: &Variant) -> Result<bool, Stopped> {
        if self.tests == self.max_tests {
            return Err(Stopped);
        }
        self.tests += 1;
        match (self.test)(variant) {
            Interest::Interesting => Ok(true),
            Interest::Boring => Ok(false),
            Interest::Stop => Err(Stopped),
        }
    }
}

fn fingerprint(candidate: &Candidate) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(candidate.variant.to_words())
}
