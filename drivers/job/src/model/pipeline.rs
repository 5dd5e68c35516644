//! Pipelines: shader stages and what is bound to them.

use serde::{Deserialize, Serialize};

use super::{Format, Graphics, ImageView, ResourceId, SamplerId, ShaderId};

/// Everything that a Vulkan pipeline and its descriptor sets are made from. No state is dynamic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub name: String,
    pub stages: Vec<PipelineStage>,
    /// Sorted by set, then binding. Every stage sees every binding.
    pub bindings: Vec<Binding>,
    /// From offset 0, for every stage. Empty, or a multiple of four bytes.
    #[serde(with = "super::bytes")]
    pub push_constants: Vec<u8>,
    /// `None` for a compute pipeline.
    pub graphics: Option<Graphics>,
}

impl Pipeline {
    /// A compute pipeline with nothing bound, until it is given more.
    pub fn new(name: String, stages: Vec<PipelineStage>) -> Self {
        Self { name, stages, bindings: Vec::new(), push_constants: Vec::new(), graphics: None }
    }

    /// Adds a binding in its place, and returns the one that was there.
    pub fn bind(&mut self, binding: Binding) -> Option<Binding> {
        match self.bindings.binary_search_by_key(&(binding.set, binding.binding), |b| (b.set, b.binding)) {
            Ok(index) => Some(std::mem::replace(&mut self.bindings[index], binding)),
            Err(index) => {
                self.bindings.insert(index, binding);
                None
            }
        }
    }

    pub fn uses(&self, shader: ShaderId) -> bool {
        self.stages.iter().any(|stage| stage.shader == shader)
    }

    pub fn binding(&self, set: u32, binding: u32) -> Option<&Binding> {
        self.bindings.iter().find(|b| (b.set, b.binding) == (set, binding))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PipelineStage {
    pub stage: Stage,
    pub shader: ShaderId,
    pub entry_point: String,
    /// Pairs of a `SpecId` and its 32-bit value.
    pub specialization: Vec<(u32, u32)>,
    pub subgroup: SubgroupControl,
}

impl PipelineStage {
    /// The shader's `main`, with nothing specialised.
    pub fn new(stage: Stage, shader: ShaderId) -> Self {
        Self {
            stage,
            shader,
            entry_point: "main".into(),
            specialization: Vec::new(),
            subgroup: SubgroupControl::default(),
        }
    }
}

super::graphics::vulkan_enums! {
    /// `as u32` gives the SPIR-V execution model, and `1 <<` that the `VkShaderStageFlagBits`.
    Stage { Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment, Compute }
}

/// A stage's settings under `VK_EXT_subgroup_size_control`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubgroupControl {
    pub require_full: bool,
    pub allow_varying_size: bool,
    pub required_size: Option<SubgroupSize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SubgroupSize {
    Min,
    Max,
    Exactly(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    /// One, or several for a descriptor array. Never empty.
    pub descriptors: Vec<Descriptor>,
}

super::graphics::vulkan_enums! {
    /// As `VkDescriptorType`.
    DescriptorKind {
        Sampler, CombinedImageSampler, SampledImage, StorageImage, UniformTexelBuffer,
        StorageTexelBuffer, UniformBuffer, StorageBuffer, UniformBufferDynamic, StorageBufferDynamic
    }
}

impl DescriptorKind {
    /// Whether a shader can write through it.
    pub fn is_writable(self) -> bool {
        matches!(self, Self::StorageImage | Self::StorageTexelBuffer | Self::StorageBuffer | Self::StorageBufferDynamic)
    }

    /// The kind as a shader sees it, to which a dynamic offset makes no difference.
    pub fn without_dynamic(self) -> Self {
        match self {
            Self::UniformBufferDynamic => Self::UniformBuffer,
            Self::StorageBufferDynamic => Self::StorageBuffer,
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Descriptor {
    Buffer(BufferRange),
    /// The whole buffer, as tightly packed texels.
    TexelBuffer {
        buffer: ResourceId,
        format: Format,
    },
    Image(ImageView),
    CombinedImageSampler(ImageView, SamplerId),
    Sampler(SamplerId),
}

impl Descriptor {
    pub fn resource(&self) -> Option<ResourceId> {
        match *self {
            Self::Buffer(BufferRange { buffer, .. }) | Self::TexelBuffer { buffer, .. } => Some(buffer),
            Self::Image(view) | Self::CombinedImageSampler(view, _) => Some(view.image),
            Self::Sampler(_) => None,
        }
    }
}

/// The shader sees `size` bytes from `offset + dynamic_offset`, all within the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BufferRange {
    pub buffer: ResourceId,
    pub offset: usize,
    pub size: usize,
    /// Zero unless the binding's kind is dynamic.
    pub dynamic_offset: usize,
}

impl BufferRange {
    /// The bytes of the buffer that the shader sees.
    pub fn bytes(&self) -> std::ops::Range<usize> {
        let start = self.offset + self.dynamic_offset;
        start..start + self.size
    }
}
