//! Spreads a number of variants over jobs, in units.

use isomer_store::Unit;

/// The seeds in a whole unit.
pub(crate) const UNIT_SEEDS: u32 = 8;

/// The units of a run by count. Each round has one for every job.
pub(crate) struct Plan {
    pub variants: u64,
    /// The jobs that can run, in order. Never empty.
    pub jobs: Vec<u32>,
}

impl Plan {
    pub fn unit(&self, position: u64) -> Unit {
        let jobs = self.jobs.len() as u64;
        Unit { round: (position / jobs) as u32, job: self.jobs[(position % jobs) as usize] }
    }

    /// How many seeds the unit at `position` has. After one with none, so have all.
    pub fn seeds(&self, position: u64) -> u32 {
        let jobs = self.jobs.len() as u64;
        let share = self.variants / jobs + u64::from(position % jobs < self.variants % jobs);
        let earlier = position / jobs * u64::from(UNIT_SEEDS);
        share.saturating_sub(earlier).min(UNIT_SEEDS.into()) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variant_is_in_one_unit_and_jobs_get_even_shares() {
        for (variants, jobs) in [(1, 3), (7, 20), (100, 3), (2000, 19)] {
            let plan = Plan { variants, jobs: (0..jobs).collect() };
            let mut shares = vec![0; jobs as usize];
            for position in (0..).take_while(|&position| plan.seeds(position) > 0) {
                shares[plan.unit(position).job as usize] += u64::from(plan.seeds(position));
            }
            assert_eq!(shares.iter().sum::<u64>(), variants);
            assert!(shares[0] - shares[jobs as usize - 1] <= 1);
        }
    }
}
