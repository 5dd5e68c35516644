//! Turns Ctrl-C and `SIGTERM` into a flag.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::exit::Exit;

/// The first signal sets the flag, and a later one ends the process at once. The store survives either.
pub fn watch() -> Arc<AtomicBool> {
    // `timeout` and CI runners signal the process and then its group, which is one request.
    const ONE_REQUEST: Duration = Duration::from_secs(1);
    let [interrupt, is_repeat] = [false; 2].map(AtomicBool::new).map(Arc::new);
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, is_repeat.clone())
            .and_then(|_| flag::register(signal, interrupt.clone()))
            .expect("these signals can be handled");
    }
    let watched = interrupt.clone();
    thread::spawn(move || {
        loop {
            let was_set = watched.load(Ordering::Relaxed);
            thread::sleep(ONE_REQUEST);
            is_repeat.store(was_set, Ordering::Relaxed);
        }
    });
    interrupt
}
