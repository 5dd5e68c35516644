//! Makes a job of a shader that has no job file.

use std::collections::BTreeSet;

use spirv::{ExecutionMode, StorageClass};

use super::fill::{Filler, IMAGE_SIDE};
use super::geometry::{add_blank_image, draw_full_screen};
use super::shader::Reflected;
use super::{Cause, supplied};
use crate::reflect::{EntryPoint, Module, Slot, Type, Variable};
use crate::{
    ColorAttachment, Command, Descriptor, Field, Format, Graphics, Image, InputRate, Job, Layout, Numeric, Pipeline,
    PipelineStage, ResourceId, ShaderId, Stage, Topology, VertexInput, limits,
};

/// A dispatch has at least this many invocations, and more only if one workgroup does.
const INVOCATIONS: u32 = 64;

struct Builder<'a> {
    job: Job,
    module: &'a Module,
    shader: ShaderId,
    filler: Filler,
    /// What every entry point's pipeline starts from.
    shared: Pipeline,
    /// Attachments, with the channels that the shader writes.
    attachments: Vec<(ResourceId, Field)>,
}

/// Runs each compute and fragment entry point in turn, on resources that they share. A module with
/// neither is only compiled.
pub fn job(name: String, Reflected { shader, module }: Reflected, seed: u64) -> Result<Job, Cause> {
    let mut job = Job { name: name.clone(), ..Job::default() };
    let shader = job.add_shader(shader);
    let (filler, shared) = (Filler::new(seed, &module), Pipeline::new(name, Vec::new()));
    let mut builder = Builder { job, module: &module, shader, filler, shared, attachments: Vec::new() };
    let written = builder.add_resources()?;
    let can_run = |entry: &&EntryPoint| matches!(entry.stage, Some(Stage::Compute | Stage::Fragment));
    let (runnable, others): (Vec<_>, Vec<_>) = module.entry_points.iter().partition(can_run);
    for entry in if runnable.is_empty() { others } else { runnable } {
        builder.add_entry_point(entry)?;
    }

    let Builder { mut job, filler, attachments, .. } = builder;
    let has_outputs = !(written.is_empty() && attachments.is_empty());
    job.compile_only = filler.obstacle.or((!has_outputs).then(|| "it writes nothing that could be compared".into()));
    if job.compile_only.is_some() {
        job.commands.clear();
        return Ok(job);
    }
    for resource in written {
        job.read_back(resource);
    }
    for (image, channels) in attachments {
        let output = job.read_back(image);
        job.outputs[output.0].compared = Layout { fields: vec![channels] };
    }
    job.make_output_names_unique();
    Ok(job)
}

