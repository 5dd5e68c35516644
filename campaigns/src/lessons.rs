//! Shares what shrinking teaches between units, without letting timing decide a run by count.
//!
//! There, a unit learns only from itself and from units well before it. It waits for those only when
//! it has a suspect, by when they have nearly always ended.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use isomer_harness::Known;
use isomer_store::Unit;

use crate::plan::Plan;

/// The most units that lie between one and those it learns from.
const LONGEST_LAG: u64 = 4096;

pub(crate) struct Lessons {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    known: BTreeMap<Unit, Vec<Known>>,
    /// Every position before this has ended, and so have those in `ended`.
    frontier: u64,
    ended: BTreeSet<u64>,
}

/// One unit's access to the lessons. The unit has ended when this is dropped.
pub(crate) struct Pupil<'a> {
    lessons: &'a Lessons,
    pub unit: Unit,
    /// Its plan and its position there, in a run by count.
    place: Option<(&'a Plan, u64)>,
}

impl Lessons {
    pub fn new(recorded: Vec<(Unit, Known)>) -> Self {
        let mut state = State::default();
        for (unit, known) in recorded {
            state.known.entry(unit).or_default().push(known);
        }
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// For a unit of a run by time, which learns all that it can.
    pub fn pupil(&self, unit: Unit) -> Pupil<'_> {
        Pupil { lessons: self, unit, place: None }
    }

    /// Every earlier position must have been given a pupil, or be about to.
    pub fn pupil_at<'a>(&'a self, plan: &'a Plan, position: u64) -> Pupil<'a> {
        Pupil { lessons: self, unit: plan.unit(position), place: Some((plan, position)) }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pupil<'_> {
    pub fn known(&self) -> Vec<Known> {
        let state = self.lessons.lock();
        let Some((plan, position)) = self.place else {
            return state.known.values().flatten().cloned().collect();
        };
        // The lag starts small, while duplicates are most likely, and grows to keep any number of
        // workers busy.
        let horizon = position - (position / 2).min(LONGEST_LAG);
        let waited = self.lessons.changed.wait_while(state, |state| state.frontier < horizon);
        let state = waited.unwrap_or_else(PoisonError::into_inner);
        let earlier = state.known.range(..plan.unit(horizon)).map(|(_, known)| known);
        earlier.chain(state.known.get(&self.unit)).flatten().cloned().collect()
    }

    pub fn teach(&self, known: Known) {
        self.lessons.lock().known.entry(self.unit).or_default().push(known);
    }
}

impl Drop for Pupil<'_> {
    fn drop(&mut self) {
        let Some((_, position)) = self.place else { return };
        let State { frontier, ended, .. } = &mut *self.lessons.lock();
        ended.insert(position);
        while ended.remove(frontier) {
            *frontier += 1;
        }
        self.lessons.changed.notify_all();
    }
}
