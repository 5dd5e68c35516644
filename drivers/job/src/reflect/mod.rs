//! Finds what a SPIR-V module needs from its pipeline.

mod decorations;
mod parser;
mod types;
mod usage;

use spirv::{ExecutionMode, StorageClass};
use thiserror::Error;

use crate::limits::{self, Exceeded};
use crate::{DescriptorKind, Stage};
pub use decorations::Decorations;
pub use types::*;

/// A module's interface.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The major and minor SPIR-V version.
    pub version: (u8, u8),
    /// Operands of `OpCapability`.
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    pub entry_points: Vec<EntryPoint>,
    /// The global variables, other than private and workgroup ones.
    pub variables: Vec<Variable>,
    /// The length of the shortest array type with more than one element.
    pub shortest_array: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    /// `None` for a stage that jobs cannot hold, such as a mesh shader.
    pub stage: Option<Stage>,
    pub modes: Vec<ExecutionMode>,
    /// With specialisation constants at their defaults.
    pub local_size: [u32; 3],
    /// Its inputs and outputs and the resources that it statically uses, as sorted indices into
    /// [`Module::variables`].
    pub variables: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Its debug name, or else its block's, or else its result id.
    pub name: String,
    pub storage_class: StorageClass,
    /// What it points to.
    pub ty: TypeRef,
    pub decorations: Decorations,
}

/// A variable that a descriptor backs.
#[derive(Clone, Copy, Debug)]
pub struct Slot<'a> {
    pub variable: &'a Variable,
    pub set: u32,
    pub binding: u32,
    /// `None` for a kind that jobs cannot hold, such as an acceleration structure.
    pub kind: Option<DescriptorKind>,
    /// The type behind one descriptor.
    pub ty: &'a Type,
    /// The length of a descriptor array.
    pub length: Option<Length>,
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum ModuleError {
    #[error("not a SPIR-V module: it does not start with the magic number 0x07230203")]
    NotSpirv,
    #[error("truncated SPIR-V at word {word}: {what}")]
    Truncated { word: usize, what: &'static str },
    #[error("invalid SPIR-V at word {word}: {what}")]
    Invalid { word: usize, what: String },
    #[error(transparent)]
    Limit(#[from] Exceeded),
}

/// A module as a `.spv` file holds it.
pub fn words_to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The words of a module that was stored in either byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, ModuleError> {
    limits::MODULE_BYTES.check(bytes.len())?;
    let (words, rest) = bytes.as_chunks::<4>();
    let decode = match words.first() {
        None => {
            return Err(ModuleError::Truncated { word: 0, what: "the header is incomplete" });
        }
        Some(&first) if first == spirv::MAGIC_NUMBER.to_le_bytes() => u32::from_le_bytes,
        Some(&first) if first == spirv::MAGIC_NUMBER.to_be_bytes() => u32::from_be_bytes,
        Some(_) => return Err(ModuleError::NotSpirv),
    };
    if !rest.is_empty() {
        return Err(ModuleError::Truncated { word: words.len(), what: "the file ends inside a word" });
    }
    Ok(words.iter().copied().map(decode).collect())
}

/// The major and minor version in a module's header.
pub fn version(words: &[u32]) -> Option<(u8, u8)> {
    let [_, major, minor, _] = words.get(1)?.to_be_bytes();
    Some((major, minor))
}

impl Module {
    /// Checks only as much of the module as reflection needs: [`crate::validate`] does the rest.
    pub fn parse(words: &[u32]) -> Result<Self, ModuleError> {
        parser::parse(words)
    }

    pub fn entry_point(&self, stage: Stage, name: &str) -> Option<&EntryPoint> {
        self.entry_points.iter().find(|entry| entry.stage == Some(stage) && entry.name == name)
    }

    pub fn variables_of<'a>(&'a self, entry: &'a EntryPoint) -> impl Iterator<Item = &'a Variable> {
        entry.variables.iter().map(|&index| &self.variables[index])
    }

    /// An entry point's inputs or outputs, less the built-in ones.
    pub fn varyings<'a>(&'a self, entry: &'a EntryPoint, class: StorageClass) -> impl Iterator<Item = &'a Variable> {
        self.variables_of(entry).filter(move |v| v.storage_class == class && !v.is_built_in())
    }

    /// Every descriptor that the module declares, used or not.
    pub fn slots(&self) -> impl Iterator<Item = Slot<'_>> {
        self.variables.iter().filter_map(Variable::slot)
    }
}

impl Variable {
    pub fn is_built_in(&self) -> bool {
        self.decorations.built_in.is_some()
            || self.ty.innermost().members().iter().any(|m| m.decorations.built_in.is_some())
    }

    pub fn slot(&self) -> Option<Slot<'_>> {
        let (ty, length) = match &*self.ty {
            Type::Array { element, length, .. } => (&**element, Some(*length)),
            single => (single, None),
        };
        let kind = match (self.storage_class, ty) {
            (StorageClass::Uniform, Type::Struct { buffer_block: false, .. }) => Some(DescriptorKind::UniformBuffer),
            (StorageClass::Uniform | StorageClass::StorageBuffer, Type::Struct { .. }) => {
                Some(DescriptorKind::StorageBuffer)
            }
            (StorageClass::UniformConstant, Type::Sampler) => Some(DescriptorKind::Sampler),
            (StorageClass::UniformConstant, Type::Image(image)) => image.descriptor_kind(),
            (StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant, _) => None,
            _ => return None,
        };
        let (set, binding) = (self.decorations.set.unwrap_or(0), self.decorations.binding.unwrap_or(0));
        Some(Slot { variable: self, set, binding, kind, ty, length })
    }
}

impl Slot<'_> {
    /// Whether its kind and its decorations let the shader write through it.
    pub fn is_writable(&self) -> bool {
        let members = self.ty.members();
        let is_read_only = self.variable.decorations.non_writable
            || (!members.is_empty() && members.iter().all(|member| member.decorations.non_writable));
        self.kind.is_some_and(DescriptorKind::is_writable) && !is_read_only
    }
}

impl std::fmt::Display for Slot<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` (set {}, binding {})", self.variable.name, self.set, self.binding)
    }
}
