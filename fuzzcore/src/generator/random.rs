//! The random numbers of one variant: PCG, with arithmetic that is the same on every machine.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::fuzz::Seed;

pub(crate) struct Random(RefCell<Pcg64Mcg>);

impl Random {
    pub fn new(seed: Seed) -> Random {
        Random(RefCell::new(Pcg64Mcg::seed_from_u64(seed.0)))
    }

    pub fn bits(&self) -> u64 {
        self.0.borrow_mut().next_u64()
    }

    pub fn word(&self) -> u32 {
        self.bits() as u32
    }

    /// 0 for a `count` of 0.
    pub fn below(&self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    pub fn within(&self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.below(range.end().saturating_sub(*range.start()).saturating_add(1))
    }

    /// Low values are likelier: the median is three tenths of the way up.
    pub fn skewed_low(&self, range: RangeInclusive<usize>) -> usize {
        self.within(range.clone()).min(self.within(range))
    }

    pub fn chance(&self, percent: u32) -> bool {
        self.below(100) < percent as usize
    }

    pub fn coin(&self) -> bool {
        self.chance(50)
    }

    pub fn pick<T: Copy>(&self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len())).copied()
    }

    /// [`Random::pick`] from a list that cannot be empty.
    pub fn one_of<T: Copy, const N: usize>(&self, items: [T; N]) -> T {
        items[self.below(N)]
    }

    /// Walks the items twice, so it is for short sequences.
    pub fn choose<T>(&self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        let index = self.below(items.clone().count());
        items.nth(index)
    }

    pub fn shuffle<T>(&self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, self.below(index + 1));
        }
    }

    /// Each number below `count` once, in a scattered order that costs nothing to set up.
    pub fn scattered(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        // A prime above every count is coprime to it, so its multiples visit every residue.
        const PRIMES: [usize; 4] = [2_654_435_761, 2_246_822_519, 3_266_489_917, 4_294_967_291];
        let stride = self.one_of(PRIMES) % count.max(1);
        let mut next = self.below(count);
        (0..count).map(move |_| {
            next += stride;
            next -= if next >= count { count } else { 0 };
            next
        })
    }
}
