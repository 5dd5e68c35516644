//! Bounds the loop iterations that a variant adds to each invocation.
//!
//! lavapipe 22 silently leaves loops after 65,535 iterations, and a slow variant wastes the campaign's time.

use super::Generator;
use crate::ir::{Block, Func};

/// The weight of a block in a loop: the iterations that an original may run in all.
const IN_A_LOOP: u64 = 5000;
/// The weight of a block that runs once. It limits such places to 200 iterations, which every pixel pays for.
const ONCE: u64 = 100;
pub(super) const BUDGET: u64 = 20_000;

impl Generator<'_> {
    /// Reserves `iterations` more for each run of `block`, if the budget allows. Dead blocks are free.
    pub fn afford_iterations(&self, block: Block, iterations: u64) -> bool {
        let cost = self.weight(block, &mut 64).saturating_mul(iterations);
        self.spare_work.get().checked_sub(cost).map(|left| self.spare_work.set(left)).is_some()
    }

    fn weight(&self, block: Block, visits: &mut u32) -> u64 {
        let module = self.module();
        if self.facts().is_dead(module, block) {
            return 0;
        }
        let calls = self.calls_weight(module.owner(block), visits);
        if module.loops_running(block).next().is_some() { calls.max(IN_A_LOOP) } else { calls }
    }

    fn calls_weight(&self, func: Func, visits: &mut u32) -> u64 {
        let module = self.module();
        // A livesafe function may be given more calls later.
        if *visits == 0 || self.facts().is_livesafe(module, func) {
            return u64::MAX;
        }
        *visits -= 1;
        let sites = module.calls_of(func).filter_map(|call| module.block_of(call));
        sites.fold(if module.is_entry_point(func) { ONCE } else { 0 }, |sum, site| {
            sum.saturating_add(self.weight(site, visits))
        })
    }
}
