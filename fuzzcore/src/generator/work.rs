//! Bounds the work that a variant adds: to each invocation, and to a compiler that inlines every call.
//!
//! lavapipe 22 silently leaves loops after 65,535 iterations, and a slow variant wastes the campaign's time. Dead code
//! is not free: that driver runs it with all lanes masked off, and each loop in it once.

use std::array::from_fn;

use super::Generator;
use crate::ir::{Block, Func};

/// How often a livesafe function may take a back edge, over all its loops.
pub(crate) const MAX_LOOP_LIMIT: usize = 4;

/// An amount of each sort of work, or a factor for each. Arithmetic on it saturates.
#[derive(Clone, Copy)]
pub(super) struct Work {
    /// Instructions of the shader once it is fully inlined.
    size: u64,
    /// Instructions that an invocation runs.
    steps: u64,
    iterations: u64,
}

impl Work {
    pub const BUDGET: Work = Work { size: 1000, steps: 3000, iterations: 20_000 };
    const NONE: Work = Work { size: 0, steps: 0, iterations: 0 };
    const UNKNOWN: Work = Work { size: u64::MAX, steps: u64::MAX, iterations: u64::MAX };
    /// The weight of a block that runs once. It limits such places to 200 iterations, which every pixel pays for.
    const ONCE: Work = Work { size: 1, steps: 1, iterations: 100 };

    fn parts(self) -> [u64; 3] {
        [self.size, self.steps, self.iterations]
    }

    fn zip(self, other: Work, combine: fn(u64, u64) -> u64) -> Work {
        let [size, steps, iterations] = from_fn(|index| combine(self.parts()[index], other.parts()[index]));
        Work { size, steps, iterations }
    }

    fn plus(self, other: Work) -> Work {
        self.zip(other, u64::saturating_add)
    }

    fn times(self, other: Work) -> Work {
        self.zip(other, u64::saturating_mul)
    }

    fn fits_in(self, limit: Work) -> bool {
        self.parts().into_iter().zip(limit.parts()).all(|(part, limit)| part <= limit)
    }
}

/// The iterations that an original may run in all. Passing the driver's cap spoils a test, so this is the worst case.
const ITERATIONS_OF_ORIGINAL: u64 = 5000;
/// Where they have been counted, this allows for the loops that a variant puts around them.
const ADDED_TRIPS: u64 = 3;
/// The trips of one loop. A wrong guess only costs time, so this is a typical case.
const TYPICAL_TRIPS: u64 = 8;
/// A block that takes more functions than this to weigh is too costly for anything.
const MAX_VISITS: u32 = 64;

impl Generator<'_> {
    /// Reserves `iterations` more for each run of `block`, if the budget allows.
    pub fn afford_iterations(&self, block: Block, iterations: u64) -> bool {
        // Later calls of a livesafe function are charged as if its limiter counted every back edge.
        let is_unaccounted = iterations > 1 && self.facts().is_livesafe(self.module(), self.module().owner(block));
        !is_unaccounted && self.afford(block, Work { iterations, ..Work::NONE }, self.spare_work.get())
    }

    /// Reserves what a call of `callee` in `block` costs, unless that is over half of what is left.
    pub fn afford_call(&self, block: Block, callee: Func) -> bool {
        let is_dead = self.facts().is_dead(self.module(), block);
        self.afford_trips(block, callee, if is_dead { 1 } else { MAX_LOOP_LIMIT as u64 + 1 })
    }

    /// [`Generator::afford_call`] for a dead block that is to be put beside `block`.
    pub fn afford_dead_call(&self, block: Block, callee: Func) -> bool {
        self.afford_trips(block, callee, 1)
    }

    fn afford_trips(&self, block: Block, callee: Func, trips: u64) -> bool {
        let half = self.spare_work.get().zip(Work::NONE, |spare, _| spare / 2);
        self.work_of(callee, trips, &mut { half.size }).is_some_and(|work| self.afford(block, work, half))
    }

    fn afford(&self, block: Block, work: Work, limit: Work) -> bool {
        // A function that nothing calls yet is charged when something does, but is not to grow without bound.
        let cost = work.times(self.weight(block, &mut { MAX_VISITS }).zip(Work::ONCE, u64::max));
        if cost.fits_in(limit) {
            self.spare_work.set(self.spare_work.get().zip(cost, u64::saturating_sub));
        }
        cost.fits_in(limit)
    }

    /// The most that one call does, if a live block in a loop runs `trips` times. `None` once its inlined
    /// instructions have used up `size_left`.
    fn work_of(&self, func: Func, trips: u64, size_left: &mut u64) -> Option<Work> {
        let module = self.module();
        let mut total = Work::NONE;
        for block in module.blocks(func) {
            let trips = if self.facts().is_dead(module, block) { 1 } else { trips };
            let mut work = Work { iterations: module.is_loop_header(block).into(), ..Work::NONE };
            for inst in module.body(block) {
                *size_left = size_left.checked_sub(1)?;
                work = work.plus(Work { size: 1, steps: 1, iterations: 0 });
                if let Some(callee) = module.callee(inst) {
                    work = work.plus(self.work_of(callee, trips, size_left)?);
                }
            }
            let runs = if trips > 1 && module.loops_running(block).next().is_some() { trips } else { 1 };
            total = total.plus(work.times(Work { size: 1, steps: runs, iterations: runs }));
        }
        Some(total)
    }

    /// By what factors work in a block counts.
    fn weight(&self, block: Block, visits: &mut u32) -> Work {
        let (module, func) = (self.module(), self.module().owner(block));
        let Some(left) = visits.checked_sub(1) else {
            return Work::UNKNOWN;
        };
        *visits = left;
        let own = if module.is_entry_point(func) { Work::ONCE } else { Work::NONE };
        let sites = module.calls_of(func).filter_map(|call| module.block_of(call));
        let calls = sites.fold(own, |sum, site| sum.plus(self.weight(site, visits)));
        let observed = self.observations().map(|seen| seen.loop_iterations.saturating_mul(ADDED_TRIPS));
        let iterations_of_original = observed.unwrap_or(u64::MAX).min(ITERATIONS_OF_ORIGINAL);
        module.loops_running(block).fold(calls, |outer, _| Work {
            steps: outer.steps.saturating_mul(TYPICAL_TRIPS),
            iterations: outer.iterations.max(iterations_of_original),
            ..outer
        })
    }
}
