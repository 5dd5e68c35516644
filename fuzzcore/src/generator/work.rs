//! Bounds the work that a variant adds: to each invocation, and to a compiler that inlines every call.
//!
//! lavapipe 22 silently leaves loops after 65,535 iterations, and a slow variant wastes the campaign's time.

use super::Generator;
use crate::ir::{Block, Func};

/// The weight of a block in a loop: the iterations that an original may run in all.
const IN_A_LOOP: u64 = 5000;
/// The weight of a block that runs once. It limits such places to 200 iterations, which every pixel pays for.
const ONCE: u64 = 100;
pub(super) const BUDGET: u64 = 20_000;
/// The instructions that new calls may add to a fully inlined shader.
pub(super) const INLINING_BUDGET: u64 = 4000;
/// How often a livesafe function may take a back edge, over all its loops.
pub(crate) const MAX_LOOP_LIMIT: usize = 4;
/// Straight code counts against the budget too, at this rate.
const INSTRUCTIONS_PER_ITERATION: u64 = 32;

impl Generator<'_> {
    /// Reserves what a call of `callee` in `block` costs, if the budgets allow. It never takes more than half of the
    /// work that is left.
    pub fn afford_call(&self, block: Block, callee: Func) -> bool {
        let copies = self.copies(self.module().owner(block), &mut 64).max(1);
        let allowance = self.spare_inlining.get() / copies;
        let mut left = allowance;
        let Some(steps) = self.steps_of(callee, &mut left) else {
            return false;
        };
        let iterations = steps.div_ceil(INSTRUCTIONS_PER_ITERATION);
        let is_affordable = self.weight(block, &mut 64).saturating_mul(iterations) <= self.spare_work.get() / 2
            && self.afford_iterations(block, iterations);
        if is_affordable {
            self.spare_inlining.set(self.spare_inlining.get() - (allowance - left) * copies);
        }
        is_affordable
    }

    /// Reserves `iterations` more for each run of `block`, if the budget allows. Dead blocks are free.
    pub fn afford_iterations(&self, block: Block, iterations: u64) -> bool {
        let cost = self.weight(block, &mut 64).saturating_mul(iterations);
        self.spare_work.get().checked_sub(cost).map(|left| self.spare_work.set(left)).is_some()
    }

    /// At most how many instructions one call of a livesafe function runs. Every instruction of the function, with
    /// its calls inlined, is taken from `allowance`.
    fn steps_of(&self, func: Func, allowance: &mut u64) -> Option<u64> {
        let module = self.module();
        let mut total: u64 = 0;
        for block in module.blocks(func) {
            let mut steps = if module.is_loop_header(block) { INSTRUCTIONS_PER_ITERATION } else { 0 };
            for inst in module.body(block) {
                *allowance = allowance.checked_sub(1)?;
                let called = module.callee(inst).map_or(Some(0), |callee| self.steps_of(callee, allowance))?;
                steps = steps.saturating_add(called).saturating_add(1);
            }
            if !self.facts().is_dead(module, block) {
                let runs = if module.loops_running(block).next().is_some() { MAX_LOOP_LIMIT as u64 + 1 } else { 1 };
                total = total.saturating_add(steps.saturating_mul(runs));
            }
        }
        Some(total)
    }

    /// How often a function occurs in a fully inlined shader.
    fn copies(&self, func: Func, visits: &mut u32) -> u64 {
        let module = self.module();
        if *visits == 0 {
            return u64::MAX;
        }
        *visits -= 1;
        let callers = module.calls_of(func).filter_map(|call| module.function_of(call));
        callers.fold(module.is_entry_point(func).into(), |sum, caller| sum.saturating_add(self.copies(caller, visits)))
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
