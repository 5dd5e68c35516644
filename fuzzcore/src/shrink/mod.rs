//! Finds a short log that still gives an interesting variant.
//!
//! A test costs a run on a driver, and a replay next to nothing, so the search spends replays to save tests. It
//! bisects for the last entry that the failure needs, finds by replay alone the earlier entries without which that
//! one would be skipped, and tries just those. It cuts down the functions that are still added, and ends by
//! checking that no single entry can go.

mod candidate;
mod cuts;
mod functions;
mod judge;
mod search;

use thiserror::Error;

use self::candidate::Candidate;
use self::judge::Judge;
use crate::log::Log;
use crate::original::{Original, Variant};

/// A test's verdict on a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    Interesting,
    Boring,
    /// End the search now, with the best log so far.
    Stop,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShrinkOptions {
    /// The most tests to run, not counting the first, of the whole log.
    pub max_tests: usize,
}

impl Default for ShrinkOptions {
    fn default() -> Self {
        ShrinkOptions { max_tests: usize::MAX }
    }
}

#[derive(Clone, Debug)]
pub struct Shrunk {
    /// Its log holds the overflow ids that were drawn, so it replays to exactly the words that were tested.
    pub variant: Variant,
    /// The tests that were run, not counting the first. No module is tested twice.
    pub tests: usize,
    /// False if the search was stopped before it showed that no single entry can go.
    pub minimal: bool,
}

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum ShrinkError {
    #[error("the variant that the whole log gives is not interesting")]
    NotInteresting,
    #[error("stopped before the whole log was tested")]
    Stopped,
}

/// Removes entries while `test` finds the variant interesting. No entry comes to break a rule that it did not
/// break in `log`.
pub fn shrink(
    original: &Original,
    log: &Log,
    options: &ShrinkOptions,
    test: &mut dyn FnMut(&Variant) -> Interest,
) -> Result<Shrunk, ShrinkError> {
    let whole = Candidate::whole(original, log);
    match test(&whole.variant) {
        Interest::Interesting => {}
        Interest::Boring => return Err(ShrinkError::NotInteresting),
        Interest::Stop => return Err(ShrinkError::Stopped),
    }
    let mut judge = Judge::new(original, whole, options.max_tests, test);
    let minimal = search::isolate_needed_entries(&mut judge)
        .and_then(|()| functions::reduce_added_functions(&mut judge))
        .and_then(|()| search::remove_spare_entries(&mut judge))
        .is_ok();
    Ok(judge.finish(minimal))
}
