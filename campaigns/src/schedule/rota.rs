//! Gives jobs their turns in one lane of a run by time.
//!
//! A job is vetted just before its first turn, so that neither a large corpus nor one slow original holds up
//! the tests.

use std::collections::{BTreeMap, VecDeque};

use isomer_store::{Setup, Supply};
use serde::{Deserialize, Serialize};

use super::Task;
use super::prices::Prices;
use super::steering::HEAVIEST;
use super::unit::UNIT_VARIANTS;

/// What a lane has handed out.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Turns {
    all: u64,
    generated: u64,
    vetted: u32,
}

/// The jobs that some target of the lane takes.
#[derive(Default)]
pub(super) struct Rota {
    newcomers: VecDeque<u32>,
    others: VecDeque<u32>,
    /// What each job has saved towards its next turn.
    credits: BTreeMap<u32, u32>,
    pub prices: Prices,
}

impl Rota {
    pub fn admit(&mut self, job: u32) {
        self.newcomers.push_back(job);
    }

    /// For a job that may have had its turns in an earlier process.
    pub fn readmit(&mut self, job: u32) {
        self.others.push_back(job);
    }

    pub fn dismiss(&mut self, job: u32) {
        [&mut self.newcomers, &mut self.others].into_iter().for_each(|queue| queue.retain(|&other| other != job));
    }

    /// Whether it has no task until another job is admitted.
    pub fn is_idle(&self, setup: &Setup, turns: &Turns) -> bool {
        let has_jobs = !self.newcomers.is_empty() || !self.others.is_empty();
        !has_jobs && turns.vetted as usize == setup.jobs.len() && generated_share(setup) == 0.0
    }

    /// No two turns have one `position`, so it picks their seeds.
    pub fn next(
        &mut self,
        setup: &Setup,
        turns: &mut Turns,
        position: u64,
        weights: &BTreeMap<String, u32>,
        admitted: impl Fn(u32) -> Vec<u32>,
    ) -> Option<Task> {
        if self.is_idle(setup, turns) {
            return None;
        }
        let first = sharded(setup, position) * UNIT_VARIANTS;
        let is_generated_turn = (turns.generated + 1) as f64 <= generated_share(setup) * (turns.all + 1) as f64;
        turns.all += 1;
        if !is_generated_turn {
            if self.newcomers.is_empty() && (turns.vetted as usize) < setup.jobs.len() {
                turns.vetted += 1;
                return Some(Task::Vet(turns.vetted - 1));
            }
            if let Some(job) = self.newcomers.pop_front().or_else(|| self.next_in_credit(setup, weights)) {
                self.others.push_back(job);
                return Some(Task::Variants { job, offsets: first..first + UNIT_VARIANTS, admitted: admitted(job) });
            }
        }
        let turn = sharded(setup, turns.generated);
        turns.generated += 1;
        let Supply::Count(count) = setup.generated else { return Some(Task::endless(turn, UNIT_VARIANTS, first)) };
        let (number, is_first_turn) = (turn % count, turn < count);
        let offsets = first..first + if is_first_turn { 1 } else { UNIT_VARIANTS };
        Some(Task::Generated { numbers: number..number + 1, offsets, is_first_turn })
    }

    /// A job earns its weight each time round, and a turn costs the heaviest weight that there can be, or more if it is slow.
    fn next_in_credit(&mut self, setup: &Setup, weights: &BTreeMap<String, u32>) -> Option<u32> {
        loop {
            let job = self.others.pop_front()?;
            let credit = self.credits.entry(job).or_default();
            *credit += weights.get(&setup.jobs[job as usize]).copied().unwrap_or(100);
            if let Some(change) = credit.checked_sub(self.prices.scale(job, HEAVIEST)) {
                *credit = change;
                return Some(job);
            }
            self.others.push_back(job);
        }
    }
}

/// The part of the turns that goes to generated jobs.
fn generated_share(setup: &Setup) -> f64 {
    match setup.generated {
        Supply::Count(count) => count as f64 / (count + setup.jobs.len() as u64).max(1) as f64,
        Supply::Percent(percent) => f64::from(percent) / 100.0,
    }
}

/// The shard's `index`th number. No other shard has it.
fn sharded(setup: &Setup, index: u64) -> u64 {
    setup.shard.map_or(index, |shard| index * u64::from(shard.of) + u64::from(shard.number - 1))
}
