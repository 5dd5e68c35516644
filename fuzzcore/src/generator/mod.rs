//! What a pass works with: the variant so far, randomness, fresh ids, sites and operands.

mod declare;
mod naga;
mod pools;
mod random;
mod sites;
mod work;

use std::cell::Cell;

pub(crate) use pools::{Pools, Want};
pub(crate) use random::Random;
pub(crate) use work::MAX_LOOP_LIMIT;

use crate::donors::Donors;
use crate::facts::Facts;
use crate::fuzz::{FuzzOptions, Seed};
use crate::ir::{Id, Module};
use crate::log::Entry;
use crate::original::{Original, Variant};
use crate::passes::{Pass, Reach};
use crate::profile::Reader;
use crate::state::State;
use crate::transformations::{Kind, Rules};

/// The gap that spirv-fuzz leaves too, which makes added ids easy to spot.
const FIRST_ID_GAP: u32 = 100;
/// A variant grows by at most this many words for each entry of its intended length, and a fixed allowance.
const WORDS_PER_ENTRY: usize = 12;
const SPARE_WORDS: usize = 2000;
/// One run of a pass takes at most this many sites. Many short runs build on each other more than a few long ones.
const MAX_SITES: usize = 16;

/// Drawing random numbers and fresh ids takes only `&self`, so both can be mixed freely with reading the module.
pub(crate) struct Generator<'a> {
    state: State,
    log: Vec<Entry>,
    pools: Pools,
    donors: &'a Donors,
    options: &'a FuzzOptions,
    random: Random,
    next_id: Cell<u32>,
    intended_entries: usize,
    max_size: usize,
    spare_work: Cell<work::Work>,
    rate: u32,
    quota: usize,
    reach: Reach,
    /// `None` unless the profile is naga's.
    readable: Option<naga::Readable>,
}

impl<'a> Generator<'a> {
    pub fn new(original: &Original, donors: &'a Donors, options: &'a FuzzOptions, seed: Seed) -> Self {
        let random = Random::new(seed);
        let intended_entries = random.skewed_low(options.entries.clone());
        let mut generator = Generator {
            state: original.state.clone(),
            log: Vec::with_capacity(intended_entries.min(4096) + 256),
            pools: original.pools.clone(),
            donors,
            options,
            random,
            next_id: Cell::new(original.module().bound() + FIRST_ID_GAP),
            intended_entries,
            max_size: original.module().size()
                + SPARE_WORDS.saturating_add(intended_entries.saturating_mul(WORDS_PER_ENTRY)),
            spare_work: Cell::new(work::Work::BUDGET),
            rate: 0,
            quota: 0,
            reach: Reach::Adds,
            readable: None,
        };
        if options.profile.reader == Reader::Naga {
            generator.readable = Some(generator.as_readable(original.module().naga_obstacles()));
        }
        generator
    }

    pub fn run(&mut self, pass: &Pass, rate: u32) {
        self.quota = self.random.within(1..=MAX_SITES.min(self.intended_entries.max(1)));
        (self.rate, self.reach) = (rate, pass.reach);
        (pass.run)(self);
        self.stay_readable();
    }

    pub fn finish(self) -> Variant {
        Variant { module: self.state.module, log: self.log.into() }
    }

    pub fn module(&self) -> &Module {
        &self.state.module
    }

    pub fn facts(&self) -> &Facts {
        &self.state.facts
    }

    pub fn donors(&self) -> &'a Donors {
        self.donors
    }

    pub fn options(&self) -> &'a FuzzOptions {
        self.options
    }

    pub fn random(&self) -> &Random {
        &self.random
    }

    /// The length of the log so far.
    pub fn entries(&self) -> usize {
        self.log.len()
    }

    /// Applies and logs an entry, unless its kind is left out, its precondition fails or it would break a rule.
    pub fn apply<T: Kind>(&mut self, entry: T) -> Option<()> {
        if !self.options.filter.allows(T::NAME) {
            return None;
        }
        self.state.apply(&entry, Rules::NONE).ok()?;
        self.log.push(entry.into());
        self.pools.catch_up(&self.state.module);
        Some(())
    }

    /// Applies the entry that `entry` makes around a fresh id, and gives that id.
    pub fn define<T: Kind>(&mut self, entry: impl FnOnce(u32) -> T) -> Option<Id> {
        let id = self.fresh();
        self.apply(entry(id)).map(|()| Id(id))
    }

    pub fn fresh(&self) -> u32 {
        self.fresh_run(1)
    }

    /// The first of `count` consecutive fresh ids.
    pub fn fresh_run(&self, count: u32) -> u32 {
        self.next_id.replace(self.next_id.get() + count)
    }

    /// True at the running pass's own rate.
    pub fn fires(&self) -> bool {
        self.random.chance(self.rate)
    }

    /// How many times a pass that has no sites repeats: once, and again while it fires.
    pub fn repetitions(&self) -> usize {
        1 + (1..self.quota).take_while(|_| self.fires()).count()
    }

    /// Whether the variant can grow by this many words. Passes ask before adding more than a few instructions at once.
    pub fn has_room_for(&self, words: usize) -> bool {
        self.module().size() + words <= self.max_size
    }

    pub fn is_full(&self) -> bool {
        self.log.len() >= self.intended_entries || !self.has_room_for(0)
    }
}
