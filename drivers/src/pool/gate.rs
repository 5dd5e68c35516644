//! Shares a GPU among the runs of every pool that uses it.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::Device;

/// By vendor and device id, so that two drivers or two APIs on one GPU share a gate.
static GATES: Mutex<BTreeMap<[Option<String>; 2], Arc<Gate>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
pub(super) struct Gate {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    in_flight: usize,
    /// The runs that have the device to themselves, or wait for that. They go first.
    loners: usize,
    resets: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// As one of at most this many runs.
    Among(usize),
    Alone,
}

/// The right to use the GPU, until dropped.
pub(super) struct Turn<'a> {
    gate: &'a Gate,
    access: Access,
}

impl Gate {
    pub fn of(device: &Device) -> Arc<Self> {
        let key = ["vendorID", "deviceID"].map(|name| device.properties.get(name).cloned());
        let mut gates = GATES.lock().unwrap_or_else(PoisonError::into_inner);
        gates.entry(key).or_default().clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn enter(&self, access: Access) -> Turn<'_> {
        let mut state = self.state();
        state.loners += usize::from(access == Access::Alone);
        let must_wait = |state: &mut State| match access {
            Access::Among(limit) => state.loners > 0 || state.in_flight >= limit.max(1),
            Access::Alone => state.in_flight > 0,
        };
        let waited = self.changed.wait_while(state, must_wait);
        waited.unwrap_or_else(PoisonError::into_inner).in_flight += 1;
        Turn { gate: self, access }
    }

    /// How often a run has hung the GPU or lost its device.
    pub fn resets(&self) -> u64 {
        self.state().resets
    }

    pub fn count_reset(&self) {
        self.state().resets += 1;
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.gate.state();
        state.in_flight -= 1;
        state.loners -= usize::from(self.access == Access::Alone);
        self.gate.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::thread;

    use super::*;

    #[test]
    fn no_turn_has_more_company_than_it_allows() {
        let (gate, inside) = (Gate::default(), AtomicUsize::new(0));
        let take_turns = || {
            for (access, most) in [(Access::Among(2), 2), (Access::Alone, 1)].repeat(20) {
                let _turn = gate.enter(access);
                inside.fetch_add(1, SeqCst);
                thread::sleep(std::time::Duration::from_micros(100));
                assert!(inside.fetch_sub(1, SeqCst) <= most);
            }
        };
        thread::scope(|scope| {
            for _ in 0..5 {
                scope.spawn(take_turns);
            }
        });
    }
}
