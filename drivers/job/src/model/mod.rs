//! The job: shaders, plus everything needed to run them.

mod bytes;
mod channel;
mod expectation;
mod format;
mod graphics;
mod layout;
mod outcome;
mod pipeline;
mod resource;

use std::ops::Index;

use serde::{Deserialize, Serialize};

pub use channel::*;
pub use expectation::*;
pub use format::*;
pub use graphics::*;
pub use layout::*;
pub use outcome::*;
pub use pipeline::*;
pub use resource::*;

/// Shaders, their resources, the commands that run them, and the outputs to read.
///
/// A run starts with every resource holding its initial bytes, then executes `commands` in order.
/// Each command sees all the writes of earlier ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The job file's name, less its extensions.
    pub name: String,
    pub shaders: Vec<Shader>,
    pub resources: Vec<Resource>,
    pub samplers: Vec<Sampler>,
    pub pipelines: Vec<Pipeline>,
    pub commands: Vec<Command>,
    /// Each is filled by exactly one [`Command::Read`].
    pub outputs: Vec<Output>,
    pub expectations: Vec<Expectation>,
    /// What the job file asks for. Job files under-declare: targets derive more from the modules.
    pub requirements: Requirements,
    /// Why the job cannot be run, if so. It then has no commands or outputs: a target builds its
    /// pipelines and gives [`Outcome::Compiled`].
    pub compile_only: Option<String>,
}

macro_rules! ids {
    ($($id:ident indexes $list:ident of $item:ty, added by $add:ident;)*) => {$(
        #[doc = concat!("An index into [`Job::", stringify!($list), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub usize);

        impl Index<$id> for Job {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }

        impl Job {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$list.push(item);
                $id(self.$list.len() - 1)
            }
        }
    )*};
}

ids! {
    ShaderId indexes shaders of Shader, added by add_shader;
    ResourceId indexes resources of Resource, added by add_resource;
    SamplerId indexes samplers of Sampler, added by add_sampler;
    PipelineId indexes pipelines of Pipeline, added by add_pipeline;
    OutputId indexes outputs of Output, added by add_output;
}

impl Job {
    /// The same pipelines with nothing to run, for this reason.
    pub fn only_compiled(&self, reason: String) -> Self {
        let (commands, outputs, expectations) = Default::default();
        Self { compile_only: Some(reason), commands, outputs, expectations, ..self.clone() }
    }

    /// The shaders that get variants: the user's own, if a pipeline uses them.
    pub fn subjects(&self) -> impl Iterator<Item = ShaderId> {
        (0..self.shaders.len())
            .map(ShaderId)
            .filter(|&id| self[id].origin != Origin::Supplied && self.pipelines.iter().any(|p| p.uses(id)))
    }

    /// The job with its own shaders.
    pub fn view(&self) -> JobView<'_> {
        self.view_with(&[])
    }

    /// The job with some shaders replaced.
    pub fn view_with<'a>(&'a self, replacements: &'a [Replacement]) -> JobView<'a> {
        JobView { job: self, replacements }
    }

    /// A descriptor of all of a buffer.
    pub fn whole_buffer(&self, buffer: ResourceId) -> Descriptor {
        Descriptor::Buffer(BufferRange { buffer, offset: 0, size: self[buffer].bytes.len(), dynamic_offset: 0 })
    }

    pub fn image_uses(&self, image: ResourceId) -> ImageUses {
        let mut uses = ImageUses::default();
        for pipeline in &self.pipelines {
            let binds_it = |binding: &&Binding| binding.descriptors.iter().any(|d| d.resource() == Some(image));
            for binding in pipeline.bindings.iter().filter(binds_it) {
                uses.storage |= binding.kind.is_writable();
                uses.sampled |= !binding.kind.is_writable();
            }
            uses.attachment |= pipeline.graphics.iter().flat_map(Graphics::attachments).any(|view| view.image == image);
        }
        uses
    }

    /// Numbers the outputs whose names an earlier one has.
    pub(crate) fn make_output_names_unique(&mut self) {
        let mut seen = std::collections::HashSet::new();
        for (index, output) in self.outputs.iter_mut().enumerate() {
            while !seen.insert(output.name.clone()) {
                output.name = format!("{}.{index}", output.name);
            }
        }
    }

    /// Appends a command that reads `resource` back, to be compared in full.
    pub fn read_back(&mut self, resource: ResourceId) -> OutputId {
        let output =
            self.add_output(Output { name: self[resource].name.clone(), resource, compared: self[resource].layout() });
        self.commands.push(Command::Read(output));
        output
    }
}

