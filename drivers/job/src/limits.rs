//! The sizes past which input is refused.

use thiserror::Error;

/// The most of something that a job may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub what: &'static str,
    pub max: usize,
}

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[error("too many {}: the limit is {}", .0.what, .0.max)]
pub struct Exceeded(pub Limit);

impl Limit {
    pub fn check(self, amount: usize) -> Result<usize, Exceeded> {
        if amount <= self.max { Ok(amount) } else { Err(Exceeded(self)) }
    }
}

const MIB: usize = 1 << 20;

pub const FILE_BYTES: Limit = Limit { what: "bytes in a file", max: 256 * MIB };
pub const MODULE_BYTES: Limit = Limit { what: "bytes in a module", max: 64 * MIB };
pub const WGSL_BYTES: Limit = Limit { what: "bytes of WGSL", max: MIB };
pub const WGSL_OPERATORS: Limit = Limit { what: "operators in a WGSL statement", max: 50_000 };
pub const RESOURCE_BYTES: Limit = Limit { what: "bytes in a buffer or image", max: 256 * MIB };
pub const JOB_BYTES: Limit = Limit { what: "bytes of resources and outputs in a job", max: 1024 * MIB };
pub const IMAGE_EXTENT: Limit = Limit { what: "texels along an image's side", max: 16_384 };
pub const COMMANDS: Limit = Limit { what: "commands in a job", max: 100_000 };
pub const PIPELINES: Limit = Limit { what: "pipelines in a job", max: 4096 };
pub const DESCRIPTORS: Limit = Limit { what: "descriptors in a pipeline", max: 4096 };
pub const SPECIALIZATIONS: Limit = Limit { what: "specialised constants in a stage", max: 4096 };
pub const DESCRIPTOR_SETS: Limit = Limit { what: "descriptor sets", max: 32 };
pub const LOCATIONS: Limit = Limit { what: "input or output locations", max: 128 };
pub const PUSH_CONSTANT_BYTES: Limit = Limit { what: "bytes of push constants", max: 4096 };
/// SPIR-V's own limit on nested structures.
pub const TYPE_DEPTH: Limit = Limit { what: "levels of nesting in a type", max: 255 };
pub const TYPE_PARTS: Limit = Limit { what: "members in a type, nested ones included", max: 1 << 20 };
