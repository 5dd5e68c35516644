//! Keeps a variant to what naga reads, by taking back each run of a pass that adds something it refuses.
//!
//! Judging the module, and not the entries, catches what only a combination of kinds brings about, and spares
//! every kind any knowledge of naga.

use super::work::Work;
use super::{Generator, OwnShare, Pools};
use crate::kinds::Kinds;
use crate::state::State;

/// isomer's own kinds would meet naga's pitfall in many variants, and each hang costs seconds. A few still do.
const PERCENT_WITH_PITFALLS: u32 = 2;

/// The last point at which the variant was no less readable than its original.
pub(super) struct Readable {
    state: State,
    pools: Pools,
    entries: usize,
    own: OwnShare,
    spare_work: Work,
    obstacles: usize,
    avoids_pitfalls: bool,
}

impl Generator<'_> {
    pub(super) fn start_readable(&mut self) {
        let avoids_pitfalls = self.options.kinds == Kinds::All && !self.random.chance(PERCENT_WITH_PITFALLS);
        self.keep_readable(self.obstacles(avoids_pitfalls), avoids_pitfalls);
    }

    fn obstacles(&self, avoids_pitfalls: bool) -> usize {
        self.module().naga_obstacles() + if avoids_pitfalls { self.module().naga_pitfalls() } else { 0 }
    }

    fn keep_readable(&mut self, obstacles: usize, avoids_pitfalls: bool) {
        let (state, pools, entries) = (self.state.clone(), self.pools.clone(), self.log.len());
        let (own, spare_work) = (self.own, self.spare_work.get());
        self.readable = Some(Readable { state, pools, entries, own, spare_work, obstacles, avoids_pitfalls });
    }

    pub(super) fn stay_readable(&mut self) {
        let Some(last) = self.readable.as_ref().filter(|last| last.entries < self.log.len()) else { return };
        let obstacles = self.obstacles(last.avoids_pitfalls);
        if obstacles <= last.obstacles {
            self.keep_readable(obstacles, last.avoids_pitfalls);
        } else {
            (self.state, self.pools) = (last.state.clone(), last.pools.clone());
            self.log.truncate(last.entries);
            self.own = last.own;
            self.spare_work.set(last.spare_work);
        }
    }
}
