//! Compiles a job's pipelines, and binds its resources to them.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use isomer_job::{Descriptor, DescriptorKind, Graphics, JobView, Phase, Pipeline, Stage};
use wgpu::{BindGroup, BindGroupEntry, BindGroupLayout, BindingResource, TextureView};

use super::convert;
use super::device::Device;
use super::resources::{BLOCK_ALIGNMENT, Resources};
use super::shader::{Shader, options};
use crate::backend::{Failure, Step, Tracker, require};

/// wgpu derives the layout from the shaders, so the bindings belong to one variant.
pub(super) struct Compiled {
    pub raw: Raw,
    pub groups: Vec<(u32, BindGroup)>,
    /// As many bytes as the shaders declare.
    pub push_constants: Vec<u8>,
}

pub(super) enum Raw {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
}

impl Compiled {
    pub fn new(
        device: &Device,
        resources: &Resources,
        view: JobView,
        pipeline: &Pipeline,
        tracker: &mut Tracker,
    ) -> Result<Self, Failure> {
        // naga would only speak of an invalid id.
        for binding in &pipeline.bindings {
            let is_combined = binding.kind == DescriptorKind::CombinedImageSampler;
            require(!is_combined, || "combined image samplers, which naga does not read".into())?;
        }
        tracker.enter(Step::Naga);
        let read = pipeline.stages.iter().map(|stage| Shader::new(device, view.words(stage.shader), stage));
        let shaders: Vec<Shader> = tracker.driver_time(|| read.collect::<Result<_, _>>())?;
        tracker.phase(Phase::Compile, || {
            let raw = match &pipeline.graphics {
                Some(graphics) => Raw::Render(render_pipeline(device, resources, graphics, &shaders)?),
                None => Raw::Compute(compute_pipeline(device, &shaders[0])),
            };
            device.check()?;
            let groups = bind(device, resources, pipeline, &shaders, &raw)?;
            let mut push_constants = pipeline.push_constants.clone();
            let declared = shaders.iter().map(|shader| shader.push_constant_bytes).max();
            push_constants.resize(declared.unwrap_or(0) as usize, 0);
            Ok(Self { raw, groups, push_constants })
        })
    }
}

impl Raw {
    fn layout(&self, set: u32) -> BindGroupLayout {
        match self {
            Self::Compute(pipeline) => pipeline.get_bind_group_layout(set),
            Self::Render(pipeline) => pipeline.get_bind_group_layout(set),
        }
    }
}

fn compute_pipeline(device: &Device, shader: &Shader) -> wgpu::ComputePipeline {
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &shader.module,
        entry_point: Some(&shader.stage.entry_point),
        compilation_options: options(&shader.constants()),
        cache: None,
    })
}

fn render_pipeline(
    device: &Device,
    resources: &Resources,
    graphics: &Graphics,
    shaders: &[Shader],
) -> Result<wgpu::RenderPipeline, Failure> {
    let find = |stage| shaders.iter().find(|shader| shader.stage.stage == stage).map(|s| (s, s.constants()));
    let (vertex, fragment) = (find(Stage::Vertex), find(Stage::Fragment));
    let (vertex, vertex_constants) = vertex.expect("a checked graphics pipeline has a vertex stage");

    let attributes = (graphics.vertex_inputs.iter())
        .map(|input| {
            let format = convert::vertex_format(input.format)?;
            Ok(wgpu::VertexAttribute { format, offset: input.offset.into(), shader_location: input.location })
        })
        .collect::<Result<Vec<_>, Failure>>()?;
    let buffers: Vec<_> = (graphics.vertex_inputs.iter().zip(&attributes))
        .map(|(input, attribute)| {
            Some(wgpu::VertexBufferLayout {
                array_stride: input.stride.into(),
                step_mode: [wgpu::VertexStepMode::Vertex, wgpu::VertexStepMode::Instance][input.rate as usize],
                attributes: std::slice::from_ref(attribute),
            })
        })
        .collect();
    let targets = graphics.colors_by_location(|color| wgpu::ColorTargetState {
        blend: graphics.blend.map(convert::blend),
        ..resources.texture(color.image.image).format().into()
    });
    let depth_format = graphics.depth_stencil.map(|view| resources.texture(view.image).format());
    let count = graphics.attachments().next().map_or(1, |view| resources.texture(view.image).sample_count());
    Ok(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &vertex.module,
            entry_point: Some(&vertex.stage.entry_point),
            compilation_options: options(&vertex_constants),
            buffers: &buffers,
        },
        primitive: convert::primitive(graphics)?,
        depth_stencil: depth_format.map(|format| convert::depth_stencil(graphics, format)).transpose()?,
        multisample: wgpu::MultisampleState { count, ..Default::default() },
        fragment: fragment.as_ref().map(|(shader, constants)| wgpu::FragmentState {
            module: &shader.module,
            entry_point: Some(&shader.stage.entry_point),
            compilation_options: options(constants),
            targets: &targets,
        }),
        multiview_mask: None,
        cache: None,
    }))
}

/// A group for each set that the shaders use.
fn bind(
    device: &Device,
    resources: &Resources,
    pipeline: &Pipeline,
    shaders: &[Shader],
    raw: &Raw,
) -> Result<Vec<(u32, BindGroup)>, Failure> {
    let used: BTreeSet<_> = shaders.iter().flat_map(|shader| &shader.bindings).map(|b| (b.group, b.binding)).collect();
    let bindings: Vec<_> = pipeline.bindings.iter().filter(|b| used.contains(&(b.set, b.binding))).collect();
    let views: Vec<Option<TextureView>> = (bindings.iter())
        .map(|binding| match binding.descriptors[0] {
            Descriptor::Image(view) if binding.kind.is_writable() => Some(resources.one_level(view)),
            Descriptor::Image(view) => Some(resources.sampled(view)),
            _ => None,
        })
        .collect();
    let mut sets: BTreeMap<u32, Vec<BindGroupEntry>> = BTreeMap::new();
    for (binding, view) in bindings.into_iter().zip(&views) {
        require(binding.descriptors.len() == 1, || "arrays of descriptors".into())?;
        let resource = match (binding.descriptors[0], view) {
            (_, Some(view)) => BindingResource::TextureView(view),
            (Descriptor::Sampler(id), _) => BindingResource::Sampler(&resources.samplers[id.0]),
            (Descriptor::Buffer(range), _) => {
                // A storage buffer keeps its size, which gives a runtime array its length.
                let unit = if binding.kind.is_writable() { size_of::<u32>() } else { BLOCK_ALIGNMENT };
                BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: resources.buffer(range.buffer),
                    offset: range.bytes().start as u64,
                    size: NonZeroU64::new(range.size.next_multiple_of(unit) as u64),
                })
            }
            _ => return Err(Failure::Unsupported(format!("a {} descriptor", binding.kind))),
        };
        sets.entry(binding.set).or_default().push(BindGroupEntry { binding: binding.binding, resource });
    }
    let group = |(set, entries): (u32, Vec<BindGroupEntry>)| {
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &raw.layout(set), entries: &entries };
        (set, device.create_bind_group(&descriptor))
    };
    let groups = sets.into_iter().map(group).collect();
    device.check()?;
    Ok(groups)
}