impl Builder<'_> {
    /// Returns the resources that the shader may write.
    fn add_resources(&mut self) -> Result<BTreeSet<ResourceId>, Cause> {
        let mut slots: Vec<Slot<'_>> = self.module.slots().collect();
        // Where blocks share a binding, the largest is the one to make.
        slots.sort_by_cached_key(|slot| std::cmp::Reverse(slot.ty.block_size(&|length| length.or(1 << 12))));
        let mut written = BTreeSet::new();
        for slot in slots {
            if self.shared.binding(slot.set, slot.binding).is_none() {
                let binding = self.filler.binding(&mut self.job, slot)?;
                self.shared.bind(binding);
            }
            let binding = self.shared.binding(slot.set, slot.binding);
            if let Some(binding) = binding.filter(|binding| binding.kind.is_writable() && slot.is_writable()) {
                written.extend(binding.descriptors.iter().filter_map(Descriptor::resource));
            }
        }
        for block in self.module.variables.iter().filter(|v| v.storage_class == StorageClass::PushConstant) {
            let bytes = self.filler.block(block.name.clone(), &block.ty)?.bytes;
            if bytes.len() > self.shared.push_constants.len() {
                self.shared.push_constants = bytes;
            }
        }
        Ok(written)
    }

    fn add_entry_point(&mut self, entry: &EntryPoint) -> Result<(), Cause> {
        let stage = entry.stage.ok_or("isomer has no pipeline for a mesh, task, ray tracing or kernel shader")?;
        let mut pipeline = self.shared.clone();
        pipeline
            .stages
            .push(PipelineStage { entry_point: entry.name.clone(), ..PipelineStage::new(stage, self.shader) });
        if stage == Stage::Compute {
            let local = entry.local_size.into_iter().fold(1, u32::saturating_mul);
            let pipeline = self.job.add_pipeline(pipeline);
            self.job.commands.push(Command::Dispatch { pipeline, groups: [INVOCATIONS.div_ceil(local.max(1)), 1, 1] });
            return Ok(());
        }
        for (stage, shader) in supplied::stages_around(self.module, entry, stage)? {
            pipeline.stages.push(PipelineStage::new(stage, self.job.add_shader(shader)));
        }
        let mut graphics = Graphics::new([IMAGE_SIDE; 2]);
        if stage == Stage::Fragment {
            for output in self.module.varyings(entry, StorageClass::Output) {
                self.add_attachments(&mut graphics, output)?;
            }
            graphics.colors.sort_by_key(|color| color.location);
            return Ok(draw_full_screen(&mut self.job, pipeline, graphics, None)?);
        }
        self.filler.obstacle = Some(format!("a {stage} shader needs a job file to say what to draw").replace('_', " "));
        let image = Image::plain(Format::R8G8B8A8_UNORM, IMAGE_SIDE, IMAGE_SIDE);
        let image = add_blank_image(&mut self.job, "framebuffer", image)?.into();
        graphics.colors.push(ColorAttachment { location: 0, image, resolve: None });
        draw_full_screen(&mut self.job, pipeline, graphics, None)?;
        let graphics = self.job.pipelines.last_mut().and_then(|p| p.graphics.as_mut()).expect("a draw was just added");
        graphics.topology = topology(stage, entry);
        if stage == Stage::Vertex {
            let position = graphics.vertex_inputs.remove(0);
            for input in self.module.varyings(entry, StorageClass::Input) {
                add_vertex_inputs(graphics, position, &input.ty, &mut input.decorations.location.unwrap_or(0))?;
            }
        }
        Ok(())
    }

    fn add_attachments(&mut self, graphics: &mut Graphics, output: &Variable) -> Result<(), Cause> {
        let count = if let Type::Array { length, .. } = *output.ty { length.or(1) } else { 1 };
        let Type::Vector(vector) = *output.ty.innermost() else {
            return Err(format!("the output `{}` is not a scalar, a vector or an array of them", output.name).into());
        };
        let (numeric, bits) = match vector.numeric {
            Numeric::Sfloat => (Numeric::Unorm, 8),
            integer => (integer, 32),
        };
        let format_of = |components| Format::vector(numeric, bits, components).expect("Vulkan has these vectors");
        let first = output.decorations.location.unwrap_or(0) as usize;
        for location in (first..limits::LOCATIONS.check(first + count)?).map(|location| location as u32) {
            let shape = Image::plain(format_of(4), IMAGE_SIDE, IMAGE_SIDE);
            // Outputs that share a location write different components of it.
            if graphics.colors.iter().any(|color| color.location == location) {
                continue;
            }
            let image = add_blank_image(&mut self.job, &output.name, shape)?;
            graphics.colors.push(ColorAttachment { location, image: image.into(), resolve: None });
            let written = Field {
                offset: output.decorations.component.unwrap_or(0) as usize * bits as usize / 8,
                format: format_of(vector.components as usize),
                stride: shape.format.size(),
                count: shape.level_texels(0),
            };
            self.attachments.push((image, written));
        }
        Ok(())
    }
}

fn topology(stage: Stage, entry: &EntryPoint) -> Topology {
    let of_mode = |mode: &ExecutionMode| match mode {
        ExecutionMode::InputPoints => Some(Topology::PointList),
        ExecutionMode::InputLines => Some(Topology::LineList),
        ExecutionMode::InputLinesAdjacency => Some(Topology::LineListWithAdjacency),
        ExecutionMode::InputTrianglesAdjacency => Some(Topology::TriangleListWithAdjacency),
        _ => None,
    };
    match stage {
        Stage::TessellationControl | Stage::TessellationEvaluation => Topology::PatchList,
        _ => entry.modes.iter().find_map(of_mode).unwrap_or(Topology::TriangleList),
    }
}

/// Adds an attribute like `template` for each location that a value of `ty` takes.
fn add_vertex_inputs(
    graphics: &mut Graphics,
    template: VertexInput,
    ty: &Type,
    location: &mut u32,
) -> Result<(), Cause> {
    let (element, count) = match *ty {
        Type::Vector(vector) => {
            limits::LOCATIONS.check(*location as usize + 1)?;
            let format = vector.format().expect("Vulkan has every vector");
            graphics.vertex_inputs.retain(|input| input.location != *location);
            let stride = format.size() as u32;
            graphics.vertex_inputs.push(VertexInput {
                location: *location,
                format,
                stride,
                rate: InputRate::Vertex,
                ..template
            });
            *location += stride.div_ceil(16);
            return Ok(());
        }
        Type::Matrix { column, columns } => (&Type::Vector(column), columns as usize),
        Type::Array { ref element, length, .. } => (&**element, length.or(1).max(1)),
        _ => return Err("a vertex input is not made of numbers".into()),
    };
    (0..count).try_for_each(|_| add_vertex_inputs(graphics, template, element, location))
}
