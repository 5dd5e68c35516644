//! Buffers, images and samplers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{CompareOp, Field, Format, Layout, ResourceId};

/// A buffer or an image, never both: where a job file uses one name both ways, it is lowered to two
/// resources with copies between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub shape: Shape,
    /// The contents at the start of every run: all of them, and never empty. A multisampled image
    /// has one sample per texel here, always zero, and is never copied or read.
    #[serde(with = "super::bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Buffer(Layout),
    Image(Image),
}

impl Resource {
    pub fn image(&self) -> Option<&Image> {
        match &self.shape {
            Shape::Buffer(_) => None,
            Shape::Image(image) => Some(image),
        }
    }

    /// The types of the resource's bytes.
    pub fn layout(&self) -> Layout {
        match &self.shape {
            Shape::Buffer(layout) => layout.clone(),
            Shape::Image(image) => image.layout(),
        }
    }
}

/// An image's bytes are its mip levels, largest first, each tightly packed with its top row first.
/// A level of a combined depth and stencil format is its depth plane, then its stencil plane, as
/// `vkCmdCopyImageToBuffer` writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub format: Format,
    pub dimension: Dimension,
    /// Width, height and depth. Unused axes are 1.
    pub size: [u32; 3],
    pub mip_levels: u32,
    pub samples: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dimension {
    D1,
    D2,
    D3,
}

impl Image {
    /// A two-dimensional image with one mip level and one sample.
    pub fn plain(format: Format, width: u32, height: u32) -> Self {
        Self { format, dimension: Dimension::D2, size: [width, height, 1], mip_levels: 1, samples: 1 }
    }

    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|extent| extent.unbounded_shr(level).max(1))
    }

    pub fn level_texels(&self, level: u32) -> usize {
        self.level_size(level).iter().map(|&extent| extent as usize).product()
    }

    /// Where a mip level starts in the image's bytes.
    pub fn level_offset(&self, level: u32) -> usize {
        (0..level).map(|l| self.level_texels(l)).sum::<usize>() * self.format.size()
    }

    pub fn byte_len(&self) -> usize {
        self.level_offset(self.mip_levels)
    }

    /// The mip level, the format and the bytes of each plane, in order.
    pub fn planes(&self) -> impl Iterator<Item = (u32, Format, Range<usize>)> {
        let planes = (0..self.mip_levels).flat_map(|level| self.format.planes().map(move |format| (level, format)));
        planes.scan(0, |end, (level, format)| {
            let start = *end;
            *end += format.size() * self.level_texels(level);
            Some((level, format, start..*end))
        })
    }

    fn layout(&self) -> Layout {
        let field = |(level, format, bytes): (u32, Format, Range<usize>)| Field {
            offset: bytes.start,
            format,
            stride: format.size(),
            count: self.level_texels(level),
        };
        Layout { fields: self.planes().map(field).collect() }
    }
}

/// What a job's pipelines do with an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageUses {
    pub sampled: bool,
    pub storage: bool,
    pub attachment: bool,
}

/// An image from one mip level on. A sampled image sees all the remaining levels; attachments,
/// storage images and clears see only this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageView {
    pub image: ResourceId,
    pub level: u32,
}

impl From<ResourceId> for ImageView {
    fn from(image: ResourceId) -> Self {
        Self { image, level: 0 }
    }
}

/// As `VkSamplerCreateInfo`, with the nearest mip level and no anisotropy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampler {
    pub mag_filter: Filter,
    pub min_filter: Filter,
    pub address_modes: [AddressMode; 3],
    pub border_color: BorderColor,
    pub min_lod: f32,
    pub max_lod: f32,
    pub normalized_coordinates: bool,
    pub compare: Option<CompareOp>,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            address_modes: [AddressMode::Repeat; 3],
            border_color: BorderColor::FloatTransparentBlack,
            min_lod: 0.0,
            max_lod: 1.0,
            normalized_coordinates: true,
            compare: None,
        }
    }
}

super::graphics::vulkan_enums! {
    Filter { Nearest, Linear }
    AddressMode { Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirroredClampToEdge }
    BorderColor {
        FloatTransparentBlack, IntTransparentBlack, FloatOpaqueBlack, IntOpaqueBlack,
        FloatOpaqueWhite, IntOpaqueWhite
    }
}
