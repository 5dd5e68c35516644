//! Spreads a number of variants over jobs, in units.

use isomer_store::Supply;

use super::Task;
use super::unit::UNIT_VARIANTS;

/// The tasks of a run by count, each a function of its index.
pub(super) struct Quota {
    /// The jobs that can run, each with the targets that take it.
    jobs: Vec<(u32, Vec<u32>)>,
    /// Those jobs and a counted supply of generated ones. Each round has a unit for every one.
    listed_jobs: u64,
    listed_variants: u64,
    /// The variants that go to an endless supply of generated jobs.
    endless_variants: u64,
}

impl Quota {
    pub fn new(variants: u64, jobs: Vec<(u32, Vec<u32>)>, supply: Supply) -> Self {
        let (counted, endless_variants) = match supply {
            Supply::Count(count) => (count, 0),
            Supply::Percent(1..) if jobs.is_empty() => (0, variants),
            Supply::Percent(percent) => (0, (u128::from(variants) * u128::from(percent) / 100) as u64),
        };
        let listed_jobs = jobs.len() as u64 + counted;
        Self { jobs, listed_jobs, listed_variants: variants - endless_variants, endless_variants }
    }

    pub fn len(&self) -> u64 {
        self.listed_units() + self.endless_units()
    }

    /// The two sorts of unit are mixed evenly. A job whose share is nothing has no task.
    pub fn task(&self, index: u64) -> Option<Task> {
        let endless_before =
            |index: u64| (u128::from(index) * u128::from(self.endless_units()) / u128::from(self.len())) as u64;
        match endless_before(index) {
            before if endless_before(index + 1) > before => Some(self.endless_task(before)),
            before => self.listed_task(index - before),
        }
    }

    fn listed_units(&self) -> u64 {
        let Some(least) = self.listed_variants.checked_div(self.listed_jobs) else { return 0 };
        let spill = if least.is_multiple_of(UNIT_VARIANTS) { self.listed_variants % self.listed_jobs } else { 0 };
        (least.div_ceil(UNIT_VARIANTS) * self.listed_jobs + spill).max(self.listed_jobs)
    }

    fn endless_units(&self) -> u64 {
        self.endless_variants.div_ceil(UNIT_VARIANTS)
    }

    fn listed_task(&self, index: u64) -> Option<Task> {
        let (round, place) = (index / self.listed_jobs, index % self.listed_jobs);
        let share =
            self.listed_variants / self.listed_jobs + u64::from(place < self.listed_variants % self.listed_jobs);
        let offsets = round * UNIT_VARIANTS..share.min((round + 1) * UNIT_VARIANTS);
        match self.jobs.get(place as usize).cloned() {
            Some((job, admitted)) => (!offsets.is_empty()).then_some(Task::Variants { job, offsets, admitted }),
            None => {
                let number = place - self.jobs.len() as u64;
                Some(Task::Generated { numbers: number..number + 1, offsets, is_first_turn: round == 0 })
            }
        }
    }

    fn endless_task(&self, index: u64) -> Task {
        Task::endless(index, (self.endless_variants - index * UNIT_VARIANTS).min(UNIT_VARIANTS), 0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;
    use crate::schedule::offsets_of;

    /// The offsets that each job gets, by whether it is generated and its number.
    fn shares(variants: u64, jobs: u32, supply: Supply) -> BTreeMap<(bool, u64), BTreeSet<u64>> {
        let quota = Quota::new(variants, (0..jobs).map(|job| (job, vec![0])).collect(), supply);
        let mut shares = BTreeMap::<_, BTreeSet<_>>::new();
        for task in (0..quota.len()).filter_map(|index| quota.task(index)) {
            let (is_generated, numbers, offsets) = match task {
                Task::Variants { job, offsets, .. } => (false, u64::from(job)..u64::from(job) + 1, offsets),
                Task::Generated { numbers, offsets, .. } => (true, numbers, offsets),
                other => panic!("{other:?}"),
            };
            for number in numbers {
                let share = shares.entry((is_generated, number)).or_default();
                let offsets = if is_generated { offsets_of(number, &offsets, supply) } else { offsets.clone() };
                offsets.for_each(|offset| assert!(share.insert(offset)));
            }
        }
        assert_eq!(shares.values().map(|share| share.len() as u64).sum::<u64>(), variants);
        shares
    }

    #[test]
    fn jobs_get_even_shares_and_every_counted_job_is_made() {
        for (variants, jobs, counted) in [(1, 3, 0), (7, 20, 4), (100, 3, 0), (25, 3, 0), (2000, 19, 5), (3, 0, 9)] {
            let shares = shares(variants, jobs, Supply::Count(counted));
            let sizes = || shares.values().map(BTreeSet::len);
            assert!(sizes().max().unwrap() - sizes().min().unwrap() <= 1);
            assert_eq!(shares.keys().filter(|(is_generated, _)| *is_generated).count() as u64, counted);
        }
    }

    #[test]
    fn an_endless_supply_gets_its_share_or_all_that_no_job_can_take() {
        for (variants, jobs, generated) in [(1, 2, 0), (103, 3, 51), (2000, 19, 1000), (13, 0, 13)] {
            let shares = shares(variants, jobs, Supply::Percent(50));
            let theirs = shares.iter().filter(|((is_generated, _), _)| *is_generated);
            assert_eq!(theirs.clone().count(), 8 * generated);
            assert_eq!(theirs.map(|(_, share)| share.len()).sum::<usize>(), generated);
        }
    }
}
