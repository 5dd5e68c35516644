//! Shrinks a suspect's log and optimiser passes while its failure stays the same.

use std::time::Duration;

use isomer_drivers::{Isolation, PoolError};
use isomer_fuzzcore::{Interest, ShrinkOptions, Variant, shrink};

use crate::limits::Patience;
use crate::subject::complaint;
use crate::{Case, Judgement, Suspect, Trial};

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
    patience: Patience,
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
            let mut search = Search { trial: self, patience: Patience::new(limit), so_far: shrunk };
            search.run();
            shrunk = search.so_far;
            let halt = shrunk.halt.take();
            match halt
                .map_or_else(|| self.attempt(&shrunk.best.case, final_limit, Isolation::Fresh), Err)
                .map(Judgement::suspect)
            {
                Ok(Some(again)) if suspect.failure.recurs_as(&again.failure) => shrunk.best.run = again.run,
                Ok(_) => {
                    shrunk = shrunk.start_again(suspect);
                    continue;
                }
                // What has only outlasted a short limit is no example of a hang.
                Err(halt) if suspect.failure.is_about_time() => {
                    shrunk = Shrunk { halt: Some(halt), ..shrunk.start_again(suspect) };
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

impl Search<'_> {
    fn run(&mut self) {
        self.shrink_passes();
        loop {
            let minimal = self.shrink_log();
            if !self.shrink_passes() {
                self.so_far.minimal = minimal && self.so_far.halt.is_none() && !self.patience.is_spent();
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
        if so_far.halt.is_some() || self.patience.is_spent() {
            return Interest::Stop;
        }
        let run = match self.trial.run(case, self.patience.limit, Isolation::Shared) {
            Ok(run) => run,
            Err(halt) => {
                so_far.halt = Some(halt);
                return Interest::Stop;
            }
        };
        so_far.runs += 1;
        self.patience.note(&run);
        let Some(seen) = self.trial.judge(case, run).suspect() else {
            return Interest::Boring;
        };
        if !so_far.best.failure.recurs_as(&seen.failure) {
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
