//! Keeps a variant to what naga reads, by taking back each run of a pass that adds something it refuses.
//!
//! Judging the module, and not the entries, catches what only a combination of kinds brings about, and spares
//! every kind any knowledge of naga.

use super::work::Work;
use super::{Generator, OwnShare, Pools};
use crate::state::State;

/// The last point at which the variant was no less readable than its original.
pub(super) struct Readable {
    state: State,
    pools: Pools,
    entries: usize,
    own: OwnShare,
    spare_work: Work,
    obstacles: usize,
}

impl Generator<'_> {
    pub(super) fn as_readable(&self, obstacles: usize) -> Readable {
        let (state, pools) = (self.state.clone(), self.pools.clone());
        Readable { state, pools, entries: self.log.len(), own: self.own, spare_work: self.spare_work.get(), obstacles }
    }

    pub(super) fn stay_readable(&mut self) {
        let Some(last) = self.readable.as_ref().filter(|last| last.entries < self.log.len()) else { return };
        let obstacles = self.module().naga_obstacles();
        if obstacles <= last.obstacles {
            self.readable = Some(self.as_readable(obstacles));
        } else {
            (self.state, self.pools) = (last.state.clone(), last.pools.clone());
            self.log.truncate(last.entries);
            self.own = last.own;
            self.spare_work.set(last.spare_work);
        }
    }
}
