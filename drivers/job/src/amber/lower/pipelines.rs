//! Lowers `RUN`, with the pipeline that it needs.

use super::Lowering;
use super::resources::{Form, uses};
use crate::amber::script::{self, ArrayDraw, Window, Work};
use crate::amber::tokens::Parsed;
use crate::read::Rectangle;
use crate::{
    Binding, BufferRange, ColorAttachment, Command, Descriptor, DescriptorKind, Draw, Graphics, InputRate, Pipeline,
    PipelineId, PipelineStage, Topology, VertexInput, limits,
};

/// What a draw adds to a pipeline. A job's pipelines have no dynamic state, so each needs its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Geometry {
    None,
    /// The bits of its origin and size, and its cells.
    Rectangle([[u32; 2]; 2], Option<[u32; 2]>),
    Vertices(Topology),
}

impl Geometry {
    fn of(work: Work) -> Self {
        match work {
            Work::Dispatch(_) => Self::None,
            Work::Rectangle(Rectangle { origin, size, cells }) => {
                Self::Rectangle([origin, size].map(|pair| pair.map(f32::to_bits)), cells)
            }
            Work::Array(draw) => Self::Vertices(draw.topology),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn run(&mut self, index: usize, work: Work) -> Parsed {
        let declared = &self.script.pipelines[index];
        let (pipeline, count) = self.pipeline(index, work)?;
        for used in uses(declared) {
            self.refresh(used.buffer, used.form)?;
        }
        let command = match work {
            Work::Dispatch(groups) => Command::Dispatch { pipeline, groups },
            Work::Rectangle(_) => Command::Draw(Draw::once(pipeline, count)),
            Work::Array(draw) => Command::Draw(self.array_draw(declared, pipeline, draw)?),
        };
        self.push(command)?;
        for used in uses(declared).filter(|used| used.writes) {
            self.wrote(used.buffer, used.form);
        }
        Ok(())
    }

    /// Builds a pipeline that no command runs.
    pub(super) fn build_unused(&mut self, index: usize) -> Parsed {
        let declared = &self.script.pipelines[index];
        let work = match (declared.is_graphics, declared.vertex_data.is_empty()) {
            (false, _) => Work::Dispatch([0; 3]),
            (true, true) => Work::Rectangle(Rectangle { origin: [0.0; 2], size: [0.0; 2], cells: None }),
            (true, false) if declared.stages.iter().any(|s| s.stage == crate::Stage::TessellationControl) => {
                Work::Array(ArrayDraw::all(Topology::PatchList))
            }
            (true, false) => Work::Array(ArrayDraw::all(Topology::TriangleList)),
        };
        self.pipeline(index, work).map(drop)
    }

    fn array_draw(&mut self, declared: &script::Pipeline, pipeline: PipelineId, draw: ArrayDraw) -> Parsed<Draw> {
        let ArrayDraw { first, first_instance, instance_count, .. } = draw;
        let vertices = declared.vertex_data.first().ok_or("DRAW_ARRAY needs VERTEX_DATA in the pipeline")?.buffer;
        let indices = draw.is_indexed.then_some(declared.index_data);
        let indices = indices.map(|data| data.ok_or("an INDEXED draw needs INDEX_DATA in the pipeline")).transpose()?;
        let counted = &self.script[indices.unwrap_or(vertices)];
        let count = draw.count.unwrap_or((counted.count as u32).saturating_sub(first));
        if first as usize + count as usize > counted.count {
            let (name, elements) = (&counted.name, counted.count);
            return Err(format!("the draw runs past the {elements} elements of `{name}`").into());
        }
        for data in &declared.vertex_data {
            let resource = self.refresh(data.buffer, Form::Buffer)?;
            let (first, count) = match (data.rate, indices) {
                (InputRate::Instance, _) => (first_instance, instance_count),
                (InputRate::Vertex, None) => (first, count),
                (InputRate::Vertex, Some(_)) => continue,
            };
            let last = (first as usize + count as usize).saturating_sub(1).saturating_mul(data.stride as usize);
            if last.saturating_add(data.offset as usize + data.format.size()) > self.job[resource].bytes.len() {
                return Err(format!("the draw runs past the end of `{}`", self.script[data.buffer].name).into());
            }
        }
        let indices = indices.map(|buffer| self.indices(buffer)).transpose()?;
        Ok(Draw { pipeline, indices, first, count, first_instance, instance_count })
    }

    /// The job's pipeline for some work, and the number of vertices if that is a rectangle.
    fn pipeline(&mut self, index: usize, work: Work) -> Parsed<(PipelineId, u32)> {
        let key = (index, Geometry::of(work));
        if let Some(&built) = self.built.get(&key) {
            return Ok(built);
        }
        limits::PIPELINES.check(self.job.pipelines.len() + 1)?;
        let declared = &self.script.pipelines[index];
        let stage = |stage: &PipelineStage| PipelineStage { shader: self.shaders[&stage.shader], ..stage.clone() };
        let mut pipeline = Pipeline::new(declared.name.clone(), declared.stages.iter().map(stage).collect());
        for (&(set, number), binding) in &declared.bindings {
            let descriptors = self.descriptors(binding)?;
            pipeline.bind(Binding { set, binding: number, kind: binding.kind, descriptors });
        }
        // Amber takes push constants when it makes the pipeline, before any command can change them.
        if let Some(buffer) = declared.push_constants.map(|id| &self.script[id]) {
            let size = limits::PUSH_CONSTANT_BYTES.check(buffer.count * buffer.element.size())?;
            pipeline.push_constants = buffer.contents();
            pipeline.push_constants.resize(size.next_multiple_of(4), 0);
        }
        let mut vertices = 0;
        pipeline.graphics = match work {
            Work::Dispatch(_) => None,
            Work::Rectangle(rectangle) => {
                let mut graphics = self.graphics(declared)?;
                vertices = rectangle.bind(&mut self.job, &mut graphics)?;
                self.hold(vertices as usize * graphics.vertex_inputs[0].stride as usize)?;
                Some(graphics)
            }
            Work::Array(ArrayDraw { topology, .. }) => {
                Some(Graphics { topology, vertex_inputs: self.vertex_inputs(declared)?, ..self.graphics(declared)? })
            }
        };
        self.job.check_pipeline(&pipeline)?;
        self.pipeline_lines.push(declared.line);
        let built = (self.job.add_pipeline(pipeline), vertices);
        self.built.insert(key, built);
        Ok(built)
    }

    fn descriptors(&mut self, binding: &script::Binding) -> Parsed<Vec<Descriptor>> {
        use DescriptorKind as Kind;
        if binding.kind == Kind::Sampler {
            return Ok(binding.samplers.iter().copied().map(Descriptor::Sampler).collect());
        }
        let descriptor = |&Window { buffer: id, offset, dynamic_offset, size }: &Window| {
            Ok(match binding.kind {
                Kind::SampledImage | Kind::StorageImage => Descriptor::Image(self.view(id, binding.level)?),
                Kind::CombinedImageSampler => {
                    Descriptor::CombinedImageSampler(self.view(id, binding.level)?, binding.samplers[0])
                }
                Kind::UniformTexelBuffer | Kind::StorageTexelBuffer => {
                    let format = self.script[id].element.format;
                    Descriptor::TexelBuffer { buffer: self.resource(id, Form::Buffer)?, format }
                }
                _ => {
                    let buffer = self.resource(id, Form::Buffer)?;
                    let rest = self.job[buffer].bytes.len().saturating_sub(offset + dynamic_offset);
                    Descriptor::Buffer(BufferRange { buffer, offset, dynamic_offset, size: size.unwrap_or(rest) })
                }
            })
        };
        binding.buffers.iter().map(descriptor).collect()
    }

    fn vertex_inputs(&mut self, declared: &script::Pipeline) -> Parsed<Vec<VertexInput>> {
        let input = |&script::VertexData { buffer, location, format, offset, stride, rate }: &_| {
            Ok(VertexInput { location, buffer: self.resource(buffer, Form::Buffer)?, format, offset, stride, rate })
        };
        declared.vertex_data.iter().map(input).collect()
    }

    /// All the state but the vertex inputs and the topology.
    fn graphics(&mut self, declared: &script::Pipeline) -> Parsed<Graphics> {
        let mut graphics = declared.state.clone();
        graphics.viewport = declared.viewport.unwrap_or(Graphics::new(graphics.size).viewport);
        let mut resolves = declared.resolves.iter();
        for (&location, &(buffer, level)) in &declared.colors {
            let resolve = if self.script[buffer].samples > 1 { resolves.next() } else { None };
            let resolve = resolve.map(|&target| self.view(target, 0)).transpose()?;
            graphics.colors.push(ColorAttachment { location, image: self.view(buffer, level)?, resolve });
        }
        if resolves.next().is_some() {
            return Err(format!("`{}` has more resolve targets than multisampled colours", declared.name).into());
        }
        graphics.depth_stencil = declared.depth_stencil.map(|buffer| self.view(buffer, 0)).transpose()?;
        Ok(graphics)
    }
}
