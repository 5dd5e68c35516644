//! The numbers that name things in a module, and the dense tables that they index.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// A SPIR-V id. It need not be defined: logs name ids that shrinking has removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

impl Id {
    /// Stands for a missing result, type or operand. It is never defined.
    pub(crate) const NONE: Id = Id(0);
    /// SPIR-V's universal limit on a module's id bound.
    pub(crate) const BOUND_LIMIT: u32 = 4_194_303;

    pub(crate) fn is_some(self) -> bool {
        self != Id::NONE
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// An id that nothing defined when it was checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FreshId(pub(super) Id);

impl FreshId {
    pub fn id(self) -> Id {
        self.0
    }
}

impl From<FreshId> for Id {
    fn from(fresh: FreshId) -> Id {
        fresh.0
    }
}

pub(crate) trait Handle: Copy + Eq {
    fn at(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(NonZeroU32);

        impl Handle for $name {
            fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}

handle!(
    /// An instruction. Handles are never reused, so one stays valid after its instruction is removed.
    Inst
);
handle!(
    /// A basic block.
    Block
);
handle!(
    /// A function.
    Func
);
handle!(
    /// One operand word of one instruction.
    Cell
);

/// An append-only arena.
#[derive(Clone, Debug)]
pub(super) struct Table<K, V>(Vec<V>, PhantomData<K>);

impl<K: Handle, V> Table<K, V> {
    pub fn push(&mut self, value: V) -> K {
        self.0.push(value);
        K::at(self.0.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Table(Vec::new(), PhantomData)
    }
}

impl<K: Handle, V> Index<K> for Table<K, V> {
    type Output = V;

    fn index(&self, key: K) -> &V {
        &self.0[key.index()]
    }
}

impl<K: Handle, V> IndexMut<K> for Table<K, V> {
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.0[key.index()]
    }
}
