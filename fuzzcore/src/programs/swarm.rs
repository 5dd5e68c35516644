//! Chooses the traits that one program may have.
//!
//! Many programs have very few. Those few then meet each other often, and a common bug does not hide the rest.

use super::themes::Theme;
use crate::generator::Random;
use crate::{Feature, Profile, Reader};

/// What a target must have for a trait.
#[derive(Clone, Copy)]
enum Need {
    Has(Feature),
    /// SPIR-V of at least this minor version.
    Minor(u32),
    NotNaga,
}

macro_rules! traits {
    ($($(#[$doc:meta])* $name:ident $rate:literal $([$($need:expr),*])?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Trait {
            $($(#[$doc])* $name,)*
        }

        /// Each trait, the percentage of middling programs that have it, and its needs.
        const TRAITS: &[(Trait, u32, &[Need])] = {
            use Need::*;
            &[$((Trait::$name, $rate, &[$($($need),*)?])),*]
        };
    };
}

traits! {
    Ifs 90,
    Loops 75,
    Switches 35,
    FallThrough 50,
    Breaks 65,
    Continues 50,
    /// A branch from a case straight to the merge block of the loop around its switch.
    BreaksThroughSwitches 25,
    Returns 30,
    /// A conditional break or continue with no selection construct.
    BareExits 35,
    /// A loop body that ends in two jumps, and so in an unreachable block.
    Forks 25,
    /// Loops other than glslang's `for`.
    OddLoops 60,
    /// Statements in continue constructs.
    BusyLatches 25,
    /// Counters that multiply, shift, wrap around or are floats.
    OddCounters 30,
    /// Uses after a loop of what its last iteration computed.
    Survivors 25,
    ShortCircuits 30,
    /// Boolean variables that are given constants, and conditions that are used again.
    Flags 45,
    /// Unroll, flatten, inline and the like.
    Hints 20,
    Calls 40,
    PointerParameters 55,
    Kill 35,
    Demote 25 [Minor(6), NotNaga],

    Signed 75,
    /// Operations whose signedness is not that of their types.
    MixedSigns 15,
    Int8 20 [Has(Feature::Int8)],
    Int16 20 [Has(Feature::Int16)],
    Int64 22 [Has(Feature::Int64)],
    Floats 35,
    Float16 12 [Has(Feature::Float16)],
    Float64 12 [Has(Feature::Float64)],
    Vectors 50,
    Matrices 18,
    Arrays 45,
    Structs 35,
    /// Arrays too long to stay in registers.
    LargeArrays 12,
    /// Loads, stores and copies of whole arrays and structs.
    WholeCopies 45,
    DynamicIndices 75,
    Idioms 40,
    BitFields 35,
    Carries 18 [NotNaga],
    Division 45,
    DotProducts 6 [Minor(6), NotNaga],
    Packing 35,
    /// Inexact functions, rounded to a result that is exact.
    Rounded 35,
    /// Expressions of constants alone.
    Folding 25,
    Specialization 15,
    SpecConstantOps 70 [NotNaga],
    Nulls 25,
    /// Undefined values that are never chosen.
    Undefs 12,
    Initializers 40,

    Private 30,
    Workgroup 22,
    /// A row of a storage buffer for each invocation to read and write.
    Cells 25,
    PushConstants 25,
    /// Constant arrays.
    Tables 18,
    Storage8 15 [Has(Feature::Storage8), Minor(3)],
    Storage16 15 [Has(Feature::Storage16), Minor(3)],
    RowMajor 35,
    Padding 15,
    Bursts 25,
    VariablePointers 14 [Has(Feature::VariablePointers), Minor(3)],
    Textures 20,
    /// Gradients, projections, biases, borders, and the rarer queries.
    OddLookups 55 [NotNaga],
    DepthComparisons 20 [NotNaga],
    StorageImages 12,
    TexelBuffers 35 [NotNaga],
    DescriptorArrays 14 [Has(Feature::DescriptorIndexing), NotNaga],
    FragmentStores 60 [Has(Feature::FragmentStores)],
    /// Very many values that are alive at once.
    Pressure 4,
    Barriers 30,
    Atomics 20,
    Int64Atomics 30 [Has(Feature::Int64Atomics)],
    Subgroups 16 [Has(Feature::SubgroupBasic), Minor(3)],
    /// Loops that take the values in a subgroup one at a time.
    Waterfalls 30,
    Derivatives 20,
    /// Results are stored where they arise, and not summed until the end.
    Probes 20,
    /// wgpu does not say which vertex gives a triangle its flat values on OpenGL.
    VertexStage 16 [NotNaga],
    /// A position that depends on the results.
    Culling 55,
}

/// What needs other invocations, or writes to buffers. A driver may run a vertex any number of times, in any company.
const NOT_IN_VERTICES: [Trait; 5] =
    [Trait::Workgroup, Trait::Barriers, Trait::Subgroups, Trait::Waterfalls, Trait::FragmentStores];

pub(super) struct Swarm {
    pub theme: &'static Theme,
    traits: u128,
    profile: Profile,
    /// The minor version of SPIR-V.
    pub minor: u32,
    /// With `favoured`, a percentage, it decides which entries of a list of choices the program prefers.
    salt: u64,
    favoured: u64,
}

impl Swarm {
    pub fn draw(random: &Random, profile: Profile) -> Swarm {
        let versions = [(Feature::Spirv16, 6), (Feature::Spirv15, 5), (Feature::Spirv13, 3)];
        let newest = versions.iter().find(|(feature, _)| profile.features.contains(*feature)).map_or(0, |v| v.1);
        let is_met = |need: &Need| match *need {
            Need::Has(feature) => profile.features.contains(feature),
            Need::Minor(minor) => minor <= newest,
            Need::NotNaga => profile.reader != Reader::Naga,
        };
        let (theme, density) = (Theme::draw(random), random.one_of([35, 35, 60, 60, 100, 100, 160]));
        let (mut traits, mut minor) = (0, random.one_of([0, 0, 0, 3, 3, 4, 5, 6]).min(newest));
        for &(name, rate, needs) in TRAITS {
            // Common traits stay fairly common in sparse programs, which would otherwise test next to nothing.
            let percent = (rate * density / 100).max(rate * rate / 125).min(92);
            if random.chance(theme.rate(name, percent)) && needs.iter().all(is_met) {
                traits |= 1 << name as u32;
                minor = needs.iter().fold(minor, |all, need| if let Need::Minor(m) = *need { all.max(m) } else { all });
            }
        }
        if traits & 1 << Trait::VertexStage as u32 != 0 {
            NOT_IN_VERTICES.iter().for_each(|&name| traits &= !(1 << name as u32));
        }
        Swarm { theme, traits, profile, minor, salt: random.bits(), favoured: random.one_of([30, 50, 100]) }
    }

    pub fn has(&self, name: Trait) -> bool {
        self.traits & 1 << name as u32 != 0
    }

    pub fn supports(&self, feature: Feature) -> bool {
        self.profile.features.contains(feature)
    }

    pub fn is_for_naga(&self) -> bool {
        self.profile.reader == Reader::Naga
    }

    /// Whether the program prefers entry `index` of a list of `count`.
    pub fn favours(&self, index: usize, count: usize) -> bool {
        let mixed = (self.salt ^ (count << 8 | index) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) % 100 < self.favoured
    }
}
