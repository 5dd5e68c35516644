//! A parsed script, with its names resolved.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use super::element::Element;
use crate::read::{Rectangle, Text};
use crate::tools::Environment;
use crate::{
    DescriptorKind, Dimension, Format, Graphics, InputRate, Metric, PipelineStage, Relation, Requirements, Sampler,
    SamplerId, Stage, StencilFace, Tolerance, Topology, Viewport,
};

/// What follows `AS` for each kind of descriptor that holds a buffer.
pub const DESCRIPTOR_KINDS: [(DescriptorKind, &str); 9] = [
    (DescriptorKind::UniformBuffer, "uniform"),
    (DescriptorKind::StorageBuffer, "storage"),
    (DescriptorKind::UniformBufferDynamic, "uniform_dynamic"),
    (DescriptorKind::StorageBufferDynamic, "storage_dynamic"),
    (DescriptorKind::UniformTexelBuffer, "uniform_texel_buffer"),
    (DescriptorKind::StorageTexelBuffer, "storage_texel_buffer"),
    (DescriptorKind::SampledImage, "sampled_image"),
    (DescriptorKind::StorageImage, "storage_image"),
    (DescriptorKind::CombinedImageSampler, "combined_image_sampler"),
];

/// The comparators of `EXPECT` that take no tolerance.
pub const RELATIONS: [(Relation, &str); 6] = [
    (Relation::Equal, "EQ"),
    (Relation::NotEqual, "NE"),
    (Relation::Less, "LT"),
    (Relation::LessOrEqual, "LE"),
    (Relation::Greater, "GT"),
    (Relation::GreaterOrEqual, "GE"),
];

#[derive(Default)]
pub struct Script {
    pub requirements: Requirements,
    pub shaders: Vec<Shader>,
    pub buffers: Vec<Buffer>,
    pub samplers: Vec<Sampler>,
    pub pipelines: Vec<Pipeline>,
    pub blocks: Vec<Block>,
}

pub struct Shader {
    pub name: String,
    pub line: usize,
    /// `None` for a `multi` shader.
    pub stage: Option<Stage>,
    pub code: Code,
}

pub enum Code {
    Passthrough,
    Binary(Vec<u8>),
    Glsl(Source, Option<Environment>),
    Assembly(Source, Option<Environment>),
}

#[derive(Clone)]
pub enum Source {
    /// Text that starts after this many lines of the script.
    Inline(usize, std::rc::Rc<str>),
    File(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferId(pub usize);

/// What Amber calls a buffer, which a script may use as a buffer, as an image, or as both.
pub struct Buffer {
    pub name: String,
    pub element: Element,
    /// Elements. Zero until an initialiser, a pipeline or a copy gives it a size.
    pub count: usize,
    /// The leading bytes. The rest are zero.
    pub bytes: Vec<u8>,
    pub dimension: Dimension,
    pub extent: [u32; 3],
    pub mip_levels: u32,
    pub samples: u32,
}

impl Index<BufferId> for Script {
    type Output = Buffer;

    fn index(&self, id: BufferId) -> &Buffer {
        &self.buffers[id.0]
    }
}

impl IndexMut<BufferId> for Script {
    fn index_mut(&mut self, id: BufferId) -> &mut Buffer {
        &mut self.buffers[id.0]
    }
}

#[derive(Clone)]
pub struct Pipeline {
    pub name: String,
    pub line: usize,
    pub is_graphics: bool,
    /// Their shaders are indices into [`Script::shaders`].
    pub stages: Vec<PipelineStage>,
    /// By set and binding.
    pub bindings: BTreeMap<(u32, u32), Binding>,
    pub push_constants: Option<BufferId>,
    /// The size and the fixed-function state. Its viewport, inputs and attachments are unused.
    pub state: Graphics,
    pub viewport: Option<Viewport>,
    /// The stencil settings, whether or not the test is on.
    pub stencil_faces: [StencilFace; 2],
    /// By location: a buffer and its mip level.
    pub colors: BTreeMap<u32, (BufferId, u32)>,
    /// Whether its one colour attachment is there only because it binds none.
    pub has_default_color: bool,
    pub resolves: Vec<BufferId>,
    pub depth_stencil: Option<BufferId>,
    pub vertex_data: Vec<VertexData>,
    pub index_data: Option<BufferId>,
}

impl Pipeline {
    /// Each buffer that a draw writes, with its mip level.
    pub fn attachments(&self) -> impl Iterator<Item = (BufferId, u32)> {
        let others = self.resolves.iter().chain(&self.depth_stencil).map(|&buffer| (buffer, 0));
        self.colors.values().copied().chain(others)
    }
}

#[derive(Clone)]
pub struct Binding {
    pub kind: DescriptorKind,
    pub buffers: Vec<Window>,
    /// One for each descriptor of a sampler binding, or the one of all combined image samplers.
    pub samplers: Vec<SamplerId>,
    pub level: u32,
}

/// The part of a buffer that a descriptor shows.
#[derive(Clone, Copy)]
pub struct Window {
    pub buffer: BufferId,
    pub offset: usize,
    pub dynamic_offset: usize,
    /// `None` for all that follows the offsets.
    pub size: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct VertexData {
    pub buffer: BufferId,
    pub location: u32,
    pub format: Format,
    pub offset: u32,
    pub stride: u32,
    pub rate: InputRate,
}

/// Commands, each with its line, that run `times` times.
pub struct Block {
    pub times: usize,
    pub commands: Vec<(usize, Command)>,
}

/// A pipeline is an index into [`Script::pipelines`].
pub enum Command {
    Run(usize, Work),
    Clear(usize),
    ClearColor(usize, [f32; 4]),
    ClearDepth(usize, f32),
    ClearStencil(usize, u32),
    Copy { from: BufferId, to: BufferId },
    Expect(BufferId, Expected),
}

#[derive(Clone, Copy)]
pub enum Work {
    Dispatch([u32; 3]),
    Rectangle(Rectangle),
    Array(ArrayDraw),
}

#[derive(Clone, Copy)]
pub struct ArrayDraw {
    pub topology: Topology,
    pub is_indexed: bool,
    pub first: u32,
    /// `None` for all that follow the first.
    pub count: Option<u32>,
    pub first_instance: u32,
    pub instance_count: u32,
}

impl ArrayDraw {
    /// One instance of all the vertices.
    pub fn all(topology: Topology) -> Self {
        Self { topology, is_indexed: false, first: 0, count: None, first_instance: 0, instance_count: 1 }
    }
}

pub enum Expected {
    /// From a byte offset.
    Values(usize, Relation, Vec<u64>),
    Pixels {
        origin: [u32; 2],
        size: [u32; 2],
        color: Vec<(f64, Tolerance)>,
    },
    Buffer(BufferId, Metric),
}
