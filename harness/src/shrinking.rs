//! Shrinks a suspect's log and optimiser passes while its failure stays the same.

use std::time::Duration;

use isomer_drivers::{Isolation, PoolError};
use isomer_fuzzcore::{Interest, ShrinkOptions, Variant, shrink};

use crate::subject::complaint;
use crate::{Case, Failure, FindingKind, Judgement, Suspect, Trial};

/// A search ends once its candidates have run to their time limit for about this long in all.
const MOST_WAITING: Duration = Duration::from_secs(20);
const FEWEST_WAITS: u32 = 4;

pub(crate) struct Shrunk {
    pub best: Suspect,
    /// Whether no single entry or pass can go.
    pub minimal: bool,
    /// A minimal case that is slow too, but not slow enough to be the example.
    milder: Option<Case>,
    pub runs: usize,
    /// A candidate for each other failure that turned up.
    pub strays: Vec<Suspect>,
    /// What ended the search early.
    pub halt: Option<PoolError>,
}

impl Shrunk {
    pub fn untouched(suspect: Suspect) -> Self {
        Self {
            minimal: suspect.case.is_unchanged(),
            best: suspect,
            milder: None,
            runs: 0,
            strays: Vec::new(),
            halt: None,
        }
    }

    /// A case whose final entry sets the failure off. That of a log which is not minimal says nothing.
    pub fn telling(&self) -> Option<&Case> {
        self.minimal.then_some(&self.best.case).or(self.milder.as_ref())
    }

    /// The suspect as it was, with what this search has learnt.
    fn start_again(self, suspect: &Suspect) -> Self {
        let milder = self.telling().filter(|_| suspect.failure.is_about_time()).cloned();
        Self { milder, runs: self.runs, ..Self::untouched(suspect.clone()) }
    }
}

struct Search<'a> {
    trial: &'a Trial<'a>,
    limit: Duration,
    /// How many more candidates may run to the limit.
    waits_left: u32,
    so_far: Shrunk,
}

impl Trial<'_> {
    /// Shrinks a steady suspect. Gives `None` if the result does not fail in a fresh child, unless that is a matter
    /// of time, where it has run to the long limit once and stays as it was.
    pub(crate) fn shrink(&self, suspect: &Suspect) -> Option<Shrunk> {
        if suspect.case.is_unchanged() {
            return Some(Shrunk::untouched(suspect.clone()));
        }
        let limits = self.limits();
        // A short limit may lead the search to a shader that is merely slow. Then it starts again.
        let final_limit = if suspect.failure.is_about_time() { limits.slow() } else { limits.confirming() };
        let mut shrunk = Shrunk::untouched(suspect.clone());
        for limit in [self.search_limit(suspect), final_limit] {
            let mut search = Search { trial: self, limit, waits_left: waits_within(limit), so_far: shrunk };
            search.run();
            shrunk = search.so_far;
            if shrunk.halt.is_some() {
                return Some(shrunk);
            }
            match self.attempt(&shrunk.best.case, final_limit, Isolation::Fresh).map(Judgement::suspect) {
                Ok(Some(again)) if is_same(&suspect.failure, &again.failure) => shrunk.best.run = again.run,
                Ok(_) => {
                    shrunk = shrunk.start_again(suspect);
                    continue;
                }
                Err(halt) => shrunk.halt = Some(halt),
            }
            return Some(shrunk);
        }
        suspect.failure.is_about_time().then_some(shrunk)
    }

    /// The time limit for a search's candidates.
    pub(crate) fn search_limit(&self, suspect: &Suspect) -> Duration {
        match suspect.failure.is_about_time() {
            true => self.limits().shrinking(),
            false => self.limits().screening().max(suspect.run.wall * 2),
        }
    }
}

/// How many of a search's candidates may run to `limit`.
pub(crate) fn waits_within(limit: Duration) -> u32 {
    FEWEST_WAITS.max(MOST_WAITING.div_duration_f64(limit) as u32)
}

/// Under a shorter limit than confirmed it, a slow compile looks like a hang.
fn is_same(wanted: &Failure, seen: &Failure) -> bool {
    wanted == seen
        || wanted.kind == FindingKind::SlowCompile && seen.kind == FindingKind::Hang && seen.culprit == wanted.culprit
}

impl Search<'_> {
    fn run(&mut self) {
        self.shrink_passes();
        loop {
            let minimal = self.shrink_log();
            if !self.shrink_passes() {
                self.so_far.minimal = minimal && self.so_far.halt.is_none() && self.waits_left > 0;
                return;
            }
        }
    }

    /// Says whether no single entry can go.
    fn shrink_log(&mut self) -> bool {
        let start = self.so_far.best.case.clone();
        let case_of = |variant: &Variant| start.with(variant.to_words(), variant.log.clone());
        let original = self.trial.subject.original(start.shader);
        let mut test = |variant: &Variant| match case_of(variant) {
            case if case.words == start.words => Interest::Interesting,
            case => self.interest(&case),
        };
        let Ok(shrunk) = shrink(original, &start.log, &ShrinkOptions::default(), &mut test) else {
            return false;
        };
        self.so_far.best.case = case_of(&shrunk.variant);
        shrunk.minimal
    }

    /// Removes halves, then quarters and so on, of the passes. Says whether any went.
    fn shrink_passes(&mut self) -> bool {
        let before = self.so_far.best.case.passes.len();
        let mut chunk = before;
        while chunk > 0 {
            let mut at = 0;
            while at < self.so_far.best.case.passes.len() {
                let mut case = self.so_far.best.case.clone();
                case.passes.drain(at..case.passes.len().min(at + chunk));
                match self.interest(&case) {
                    Interest::Interesting => {}
                    Interest::Boring => at += chunk,
                    Interest::Stop => return false,
                }
            }
            chunk /= 2;
        }
        self.so_far.best.case.passes.len() < before
    }

    /// Runs a candidate, and keeps it as the best if it fails in the wanted way.
    fn interest(&mut self, case: &Case) -> Interest {
        let so_far = &mut self.so_far;
        if so_far.halt.is_some() || self.waits_left == 0 {
            return Interest::Stop;
        }
        let judgement = match self.trial.attempt(case, self.limit, Isolation::Shared) {
            Ok(judgement) => judgement,
            Err(halt) => {
                so_far.halt = Some(halt);
                return Interest::Stop;
            }
        };
        so_far.runs += 1;
        let Some(seen) = judgement.suspect() else {
            return Interest::Boring;
        };
        self.waits_left -= u32::from(seen.failure.is_about_time());
        if !is_same(&so_far.best.failure, &seen.failure) {
            if !so_far.strays.iter().any(|s| s.failure == seen.failure) {
                so_far.strays.push(seen);
            }
            return Interest::Boring;
        }
        if !matches!(complaint(&case.words), Ok(None)) {
            return Interest::Boring;
        }
        (so_far.best.case, so_far.best.run) = (seen.case, seen.run);
        Interest::Interesting
    }
}
