//! The sorts of program. One that keeps to a theme tries far more of it in the time that a driver takes.

use std::iter::repeat_n;

use super::swarm::Trait::{self, *};
use crate::generator::Random;

pub(super) struct Theme {
    /// In percent of all programs.
    share: usize,
    /// A program has these wherever its target allows.
    certain: &'static [Trait],
    /// It has each of these more often than not.
    likely: &'static [Trait],
    /// It has these as often as one with no theme does, and no further traits. `None` allows them all.
    beside: Option<&'static [Trait]>,
    /// The instructions of its body. Compiling them is what a test costs.
    sizes: &'static [usize],
    /// The most levels in an expression.
    levels: &'static [u32],
}

#[rustfmt::skip]
const THEMES: &[Theme] = &[
    Theme {
        share: 40,
        certain: &[],
        likely: &[],
        beside: None,
        sizes: &[25, 40, 40, 60, 60, 90, 90, 130, 130, 200, 300, 600],
        levels: &[1, 1, 2, 2, 3, 4],
    },
    // Arithmetic.
    Theme {
        share: 25,
        certain: &[],
        likely: &[
            Signed, MixedSigns, Int8, Int16, Int64, Floats, Float16, Float64, Vectors, Matrices, Idioms, BitFields,
            Carries, Division, DotProducts, Packing, Rounded, Folding, Nulls,
        ],
        beside: Some(&[
            Arrays, Structs, WholeCopies, Specialization, SpecConstantOps, Storage8, Storage16, RowMajor, Subgroups,
            Derivatives, VertexStage,
        ]),
        sizes: &[120, 200, 320, 500],
        levels: &[1, 2, 2, 3, 4],
    },
    // Memory.
    Theme {
        share: 8,
        certain: &[],
        likely: &[
            Arrays, Structs, Vectors, WholeCopies, DynamicIndices, Private, Workgroup, Cells, Bursts, Storage8,
            Storage16, Int8, Int16, Int64, RowMajor, Padding, PushConstants, Initializers, Nulls, Undefs, Hints,
            PointerParameters, Int64Atomics,
        ],
        beside: Some(&[
            Ifs, Calls, Signed, Floats, Float16, Float64, Matrices, LargeArrays, Tables, VariablePointers, Atomics,
            Barriers, DescriptorArrays, FragmentStores, VertexStage, Specialization,
        ]),
        sizes: &[60, 120, 200],
        levels: &[1],
    },
    // Control flow.
    Theme {
        share: 13,
        certain: &[Ifs, Loops],
        likely: &[
            Switches, FallThrough, Breaks, Continues, BreaksThroughSwitches, Returns, BareExits, Forks, OddLoops,
            BusyLatches, OddCounters, Survivors, ShortCircuits, Flags, Hints, Calls, Kill, Demote,
        ],
        beside: Some(&[Signed, Int8, Int16, Int64, Undefs, Specialization, VertexStage, Culling, Barriers, Workgroup]),
        sizes: &[60, 120, 200, 300],
        levels: &[1],
    },
    // Subgroups.
    Theme {
        share: 5,
        certain: &[Subgroups],
        likely: &[Signed, Int8, Int16, Int64, Float16, Float64, Vectors, Atomics, Int64Atomics],
        beside: Some(&[Ifs, Floats, MixedSigns, Storage8, Storage16, Workgroup, Barriers, Folding, FragmentStores]),
        sizes: &[60, 120],
        levels: &[1, 2],
    },
    // Images.
    Theme {
        share: 9,
        certain: &[Textures],
        likely: &[
            OddLookups, DepthComparisons, StorageImages, TexelBuffers, DescriptorArrays, Floats, Vectors, Signed,
            FragmentStores,
        ],
        beside: Some(&[Ifs, Loops, Calls, Kill, Demote, Derivatives, Atomics, Int16, Float16, MixedSigns, VertexStage]),
        sizes: &[60, 120, 200],
        levels: &[1, 2],
    },
];

impl Theme {
    pub fn draw(random: &Random) -> &'static Theme {
        let mut lots = THEMES.iter().flat_map(|theme| repeat_n(theme, theme.share));
        lots.nth(random.below(100)).expect("the shares add up to 100")
    }

    pub fn size(&self, random: &Random) -> usize {
        self.sizes[random.below(self.sizes.len())]
    }

    pub fn levels(&self, random: &Random) -> u32 {
        self.levels[random.below(self.levels.len())]
    }

    /// The percentage of its programs that have a trait, where that of all programs would be `usual`.
    pub fn rate(&self, name: Trait, usual: u32) -> u32 {
        match self.beside {
            _ if self.certain.contains(&name) => 100,
            _ if self.likely.contains(&name) => usual.max(55),
            Some(beside) if !beside.contains(&name) => 0,
            _ => usual,
        }
    }
}
