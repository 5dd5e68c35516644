//! Decides which of isomer's own passes a variant uses, and when.

use std::collections::VecDeque;

use super::Pass;
use super::own::{FIRST, LAST, REPEATED};
use crate::generator::Generator;
use crate::kinds::Kinds;

/// A variant with few kinds has many entries of each, which can meet.
const PERCENTS_ENABLED: [u32; 3] = [15, 35, 60];
/// A pass is dropped once it has found nothing to do this often.
const MAX_IDLE_RUNS: u32 = 3;

#[derive(Default)]
pub(super) struct OwnSchedule {
    pub first: VecDeque<&'static Pass>,
    pub last: VecDeque<&'static Pass>,
    enabled: Vec<Enabled>,
    /// The pass that was given out last, by position, and the length of the log before it.
    latest: Option<(usize, usize)>,
}

struct Enabled {
    pass: &'static Pass,
    weight: u32,
    idle_runs: u32,
}

impl OwnSchedule {
    /// With classic kinds it is empty, and draws no random number.
    pub fn new(generator: &Generator) -> OwnSchedule {
        let (options, random) = (generator.options(), generator.random());
        if options.kinds == Kinds::Classic {
            return OwnSchedule::default();
        }
        let enable = |pass: &Pass, percent| {
            options.uses_every_pass() || random.chance(options.leanings.chance_of(pass.name, percent))
        };
        let once = |table: &'static [(Pass, u32)]| {
            table.iter().filter(|(pass, percent)| enable(pass, *percent)).map(|(pass, _)| pass).collect()
        };
        let percent = random.one_of(PERCENTS_ENABLED);
        let repeated = REPEATED.iter().filter(|(pass, _)| enable(pass, percent) && options.filter.allows(pass.name));
        let enabled = repeated.map(|(pass, weight)| Enabled { pass, weight: *weight, idle_runs: 0 }).collect();
        OwnSchedule { first: once(FIRST), last: once(LAST), enabled, latest: None }
    }

    /// Ends the repeated passes.
    pub fn stop(&mut self) {
        self.enabled.clear();
    }

    /// A repeated pass, unless these have had their share of the variant so far.
    pub fn next(&mut self, generator: &Generator, classic_passes_are_done: bool) -> Option<&'static Pass> {
        if let Some((position, _)) = self.latest.take().filter(|&(_, entries)| entries == generator.entries()) {
            self.enabled[position].idle_runs += 1;
            self.enabled.retain(|enabled| enabled.idle_runs < MAX_IDLE_RUNS);
        }
        let (own, classic) = generator.percents_spent();
        if self.enabled.is_empty() || own >= 100 || (own > classic && !classic_passes_are_done) {
            return None;
        }
        let mut ticket = generator.random().below(self.enabled.iter().map(|enabled| enabled.weight as usize).sum());
        let position = self.enabled.iter().position(|enabled| {
            let is_drawn = ticket < enabled.weight as usize;
            ticket = ticket.saturating_sub(enabled.weight as usize);
            is_drawn
        })?;
        self.latest = Some((position, generator.entries()));
        Some(self.enabled[position].pass)
    }
}