/// A SPIR-V module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shader {
    pub name: String,
    pub words: Vec<u32>,
    pub origin: Origin,
}

/// Where a shader came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// The user gave it as SPIR-V, binary or assembly.
    Spirv,
    /// It was compiled from this GLSL, HLSL or WGSL text.
    Source(String),
    /// isomer supplied it to complete a pipeline. It gets no variants.
    Supplied,
}

/// A module that stands in for one of a job's shaders.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    pub shader: ShaderId,
    pub words: Vec<u32>,
}

/// What a target runs: a job, with any of its shaders replaced.
#[derive(Clone, Copy, Debug)]
pub struct JobView<'a> {
    pub job: &'a Job,
    pub replacements: &'a [Replacement],
}

impl<'a> JobView<'a> {
    /// The module to use for `shader`.
    pub fn words(&self, shader: ShaderId) -> &'a [u32] {
        match self.replacements.iter().find(|r| r.shader == shader) {
            Some(replacement) => &replacement.words,
            None => &self.job[shader].words,
        }
    }
}

/// One step of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    Dispatch {
        pipeline: PipelineId,
        groups: [u32; 3],
    },
    /// Draws in a render pass of its own, which loads and stores every attachment.
    Draw(Draw),
    /// Fills one mip level of an image.
    Clear {
        image: ImageView,
        value: ClearValue,
    },
    /// Copies all the bytes of one resource to another of the same size. Either may be an image.
    Copy {
        from: ResourceId,
        to: ResourceId,
    },
    /// Fills an output with the bytes that its resource holds now.
    Read(OutputId),
}

impl Command {
    /// The pipeline that the command runs.
    pub fn pipeline(&self) -> Option<PipelineId> {
        match *self {
            Self::Dispatch { pipeline, .. } | Self::Draw(Draw { pipeline, .. }) => Some(pipeline),
            Self::Clear { .. } | Self::Copy { .. } | Self::Read(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draw {
    pub pipeline: PipelineId,
    /// A buffer of 32-bit indices. With one, `first` and `count` count indices, not vertices.
    pub indices: Option<ResourceId>,
    pub first: u32,
    pub count: u32,
    pub first_instance: u32,
    pub instance_count: u32,
}

impl Draw {
    /// One instance of the first `count` vertices.
    pub fn once(pipeline: PipelineId, count: u32) -> Self {
        Self { pipeline, indices: None, first: 0, count, first_instance: 0, instance_count: 1 }
    }
}

/// As `VkClearValue`. Colours are in RGBA order whatever the format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ClearValue {
    Float([f32; 4]),
    /// For integer formats, signed ones too.
    Integer([u32; 4]),
    DepthStencil {
        depth: f32,
        stencil: u32,
    },
}

/// The whole contents of a resource at one point of the commands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Unique in the job.
    pub name: String,
    pub resource: ResourceId,
    /// The parts in which a variant must agree with the original. The rest is padding, or something
    /// that the job does not vouch for.
    pub compared: Layout,
}

/// What a job file asks of a device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirements {
    /// Members of Vulkan's feature structures, such as `shaderInt64` or `computeFullSubgroups`.
    pub features: Vec<String>,
    /// Boolean members of Vulkan's property structures, such as `shaderDenormPreserveFloat32`.
    pub properties: Vec<String>,
    pub device_extensions: Vec<String>,
    pub instance_extensions: Vec<String>,
    /// `VkSubgroupFeatureFlags` that the device must support.
    pub subgroup_operations: u32,
    /// Stages in which the device must support subgroup operations.
    pub subgroup_stages: Vec<Stage>,
}
