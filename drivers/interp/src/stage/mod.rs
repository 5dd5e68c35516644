//! Feeds waves from dispatches and draws.

mod compute;
mod fragment;
mod raster;
mod vertex;

use isomer_job::{Descriptor, Draw, Image, ImageView, Job, JobView, Pipeline, PolygonMode, ResourceId, Stage};
use rustc_hash::FxHashMap;

pub use compute::dispatch;

use crate::Options;
use crate::failure::{Fallible, invalid, unsupported};
use crate::lower::{Program, Slot};
use crate::memory::Memory;
use crate::module::Module;
use crate::register::{Reg, each};
use crate::value::{Scalar, Value};
use crate::wave::{Stop, Wave};
use crate::world::{View, Window, World};

/// Supplies a stage's inputs.
pub trait Inputs {
    /// `None` for an input that we do not model.
    fn value(&self, slot: Slot, ty: Scalar, lane: usize, world: &mut World) -> Option<Value>;

    fn fill(&self, wave: &mut Wave, slot: Slot, reg: Reg, world: &mut World) -> Fallible {
        for lane in each(wave.lanes) {
            let value = self.value(slot, wave[reg].ty, lane, world).ok_or_else(|| match slot {
                Slot::BuiltIn(built_in, _) => unsupported(format_args!("{built_in:?} in this stage")),
                Slot::Location { location, .. } => unsupported(format_args!("the input at location {location}")),
            })?;
            wave.set_input(reg, lane, value);
        }
        Ok(())
    }
}

/// The handles of the views that a pipeline binds.
pub struct Bindings {
    pub push_constants: u64,
    /// The first handle and the number of descriptors, by set and binding. Each takes two handles.
    pub descriptors: FxHashMap<(u32, u32), (u64, u64)>,
}

/// The image that a view sees, and where its bytes start.
fn viewed(job: &Job, view: ImageView) -> Fallible<(Image, usize)> {
    let image = job[view.image].image().ok_or_else(|| invalid("a buffer is bound as an image"))?;
    let levels = Image {
        size: image.level_size(view.level),
        mip_levels: image.mip_levels.saturating_sub(view.level).max(1),
        ..*image
    };
    Ok((levels, image.level_offset(view.level)))
}

fn writes_resources(pipeline: &Pipeline) -> impl Iterator<Item = ResourceId> {
    let writable = pipeline.bindings.iter().filter(|b| b.kind.is_writable());
    writable.flat_map(|binding| binding.descriptors.iter().filter_map(Descriptor::resource))
}

impl Bindings {
    fn new(job: &Job, pipeline: &Pipeline, world: &mut World) -> Fallible<Self> {
        let window = |resource: ResourceId, bytes| Window {
            memory: resource.0,
            bytes,
            shared: writes_resources(pipeline).any(|written| written == resource),
        };
        let image = |view: ImageView| -> Fallible<View> {
            let (image, start) = viewed(job, view)?;
            Ok(View::Image(window(view.image, start..job[view.image].bytes.len()), image))
        };
        // A null pointer has the handle zero.
        world.add_view(View::Bytes(Window { memory: 0, bytes: 0..0, shared: false }));
        let mut descriptors = FxHashMap::default();
        for binding in &pipeline.bindings {
            let handles = (world.command.views.len() as u64, binding.descriptors.len() as u64);
            descriptors.insert((binding.set, binding.binding), handles);
            for &descriptor in &binding.descriptors {
                let first = match descriptor {
                    Descriptor::Buffer(range) => View::Bytes(window(range.buffer, range.bytes())),
                    Descriptor::TexelBuffer { buffer, format } => {
                        View::texel_buffer(window(buffer, 0..job[buffer].bytes.len()), format)
                    }
                    Descriptor::Image(view) | Descriptor::CombinedImageSampler(view, _) => image(view)?,
                    Descriptor::Sampler(sampler) => View::Sampler(job[sampler]),
                };
                let second = match descriptor {
                    Descriptor::CombinedImageSampler(_, sampler) => View::Sampler(job[sampler]),
                    _ => first.clone(),
                };
                world.command.views.extend([first, second]);
            }
        }
        let push_constants = world.add_view(View::Bytes(Window {
            memory: world.memories.len(),
            bytes: 0..pipeline.push_constants.len(),
            shared: false,
        }));
        world.memories.push(Memory::new(pipeline.push_constants.clone()));
        Ok(Self { push_constants, descriptors })
    }
}

/// Runs a wave of a stage that has no workgroups.
fn run_to_end(wave: &mut Wave, program: &mut Program, inputs: &dyn Inputs) -> Fallible {
    match wave.run(program, inputs)? {
        Stop::Finished => Ok(()),
        Stop::Barrier(..) => Err(invalid("a workgroup barrier is outside a compute shader")),
    }
}

pub fn draw(view: JobView, draw: &Draw, world: &mut World, options: &Options) -> Fallible {
    let (job, pipeline) = (view.job, &view.job[draw.pipeline]);
    let graphics = pipeline.graphics.as_ref().ok_or_else(|| invalid("a compute pipeline is drawn"))?;
    let stage = |wanted| pipeline.stages.iter().find(|stage| stage.stage == wanted);
    let (Some(vertex), Some(fragment), 2) = (stage(Stage::Vertex), stage(Stage::Fragment), pipeline.stages.len())
    else {
        return Err(unsupported("pipelines of other stages than vertex and fragment"));
    };
    let depth = &graphics.depth;
    for (is_used, feature) in [
        (graphics.polygon_mode != PolygonMode::Fill, "polygons that are not filled"),
        (graphics.stencil.is_some(), "the stencil test"),
        (graphics.blend.is_some(), "blending"),
        (depth.bias.is_some() || depth.bounds.is_some(), "depth bias and depth bounds"),
        (writes_resources(pipeline).any(|r| graphics.attachments().any(|a| a.image == r)), "feedback loops"),
    ] {
        if is_used {
            return Err(unsupported(feature));
        }
    }
    let bindings = Bindings::new(job, pipeline, world)?;
    let module = Module::decode(view.words(vertex.shader))?;
    let mut program = Program::new(&module, vertex, &bindings, world)?;
    let vertices = vertex::shade(&mut program, draw, graphics)?;
    let mut triangles = raster::assemble(&vertices, draw, graphics, world.mode)?;
    let module = Module::decode(view.words(fragment.shader))?;
    let program = Program::new(&module, fragment, &bindings, world)?;
    let chosen = options.pixels.as_deref().filter(|_| only_makes_a_picture(job, pipeline));
    fragment::shade(program, job, graphics, (&vertices, &mut triangles), chosen)
}

/// Whether nothing depends on a pipeline's pixels but those same pixels of the outputs.
fn only_makes_a_picture(job: &Job, pipeline: &Pipeline) -> bool {
    let bindings = job.pipelines.iter().flat_map(|pipeline| &pipeline.bindings);
    let mut bound = bindings.flat_map(|b| b.descriptors.iter().filter_map(Descriptor::resource));
    let is_attached = |resource| pipeline.graphics.iter().flat_map(|g| g.attachments()).any(|a| a.image == resource);
    let is_copied = |c: &isomer_job::Command| matches!(*c, isomer_job::Command::Copy { from, .. } if is_attached(from));
    writes_resources(pipeline).next().is_none() && !job.commands.iter().any(is_copied) && !bound.any(is_attached)
}
