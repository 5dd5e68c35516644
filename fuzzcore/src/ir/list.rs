//! Doubly linked lists of handles that tell in one comparison which of two members comes first.

use std::iter::successors;

use super::handles::{Handle, Table};

/// The distance between the ranks of neighbours, which leaves room for later insertions.
const SPACING: u64 = 1 << 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct List<K> {
    pub first: Option<K>,
    pub last: Option<K>,
}

impl<K> Default for List<K> {
    fn default() -> Self {
        List { first: None, last: None }
    }
}

#[derive(Clone, Copy, Debug)]
struct Node<K> {
    prev: Option<K>,
    next: Option<K>,
    rank: u64,
}

/// The links of all lists of one kind of handle. A handle is in at most one list.
#[derive(Clone, Debug)]
pub(super) struct Links<K>(Table<K, Node<K>>);

impl<K> Default for Links<K> {
    fn default() -> Self {
        Links(Table::default())
    }
}

impl<K: Handle> Links<K> {
    /// Makes room for the next handle.
    pub fn grow(&mut self) {
        self.0.push(Node { prev: None, next: None, rank: 0 });
    }

    pub fn prev(&self, key: K) -> Option<K> {
        self.0[key].prev
    }

    pub fn next(&self, key: K) -> Option<K> {
        self.0[key].next
    }

    /// Increases along a list, and is 0 outside all lists.
    pub fn rank(&self, key: K) -> u64 {
        self.0[key].rank
    }

    pub fn starting_at(&self, first: Option<K>) -> impl Iterator<Item = K> + Clone {
        successors(first, |&key| self.next(key))
    }

    /// Puts `key` before `next`, or last.
    pub fn insert(&mut self, list: &mut List<K>, key: K, next: Option<K>) {
        let prev = next.map_or(list.last, |next| self.prev(next));
        let low = prev.map_or(0, |prev| self.rank(prev));
        let rank = next.map_or(low + SPACING, |next| low.midpoint(self.rank(next)));
        self.0[key] = Node { prev, next, rank };
        self.join(list, prev, Some(key));
        self.join(list, Some(key), next);
        if rank == low {
            self.spread(key, low);
        }
    }

    pub fn remove(&mut self, list: &mut List<K>, key: K) {
        let Node { prev, next, .. } = self.0[key];
        self.join(list, prev, next);
        self.0[key] = Node { prev: None, next: None, rank: 0 };
    }

    fn join(&mut self, list: &mut List<K>, prev: Option<K>, next: Option<K>) {
        match prev {
            Some(prev) => self.0[prev].next = next,
            None => list.first = next,
        }
        match next {
            Some(next) => self.0[next].prev = prev,
            None => list.last = prev,
        }
    }

    /// Raises ranks from `key` on, just far enough to restore their order.
    fn spread(&mut self, key: K, mut low: u64) {
        let mut cursor = Some(key);
        while let Some(key) = cursor.filter(|&key| self.rank(key) <= low) {
            low += SPACING >> 8;
            self.0[key].rank = low;
            cursor = self.next(key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Inst;

    #[test]
    fn ranks_stay_ordered_when_one_gap_is_filled_again_and_again() {
        let (mut links, mut list) = (Links::<Inst>::default(), List::default());
        for index in 0..500_usize {
            links.grow();
            let next = match index % 3 {
                0 => list.first,
                1 => Some(Inst::at(0)),
                _ => Some(Inst::at(index - 1)),
            };
            links.insert(&mut list, Inst::at(index), next);
            let ranks: Vec<u64> = links.starting_at(list.first).map(|key| links.rank(key)).collect();
            assert_eq!(ranks.len(), index + 1);
            assert!(ranks[0] > 0 && ranks.is_sorted_by(|a, b| a < b));
        }
    }
}
