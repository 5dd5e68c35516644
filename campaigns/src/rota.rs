//! Gives jobs their turns in a run by time.
//!
//! A job is vetted at its first turn, so that neither a large corpus nor one slow original holds up
//! the tests.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use isomer_store::Unit;

pub(crate) struct Rota {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// Each waiting job's next unit.
    queue: VecDeque<Unit>,
    /// Turns that have been taken and not yet answered.
    taken: usize,
}

/// A job's turn. The job gets another only if it is renewed.
pub(crate) struct Turn<'a> {
    rota: &'a Rota,
    pub unit: Unit,
}

impl Rota {
    /// `done` are the units that earlier processes worked on.
    pub fn new(jobs: usize, done: impl Iterator<Item = Unit>) -> Self {
        let mut units: Vec<_> = (0..jobs as u32).map(|job| Unit { round: 0, job }).collect();
        for unit in done {
            let next = &mut units[unit.job as usize].round;
            *next = (unit.round + 1).max(*next);
        }
        units.sort();
        Self { state: Mutex::new(State { queue: units.into(), taken: 0 }), changed: Condvar::new() }
    }

    /// Waits for a turn. There is none once every job has left.
    pub fn take(&self) -> Option<Turn<'_>> {
        let must_wait = |state: &mut State| state.queue.is_empty() && state.taken > 0;
        let waited = self.changed.wait_while(self.lock(), must_wait);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        let unit = state.queue.pop_front()?;
        state.taken += 1;
        Some(Turn { rota: self, unit })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn<'_> {
    /// Queues the job's next unit, and gives this one.
    pub fn renew(self) -> Unit {
        let next = Unit { round: self.unit.round + 1, ..self.unit };
        self.rota.lock().queue.push_back(next);
        self.unit
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.rota.lock().taken -= 1;
        self.rota.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resumed_rota_repeats_no_unit_and_ends_when_its_jobs_leave() {
        let unit = |round, job| Unit { round, job };
        let rota = Rota::new(2, [unit(0, 0), unit(1, 0), unit(0, 1)].into_iter());
        assert_eq!(rota.take().unwrap().renew(), unit(1, 1));
        assert_eq!(rota.take().unwrap().unit, unit(2, 0));
        assert_eq!(rota.take().unwrap().unit, unit(2, 1));
        assert!(rota.take().is_none());
    }
}
