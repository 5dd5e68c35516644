//! Turns a script's commands into a job's.

mod blocks;
mod expectations;
mod pipelines;
mod resources;

use std::collections::{BTreeMap, HashMap};

use super::script::{self, BufferId, Script};
use super::tokens::Parsed;
use crate::read::{Cause, LoadError, Text, checked};
use crate::{ClearValue, Command, Job, PipelineId, ResourceId, ShaderId, limits};
use pipelines::Geometry;
use resources::{Form, Forms};

/// What `CLEAR` would write to one pipeline's attachments.
#[derive(Clone, Copy)]
struct Clears {
    color: [f32; 4],
    depth: f32,
    stencil: u32,
}

struct Lowering<'a> {
    script: &'a Script,
    shaders: &'a BTreeMap<ShaderId, ShaderId>,
    job: Job,
    /// For each of the script's buffers.
    forms: Vec<Forms>,
    /// For each of the script's pipelines.
    clears: Vec<Clears>,
    /// The job's pipeline for each of the script's and what it draws, and its number of vertices.
    built: HashMap<(usize, Geometry), (PipelineId, u32)>,
    /// The 32-bit copies of buffers of narrower indices.
    widened: HashMap<BufferId, ResourceId>,
    /// The line of each of the job's pipelines.
    pipeline_lines: Vec<usize>,
    bytes_held: usize,
}

/// Completes `job`, which holds the script's shaders.
pub fn job(file: &Text, script: &Script, shaders: &BTreeMap<ShaderId, ShaderId>, job: Job) -> Result<Job, LoadError> {
    let mut lowering = Lowering {
        script,
        shaders,
        job: Job { requirements: script.requirements.clone(), samplers: script.samplers.clone(), ..job },
        forms: Forms::of_all(script),
        clears: vec![Clears { color: [0.0; 4], depth: 1.0, stencil: 0 }; script.pipelines.len()],
        built: HashMap::new(),
        widened: HashMap::new(),
        pipeline_lines: Vec::new(),
        bytes_held: 0,
    };
    for block in &script.blocks {
        for (line, command) in (0..block.times).flat_map(|_| &block.commands) {
            lowering.command(*line, command).map_err(|cause| file.error_at(*line, cause))?;
        }
    }
    if script.blocks.is_empty() {
        for (index, pipeline) in script.pipelines.iter().enumerate() {
            lowering.build_unused(index).map_err(|cause| file.error_at(pipeline.line, cause))?;
        }
        lowering.job.compile_only = Some("the script has no commands".into());
    }
    if lowering.job.pipelines.is_empty() && lowering.job.expectations.is_empty() {
        return Err(file.error("the script runs no pipeline and expects nothing"));
    }
    lowering.finish_outputs().and_then(|()| lowering.fill_out_blocks()).map_err(|cause| file.error(cause))?;
    let Lowering { job, pipeline_lines, .. } = lowering;
    checked(job).map_err(|cause| match &cause {
        Cause::Mismatch(mismatch) => file.error_at(pipeline_lines[mismatch.pipeline.0], cause),
        _ => file.error(cause),
    })
}

impl Lowering<'_> {
    fn command(&mut self, line: usize, command: &script::Command) -> Parsed {
        match *command {
            script::Command::Run(pipeline, work) => self.run(pipeline, work)?,
            script::Command::Clear(pipeline) => self.clear(pipeline)?,
            script::Command::ClearColor(pipeline, color) => self.clears[pipeline].color = color,
            script::Command::ClearDepth(pipeline, depth) => self.clears[pipeline].depth = depth,
            script::Command::ClearStencil(pipeline, stencil) => self.clears[pipeline].stencil = stencil,
            script::Command::Copy { from, to } => {
                let form = self.forms[to.0].main;
                let copy = Command::Copy { from: self.newest(from)?, to: self.resource(to, form)? };
                self.push(copy)?;
                self.wrote(to, form);
            }
            script::Command::Expect(buffer, ref expected) => self.expect(line, buffer, expected)?,
        }
        Ok(())
    }

    fn push(&mut self, command: Command) -> Parsed {
        self.job.check_command(&command)?;
        self.job.commands.push(command);
        limits::COMMANDS.check(self.job.commands.len())?;
        Ok(())
    }

    /// Counts memory that is about to be taken.
    fn hold(&mut self, bytes: usize) -> Parsed {
        self.bytes_held = limits::JOB_BYTES.check(self.bytes_held.saturating_add(bytes))?;
        Ok(())
    }

    fn clear(&mut self, index: usize) -> Parsed {
        let (pipeline, Clears { color, depth, stencil }) = (&self.script.pipelines[index], self.clears[index]);
        for (buffer, level) in pipeline.colors.values().copied().chain(pipeline.depth_stencil.map(|id| (id, 0))) {
            let value = match self.script[buffer].element.format {
                format if format.has_depth() || format.has_stencil() => ClearValue::DepthStencil { depth, stencil },
                // Amber hands the bits of floats to every format.
                format if format.is_integer() => ClearValue::Integer(color.map(f32::to_bits)),
                _ => ClearValue::Float(color),
            };
            self.refresh(buffer, Form::Image)?;
            let image = self.view(buffer, level)?;
            self.push(Command::Clear { image, value })?;
            self.wrote(buffer, Form::Image);
        }
        Ok(())
    }
}
