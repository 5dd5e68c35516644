//! Kinds that rely on what the original was seen to do on its job's inputs.
//!
//! An entry states its fact, with a hash of the inputs that it holds for. Other kinds may run code in more cases than
//! the original did, so these come before all others in a log.

mod guard_with_known_range;
mod mark_unrun_block;
mod narrow_to_known_range;
mod prune_unrun_block;

use crate::transformations::building::prelude::*;

/// Without the right inputs, a faithful replay still applies the entry.
fn obey_knowledge_rules(facts: &Facts, notes: &mut Notes, inputs_hash: u32) -> Result<(), Skip> {
    obey(!facts.has_outlived_observations, Rule::StaleFact)?;
    notes.obey(facts.inputs_hash == Some(inputs_hash), Rule::OtherInputs)
}

/// A 32-bit integer that stays from `low` to `high`, taken as unsigned.
#[derive(Clone, Copy)]
pub(crate) struct KnownRange {
    low: u64,
    high: u64,
}

impl KnownRange {
    fn new(low: u32, high: u32) -> Result<KnownRange, Skip> {
        require(low <= high && high - low < u32::MAX, "the range is empty, or holds every value")?;
        Ok(KnownRange { low: low.into(), high: high.into() })
    }
}
