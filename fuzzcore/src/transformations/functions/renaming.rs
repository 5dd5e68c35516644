//! The new ids that an entry gives to the results of code that it copies.

use rustc_hash::FxHashMap;

use crate::log::UInt32Pair;
use crate::transformations::prelude::*;

pub(crate) struct Renaming(FxHashMap<Id, Id>);

impl Renaming {
    /// When a key repeats, the last pair wins.
    pub fn new(pairs: &[UInt32Pair]) -> Renaming {
        Renaming(pairs.iter().map(|pair| (Id(pair.first), Id(pair.second))).collect())
    }

    pub fn get(&self, id: Id) -> Option<Id> {
        self.0.get(&id).copied()
    }

    /// Draws an overflow id for `id` if the entry did not foresee it.
    pub fn cover(&mut self, module: &Module, notes: &mut Notes, id: Id) -> Result<(), Skip> {
        if !self.0.contains_key(&id) {
            self.0.insert(id, notes.overflow_id(module)?.id());
        }
        Ok(())
    }

    /// In ascending order of key.
    pub fn to_pairs(&self) -> Vec<UInt32Pair> {
        let mut pairs: Vec<_> = self.0.iter().map(|(old, new)| UInt32Pair { first: old.0, second: new.0 }).collect();
        pairs.sort_unstable_by_key(|pair| pair.first);
        pairs
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

pub(super) fn values(pairs: &[UInt32Pair]) -> impl Iterator<Item = u32> {
    pairs.iter().map(|pair| pair.second)
}
