//! Measures CPU time, with that of child processes.

use std::cell::Cell;
use std::time::Duration;

use isomer_drivers::Cpu;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::time::ClockId;

thread_local! {
    /// What other processes have spent at this thread's request.
    static DELEGATED: Cell<Cpu> = Cell::default();
}

/// Adds another process's time to the measurements in progress on this thread.
pub(crate) fn charge(time: Cpu) {
    DELEGATED.set(DELEGATED.get() + time);
}

/// Does `work`, and gives what the targets' children spent on it.
pub fn of_children<T>(work: impl FnOnce() -> T) -> (T, Cpu) {
    let start = DELEGATED.get();
    let result = work();
    (result, DELEGATED.get().since(start))
}

/// Does `work`, and gives the seconds that this thread and the processes it used spent on it.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let now = || {
        let own = ClockId::CLOCK_THREAD_CPUTIME_ID.now();
        Duration::from(own.expect("every thread has a CPU clock")) + DELEGATED.get().total() + isomer_job::tool_time()
    };
    let start = now();
    let result = work();
    (result, (now() - start).as_secs_f64())
}

/// The seconds spent so far by this process, and by those of its descendants that have ended.
pub fn process_seconds() -> f64 {
    [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN]
        .into_iter()
        .map(|who| getrusage(who).expect("a process may ask for its own usage"))
        .map(|usage| (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
        .sum()
}
