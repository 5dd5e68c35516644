//! Makes a whole shader, with its inputs, from a seed.
//!
//! A program is written in one pass, straight into a module. Each operand is made fit for its instruction as it is
//! drawn, so the program ends, and Vulkan allows it only one result.

mod accesses;
mod assembler;
mod atomics;
mod branches;
mod buffers;
mod canvas;
mod composer;
mod composites;
mod conditions;
mod constants;
mod conversions;
mod counters;
mod entry;
mod expressions;
mod floats;
mod flow;
mod functions;
mod grain;
mod idioms;
mod images;
mod inexact;
mod integers;
mod interface;
mod layout;
mod lookups;
mod loops;
mod matrices;
mod palette;
mod resources;
mod results;
mod statements;
mod subgroups;
mod swarm;
mod themes;
mod types;
mod variables;

use composer::Composer;
pub use types::{Scalar, ScalarKind};

use crate::generator::Random;
use crate::{Module, Profile, Reader, Seed};

/// A shader whose entry point is `main`, with all that it reads and writes.
#[derive(Clone, Debug)]
pub struct Program {
    pub module: Module,
    pub launch: Launch,
    /// These and the images are in set 0. Those with one binding are an array.
    pub buffers: Vec<Buffer>,
    pub images: Vec<Image>,
    pub attributes: Vec<Attribute>,
    pub push_constants: Vec<u8>,
    /// Pairs of a `SpecId` and its value.
    pub specialization: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launch {
    /// A row of so many workgroups.
    Compute { groups: u32 },
    /// A square of pixels. Each attachment, from location 0, holds four 32-bit unsigned integers.
    Fragment { side: u32, attachments: u32 },
    /// A triangle for each of those pixels, with its corners at location 0. Its first vertex gives the pixel's values.
    Vertex { side: u32, attachments: u32 },
}

/// An input of a vertex shader, tightly packed.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub location: u32,
    pub channel: Scalar,
    pub channels: u32,
    pub bytes: Vec<u8>,
}

/// An array of rows.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: &'static str,
    pub usage: Usage,
    pub binding: u32,
    /// The scalars of a row, each with its offset.
    pub scalars: Vec<(usize, Scalar)>,
    pub stride: usize,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Uniform,
    /// A storage buffer that is only read.
    Input,
    /// A storage buffer whose contents are a result.
    Output,
}

#[derive(Clone, Debug)]
pub struct Image {
    pub name: &'static str,
    pub usage: ImageUsage,
    pub binding: u32,
    pub channel: Scalar,
    pub channels: u32,
    /// One, two or three sides.
    pub size: Vec<u32>,
    pub levels: u32,
    /// Each level in turn, tightly packed.
    pub bytes: Vec<u8>,
}

impl Image {
    /// Whether its contents are a result.
    pub fn is_output(&self) -> bool {
        matches!(self.usage, ImageUsage::Storage | ImageUsage::StorageTexels)
    }

    pub fn is_depth(&self) -> bool {
        matches!(self.usage, ImageUsage::Sampled(Sampling { compare: Some(_), .. }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageUsage {
    Sampled(Sampling),
    Storage,
    /// These two are texel buffers.
    UniformTexels,
    StorageTexels,
}

/// A sampler that takes the nearest texel and level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    pub wrap: Wrap,
    /// A `VkCompareOp`.
    pub compare: Option<u32>,
    /// Otherwise it has the binding after its image's.
    pub is_combined: bool,
}

/// What a sampler finds beyond the edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
    /// Transparent black, opaque black or opaque white, by that number.
    Border(u32),
}

impl Program {
    /// The same seed and profile give the same program on any machine.
    pub fn generate(seed: Seed, profile: Profile) -> Program {
        let mut seed = seed;
        loop {
            let program = Composer::new(seed, profile).program();
            if profile.reader != Reader::Naga || program.module.naga_obstacles() == 0 {
                return program;
            }
            seed = Seed(Random::new(seed).bits());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Features;
    use crate::ir::{Id, Op};

    /// The instructions that no store, branch, call or atomic operation depends on.
    fn idle_instructions(module: &Module) -> Vec<String> {
        let code = || module.functions().flat_map(|func| module.code(func));
        let has_effect = |op| matches!(op, Op::FunctionCall) || format!("{op:?}").starts_with("Atomic");
        let mut pending: Vec<_> =
            code().filter(|&inst| !module.result(inst).is_some() || has_effect(module.op(inst))).collect();
        let mut needed: BTreeSet<Id> = pending.iter().map(|&inst| module.result(inst)).collect();
        while let Some(inst) = pending.pop() {
            let operands = module.id_operands(inst).filter(|&(_, id)| needed.insert(id));
            pending.extend(operands.filter_map(|(_, id)| module.def(id)));
        }
        let idle = code().filter(|&inst| module.op(inst) != Op::Variable && !needed.contains(&module.result(inst)));
        idle.map(|inst| module.show(inst).to_string()).collect()
    }

    #[test]
    fn every_value_is_needed_by_an_effect() {
        for seed in (0..1000).map(Seed) {
            let program = Program::generate(seed, Profile { reader: Reader::SpirV, features: Features::ALL });
            assert_eq!(idle_instructions(&program.module), Vec::<String>::new(), "{seed:?}");
        }
    }

    #[test]
    fn a_profile_without_features_gets_plain_spirv_1_0() {
        for seed in (0..300).map(Seed) {
            let module = Program::generate(seed, Profile::default()).module;
            let optional = Features::ALL.iter().filter_map(|feature| feature.capability());
            assert_eq!(optional.filter(|&capability| module.has_capability(capability)).count(), 0, "{seed:?}");
            assert_eq!(module.to_words()[1], 0x1_0000, "{seed:?}");
        }
    }
}
