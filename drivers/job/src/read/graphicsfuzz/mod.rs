//! Reads a GraphicsFuzz shader job: a JSON file of inputs beside its shaders.

mod resources;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::geometry::{add_blank_image, draw_full_screen};
use super::names::Name;
use super::shader::{self, Reflected};
use super::{Cause, Files, LoadError, Text, checked, supplied};
use crate::{ColorAttachment, Command, DescriptorKind, Format, Graphics, Image, Job, Pipeline, PipelineStage, Stage};
use resources::{StorageBuffer, add_uniform, bind, storage_buffer};

const DEFAULT_SIZE: u32 = 256;

#[derive(Deserialize)]
struct Compute {
    num_groups: [u32; 3],
    buffer: StorageBuffer,
}

#[derive(Deserialize)]
struct Framebuffer {
    width: u32,
    height: u32,
}

#[derive(Deserialize)]
struct Grid {
    dimensions: [std::num::NonZeroU32; 2],
}

type Entries = BTreeMap<String, Value>;

pub fn read(files: &dyn Files, json: &Name, shaders: Vec<Name>) -> Result<Job, LoadError> {
    let file = files.text(&json.path)?;
    let entries = parse(&file)?;
    if entries.get("format").is_some_and(Value::is_number) && entries.contains_key("job") {
        return Job::from_json(&file.text).map_err(|error| file.error(error));
    }
    let shaders = shaders.iter().map(|name| shader::read(files, &name.path)).collect::<Result<_, _>>()?;
    lower(json.job_name(), entries, shaders).and_then(checked).map_err(|cause| file.error(cause))
}

fn parse(file: &Text) -> Result<Entries, LoadError> {
    serde_json::from_str(&file.text).map_err(|error| file.error_at(error.line().max(1), error.to_string()))
}

fn take<T: DeserializeOwned>(entries: &mut Entries, key: &str) -> Result<Option<T>, String> {
    entries.remove(key).map(serde_json::from_value).transpose().map_err(|error| format!("in `{key}`: {error}"))
}

fn lower(name: String, mut entries: Entries, shaders: Vec<Reflected>) -> Result<Job, Cause> {
    let compute: Option<Compute> = take(&mut entries, "$compute")?;
    let mut job = Job { name: name.clone(), ..Job::default() };
    let mut pipeline = Pipeline::new(name.clone(), Vec::new());
    let (main, stages): (_, &[Stage]) = match compute {
        Some(_) => (Stage::Compute, &[Stage::Compute]),
        None => (Stage::Fragment, &[Stage::Fragment, Stage::Vertex]),
    };
    let mut modules = Vec::new();
    for &stage in stages {
        let has_stage = |found: &&Reflected| found.module.entry_points.iter().any(|entry| entry.stage == Some(stage));
        let shader = match shaders.iter().find(has_stage) {
            Some(found) => {
                modules.push(&found.module);
                found.shader.clone()
            }
            None if stage == main => {
                let hint = if compute.is_none() { "; a compute job needs the key `$compute`" } else { "" };
                let extension = stage.extension();
                return Err(format!(
                    "found no {stage} shader `{name}.{extension}.spv` or `{name}.{extension}` beside it{hint}"
                )
                .into());
            }
            None => supplied::vertex_shader_for(modules[0], "main")?,
        };
        pipeline.stages.push(PipelineStage::new(stage, job.add_shader(shader)));
    }

    let labels: Vec<String> = entries.keys().filter(|key| !key.starts_with('$')).cloned().collect();
    for label in labels {
        let uniform = take(&mut entries, &label)?.expect("the label is a key");
        add_uniform(&mut job, &mut pipeline, &modules, &label, uniform)
            .map_err(|cause| format!("in `{label}`: {cause}"))?;
    }

    let output = if let Some(Compute { num_groups, buffer }) = compute {
        let resource = storage_buffer(&buffer).map_err(|cause| format!("in `$compute`: {cause}"))?;
        let output = job.add_resource(resource);
        bind(&mut pipeline, buffer.binding, DescriptorKind::StorageBuffer, job.whole_buffer(output))?;
        let pipeline = job.add_pipeline(pipeline);
        job.commands.push(Command::Dispatch { pipeline, groups: num_groups });
        output
    } else {
        let Framebuffer { width, height } =
            take(&mut entries, "$framebuffer")?.unwrap_or(Framebuffer { width: DEFAULT_SIZE, height: DEFAULT_SIZE });
        let cells = take::<Grid>(&mut entries, "$grid")?.map(|grid| grid.dimensions.map(u32::from));
        let output = add_blank_image(&mut job, "framebuffer", Image::plain(Format::B8G8R8A8_UNORM, width, height))?;
        let mut graphics = Graphics::new([width, height]);
        graphics.colors.push(ColorAttachment { location: 0, image: output.into(), resolve: None });
        draw_full_screen(&mut job, pipeline, graphics, cells)?;
        output
    };
    job.read_back(output);
    Ok(job)
}
