//! Applies a log to an original.

use std::fmt;

use crate::ir::Module;
use crate::log::{Entry, Log};
use crate::original::{Original, Variant};
use crate::state::{Applied, State};
use crate::transformations::{Rule, Rules, Skip};

/// What to do with an entry that spirv-fuzz would apply, but that breaks a soundness rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Apply it, and report the breach.
    Faithful,
    /// Skip it.
    Strict,
}

/// A soundness rule that an applied entry broke. The variant may then be invalid, or compute something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Breach {
    /// The entry's position in the log that was replayed, from 0.
    pub entry: usize,
    pub kind: &'static str,
    pub rule: Rule,
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "entry {} ({}) {}", self.entry + 1, self.kind, self.rule)
    }
}

#[derive(Clone, Debug)]
pub struct Replayed {
    pub variant: Variant,
    pub breaches: Vec<Breach>,
}

/// Applies each entry whose precondition holds, and skips the others.
pub fn replay(original: &Original, log: &Log, strictness: Strictness) -> Replayed {
    let mut replayer = Replayer::new(original, log);
    for entry in log.entries() {
        _ = replayer.step(entry, strictness);
    }
    replayer.finish()
}

/// A replay that is driven one entry at a time.
#[derive(Clone, Debug)]
pub struct Replayer {
    state: State,
    steps: usize,
    applied: Vec<Entry>,
    breaches: Vec<Breach>,
}

impl Replayer {
    /// `log` holds every entry that may be given to [`Replayer::step`]: overflow ids start above all of its ids.
    pub fn new(original: &Original, log: &Log) -> Replayer {
        let state = original.state.for_replay_of(log.entries());
        Replayer { state, steps: 0, applied: Vec::with_capacity(log.len()), breaches: Vec::new() }
    }

    /// Applies an entry and gives the rules that it broke, or says why it was skipped.
    pub fn step(&mut self, entry: &Entry, strictness: Strictness) -> Result<Rules, Skip> {
        let index = self.steps;
        self.steps += 1;
        let allowed = if strictness == Strictness::Faithful { Rules::ALL } else { Rules::NONE };
        let Applied { breaches, .. } = entry.apply_to(&mut self.state, allowed)?;
        self.breaches.extend(breaches.iter().map(|rule| Breach { entry: index, kind: entry.name(), rule }));
        self.applied.push(entry.clone());
        Ok(breaches)
    }

    pub fn module(&self) -> &Module {
        &self.state.module
    }

    pub fn finish(self) -> Replayed {
        Replayed { variant: Variant { module: self.state.module, log: self.applied.into() }, breaches: self.breaches }
    }
}

impl State {
    pub fn for_replay_of<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>) -> State {
        let largest = entries.into_iter().flat_map(Entry::fresh_ids).max().unwrap_or(0);
        let mut state = self.clone();
        state.overflow = Some(self.module.bound().max(largest.saturating_add(1)));
        state
    }
}
