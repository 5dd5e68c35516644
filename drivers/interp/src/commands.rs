//! Runs a job's commands in order.

use isomer_job::{ClearValue, Command, ImageView, Job, JobView, Output};

use crate::failure::{Fallible, Sink, unsupported};
use crate::memory::{Hindsight, Memory, Stored};
use crate::value::{Scalar, Value};
use crate::world::{Mode, World};
use crate::{Failure, Interpreted, Options, stage};

/// Gives the contents of each output.
pub fn execute(
    view: JobView,
    options: &Options,
    mode: Mode,
    hindsight: &mut Hindsight,
) -> Result<Interpreted<Vec<Memory>>, Failure> {
    let job = view.job;
    if job.compile_only.is_some() {
        return Err(Failure::Unsupported("a job that can only be compiled".into()));
    }
    let memories = job.resources.iter().map(|r| Memory::new(r.bytes.clone()));
    let mut world = World::new(mode, memories.collect(), options);
    std::mem::swap(&mut world.hindsight, hindsight);
    let mut outputs = vec![Memory::default(); job.outputs.len()];
    for (number, command) in job.commands.iter().enumerate() {
        world.memories.truncate(job.resources.len());
        world.command = crate::world::Command::default();
        world.command.number = number;
        let done = match *command {
            Command::Dispatch { pipeline, groups } => {
                stage::dispatch(view, &job[pipeline], groups, &mut world, options)
            }
            Command::Draw(draw) => stage::draw(view, &draw, &mut world, options),
            Command::Clear { image, value } => clear(job, image, value, &mut world),
            Command::Copy { from, to } => {
                world.memories[to.0] = world.memories[from.0].clone();
                Ok(())
            }
            Command::Read(id) => {
                outputs[id.0] = world.memories[job[id].resource.0].clone();
                check_defined(&job[id], &outputs[id.0])
            }
        };
        done.map_err(|fault| fault.explain(view))?;
    }
    *hindsight = world.hindsight;
    Ok(Interpreted {
        outputs,
        cost: world.cost,
        uses_subgroups: world.uses_subgroups,
        may_stray: world.may_stray,
        observed: world.observer.finish(),
    })
}

fn check_defined(output: &Output, memory: &Memory) -> Fallible {
    let mut components = output.compared.components().take_while(|_| memory.may_be_undefined());
    components.try_for_each(|c| match memory.stored(c.element_offset, c.channel) {
        Stored::Undefined(cause) => Err(cause.reaches(Sink::Output(output.name.clone()))),
        _ => Ok(()),
    })
}

fn clear(job: &Job, view: ImageView, value: ClearValue, world: &mut World) -> Fallible {
    let image = job[view.image].image().filter(|image| !image.format.has_stencil());
    let image = image.ok_or_else(|| unsupported("stencil attachments"))?;
    let is_signed = image.format.channels().iter().any(|channel| channel.is_signed());
    let (bits, ty) = match value {
        ClearValue::Float(rgba) => (rgba.map(f32::to_bits), Scalar::F32),
        ClearValue::DepthStencil { depth, .. } => ([depth.to_bits(); 4], Scalar::F32),
        ClearValue::Integer(rgba) => (rgba, if is_signed { Scalar::I32 } else { Scalar::U32 }),
    };
    let texel = (bits.map(|bits| Value::Exact(bits.into())), ty);
    let level = image.level_offset(view.level)..image.level_offset(view.level + 1);
    let memory = &mut world.memories[view.image.0];
    memory.write_texel(level.start, image.format, texel, world.mode, false);
    for channel in image.format.channels() {
        let stored = memory.stored(level.start, channel);
        for offset in level.clone().step_by(image.format.size()) {
            memory.store(offset, channel, stored);
        }
    }
    Ok(())
}
