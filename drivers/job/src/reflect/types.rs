//! A module's types, and where their parts lie in memory.

use std::sync::Arc;

use spirv::{Dim, ImageFormat};

use super::Decorations;
use crate::{DescriptorKind, Dimension, Format, Numeric};

pub type TypeRef = Arc<Type>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// A number, or a vector of them.
    Vector(Vector),
    Matrix {
        column: Vector,
        columns: u32,
    },
    Array {
        element: TypeRef,
        length: Length,
        stride: u32,
    },
    Struct {
        members: Vec<Member>,
        block: bool,
        buffer_block: bool,
    },
    Image(ImageType),
    Sampler,
    /// A pointer that is stored in memory.
    Address,
    /// A type with no layout, such as a Boolean.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vector {
    /// `Uint`, `Sint` or `Sfloat`.
    pub numeric: Numeric,
    pub bits: u32,
    /// 1 for a scalar.
    pub components: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    pub ty: TypeRef,
    pub decorations: Decorations,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(u32),
    /// A specialisation constant, with its default unless that is computed.
    Specialized(Option<u32>),
    Runtime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType {
    pub numeric: Numeric,
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    pub multisampled: bool,
    pub storage: bool,
    /// Whether a sampler comes with it.
    pub combined: bool,
    pub format: ImageFormat,
}

/// The part of a value that one index selects.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub ty: &'a Type,
    pub offset: usize,
    /// Of the member that it is in, which give a matrix its layout.
    pub decorations: &'a Decorations,
}

impl Vector {
    pub fn scalar(self) -> Self {
        Self { components: 1, ..self }
    }

    pub fn size(self) -> usize {
        self.bits as usize / 8 * self.components as usize
    }

    pub fn format(self) -> Option<Format> {
        Format::vector(self.numeric, self.bits, self.components as usize)
    }
}

impl Length {
    /// The fewest elements that the array can have.
    pub fn at_least(self) -> usize {
        match self {
            Self::Fixed(length) => length as usize,
            Self::Specialized(_) => 1,
            Self::Runtime => 0,
        }
    }

    /// Its length with nothing specialised, or `unknown`.
    pub fn or(self, unknown: usize) -> usize {
        match self {
            Self::Fixed(length) | Self::Specialized(Some(length)) => length as usize,
            Self::Specialized(None) | Self::Runtime => unknown,
        }
    }
}

impl Type {
    /// Empty unless it is a structure.
    pub fn members(&self) -> &[Member] {
        match self {
            Self::Struct { members, .. } => members,
            _ => &[],
        }
    }

    /// The type less any levels of array.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Array { element, .. } => element.innermost(),
            other => other,
        }
    }

    /// The bytes of a block up to the end of its last scalar, with arrays as long as `length` says.
    pub fn block_size(&self, length: &impl Fn(Length) -> usize) -> usize {
        let ends = self.members().iter().map(|member| member.place(0).end(length));
        ends.max().unwrap_or(0)
    }
}

impl Member {
    /// Where it lies in a structure that starts at `base`.
    pub fn place(&self, base: usize) -> Place<'_> {
        let offset = base.saturating_add(self.decorations.offset.unwrap_or(0) as usize);
        Place { ty: &self.ty, offset, decorations: &self.decorations }
    }
}

impl<'a> Place<'a> {
    /// An element of the array that is here.
    pub fn element(self, ty: &'a Type, stride: u32, index: usize) -> Self {
        let offset = self.offset.saturating_add(index.saturating_mul(stride as usize));
        Self { ty, offset, ..self }
    }

    /// The vectors in which the matrix that is here is stored, how many they are, and their stride.
    pub fn matrix_lines(self, column: Vector, columns: u32) -> (Vector, usize, usize) {
        let stride = self.decorations.matrix_stride.unwrap_or(0) as usize;
        match self.decorations.row_major {
            true => (Vector { components: columns, ..column }, column.components as usize, stride),
            false => (column, columns as usize, stride),
        }
    }

    /// The offset just past its last scalar.
    pub fn end(self, length_of: &impl Fn(Length) -> usize) -> usize {
        let size = match *self.ty {
            Type::Vector(vector) => vector.size(),
            Type::Matrix { column, columns } => {
                let (line, lines, stride) = self.matrix_lines(column, columns);
                (lines - 1) * stride + line.size()
            }
            Type::Array { ref element, length, stride } => {
                let last = length_of(length).checked_sub(1);
                return last.map_or(0, |last| self.element(element, stride, last).end(length_of));
            }
            Type::Struct { .. } => self.ty.block_size(length_of),
            Type::Address => 8,
            Type::Image(_) | Type::Sampler | Type::Opaque => 0,
        };
        self.offset.saturating_add(size)
    }
}

impl ImageType {
    pub(super) fn descriptor_kind(&self) -> Option<DescriptorKind> {
        Some(match self.dim {
            Dim::DimSubpassData => return None,
            Dim::DimBuffer if self.storage => DescriptorKind::StorageTexelBuffer,
            Dim::DimBuffer => DescriptorKind::UniformTexelBuffer,
            _ if self.storage => DescriptorKind::StorageImage,
            _ if self.combined => DescriptorKind::CombinedImageSampler,
            _ => DescriptorKind::SampledImage,
        })
    }

    /// `None` for a cube or an array, which jobs cannot hold.
    pub fn dimension(&self) -> Option<Dimension> {
        match self.dim {
            _ if self.arrayed => None,
            Dim::Dim1D => Some(Dimension::D1),
            Dim::Dim2D => Some(Dimension::D2),
            Dim::Dim3D => Some(Dimension::D3),
            _ => None,
        }
    }

    /// The format that the shader declares, if any.
    pub fn declared_format(&self) -> Option<Format> {
        // In the order of SPIR-V's image formats.
        const NAMES: &str = "- R32G32B32A32_SFLOAT R16G16B16A16_SFLOAT R32_SFLOAT R8G8B8A8_UNORM \
            R8G8B8A8_SNORM R32G32_SFLOAT R16G16_SFLOAT B10G11R11_UFLOAT_PACK32 R16_SFLOAT \
            R16G16B16A16_UNORM A2B10G10R10_UNORM_PACK32 R16G16_UNORM R8G8_UNORM R16_UNORM R8_UNORM \
            R16G16B16A16_SNORM R16G16_SNORM R8G8_SNORM R16_SNORM R8_SNORM R32G32B32A32_SINT \
            R16G16B16A16_SINT R8G8B8A8_SINT R32_SINT R32G32_SINT R16G16_SINT R8G8_SINT R16_SINT \
            R8_SINT R32G32B32A32_UINT R16G16B16A16_UINT R8G8B8A8_UINT R32_UINT \
            A2B10G10R10_UINT_PACK32 R32G32_UINT R16G16_UINT R8G8_UINT R16_UINT R8_UINT R64_UINT \
            R64_SINT";
        NAMES.split(' ').nth(self.format as usize).and_then(Format::named)
    }
}
