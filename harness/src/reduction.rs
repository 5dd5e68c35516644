//! Makes a finding's shader itself small, while its failure stays the same.

use isomer_drivers::{Isolation, PoolError};
use isomer_fuzzcore::{Interest, Module, Reducer, Risk, Traits};
use isomer_job::Outputs;

use crate::limits::Patience;
use crate::standalone::{Examination, Examiner};
use crate::{FindingKind, Place, Reduced, Suspect, Trial};

/// A reduction ends after this many candidates.
const MOST_CANDIDATES: u32 = 3000;

/// The result is one of the last few candidates that were kept: the latest to pass the full checks.
const LAST_FEW: usize = 6;

/// What a reduction has left.
#[derive(Default)]
pub(crate) struct Reduction {
    pub reduced: Option<Reduced>,
    /// Those of a reduction that was cut short say nothing.
    pub traits: Option<Traits>,
    /// What ended it early.
    pub halt: Option<PoolError>,
}

/// Where a candidate must be free of undefined behaviour to be kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Definedness {
    Sampled,
    Whole,
}

struct Search<'a> {
    examiner: &'a Examiner<'a>,
    patience: Patience,
    definedness: Definedness,
    candidates_left: u32,
    kept: Vec<Module>,
    halt: Option<PoolError>,
}

impl Trial<'_> {
    /// Reduces `start`, which fails as `suspect` does. `wrong` is where the suspect's outputs are wrong.
    pub(crate) fn reduce(&self, suspect: &Suspect, wrong: &[Place], start: &[u32]) -> Reduction {
        // A smaller shader is no longer slow, and resetting a GPU hundreds of times may take its machine down.
        let is_worthwhile = !matches!(suspect.failure.kind, FindingKind::SlowCompile | FindingKind::DeviceLost);
        let examiner = is_worthwhile.then(|| Examiner::new(self, suspect, wrong)).flatten();
        let (Some(examiner), Ok(module)) = (examiner, Module::from_words(start)) else {
            return Reduction::default();
        };
        // A cut may leave a picture undefined at pixels that the search does not look at. It then starts again.
        let mut attempts = [Definedness::Sampled, Definedness::Whole].into_iter();
        let reduction = attempts.find_map(|it| self.reduce_with(&examiner, suspect, module.clone(), it));
        reduction.unwrap_or_default()
    }

    /// `None` if what the search ends with is undefined.
    fn reduce_with(
        &self,
        examiner: &Examiner,
        suspect: &Suspect,
        module: Module,
        definedness: Definedness,
    ) -> Option<Reduction> {
        let mut search = Search { definedness, kept: vec![module.clone()], ..self.search(examiner, suspect) };
        let mut reducer = Reducer::new(module);
        let is_complete = reducer.finish(&mut |module, risk| search.interest(module, risk)).is_ok();
        let Search { kept, halt, .. } = search;
        if halt.is_some() {
            return Some(Reduction { halt, ..Reduction::default() });
        }
        let last_few = kept.iter().rev().take(if suspect.failure.is_about_time() { 1 } else { LAST_FEW });
        let mut defined =
            last_few.filter_map(|module| Some((module, examiner.expected(&module.to_words())?))).peekable();
        defined.peek()?;
        let checked =
            defined.find_map(|(module, expected)| match self.checked(examiner, module.to_words(), expected) {
                Ok(None) if !suspect.failure.is_about_time() => None,
                // What is left of a hang may be merely slow. It is then no example, but it shows what takes the time.
                Ok(reduced) => Some(Reduction { reduced, traits: is_complete.then(|| Traits::of(module)), halt: None }),
                Err(error) => Some(Reduction { halt: Some(error), ..Reduction::default() }),
            });
        Some(checked.unwrap_or_default())
    }

    /// The traits of what a few large cuts leave of `module`.
    pub(crate) fn rough_traits(
        &self,
        examiner: &Examiner,
        suspect: &Suspect,
        module: Module,
    ) -> Result<Traits, PoolError> {
        let (mut search, mut reducer) = (self.search(examiner, suspect), Reducer::new(module));
        _ = reducer.rough_out(&mut |module, risk| search.interest(module, risk));
        search.halt.map_or_else(|| Ok(Traits::of(reducer.module())), Err)
    }

    fn search<'a>(&self, examiner: &'a Examiner, suspect: &Suspect) -> Search<'a> {
        let patience = Patience::new(self.search_limit(suspect));
        Search {
            examiner,
            patience,
            definedness: Definedness::Sampled,
            candidates_left: MOST_CANDIDATES,
            kept: Vec::new(),
            halt: None,
        }
    }

    /// A reduced shader must fail in a fresh child.
    fn checked(
        &self,
        examiner: &Examiner,
        words: Vec<u32>,
        expected: Option<Outputs>,
    ) -> Result<Option<Reduced>, PoolError> {
        let examination =
            examiner.examine(&words, Risk::MayBeInvalid, &Patience::new(self.limits().slow()), Isolation::Fresh)?;
        let Examination::Fails(run, wrong) = examination else { return Ok(None) };
        let actual = run.outputs().cloned();
        Ok(Some(Reduced { words, expected, wrong: actual.as_ref().map(|actual| Place::mask(&wrong, actual)), actual }))
    }
}

impl Search<'_> {
    fn interest(&mut self, module: &Module, risk: Risk) -> Interest {
        if self.candidates_left == 0 || self.patience.is_spent() {
            return Interest::Stop;
        }
        self.candidates_left -= 1;
        let words = module.to_words();
        let is_defined = || self.definedness == Definedness::Sampled || self.examiner.expected(&words).is_some();
        match self.examiner.examine(&words, risk, &self.patience, Isolation::Shared) {
            Ok(Examination::Fails(..)) if !is_defined() => Interest::Boring,
            Ok(Examination::Fails(..)) => {
                self.kept.drain(..self.kept.len().saturating_sub(LAST_FEW));
                self.kept.push(module.clone());
                Interest::Interesting
            }
            Ok(Examination::Passes | Examination::Inconclusive) => Interest::Boring,
            Err(halt) => {
                self.halt = Some(halt);
                Interest::Stop
            }
        }
    }
}
