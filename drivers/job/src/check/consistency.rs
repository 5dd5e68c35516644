//! Checks that a job's parts fit each other and the limits, so that targets can rely on it.

use thiserror::Error;

use crate::limits::{self, Exceeded};
use crate::{
    Binding, Check, Command, Descriptor, DescriptorKind, Dimension, Draw, Expectation, Graphics, Image, ImageView, Job,
    Layout, OutputId, Pipeline, Resource, ResourceId, Shape, Stage,
};

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Inconsistency {
    #[error("{0}")]
    Broken(String),
    #[error(transparent)]
    Limit(#[from] Exceeded),
}

type Checked<T = ()> = Result<T, Inconsistency>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        match $condition {
            true => {}
            false => return Err(Inconsistency::Broken(format!($($message)*))),
        }
    };
}

fn item<'a, T>(items: &'a [T], index: usize, what: &str) -> Checked<&'a T> {
    items.get(index).ok_or_else(|| Inconsistency::Broken(format!("there is no {what} {index}")))
}

fn check_layout(layout: &Layout, resource: &Resource) -> Checked {
    ensure!(layout.fits(resource.bytes.len()), "a range of `{}` lies outside it", resource.name);
    Ok(())
}

impl Image {
    /// Checks the image's shape, and gives its size in bytes.
    pub(crate) fn checked_len(&self) -> Checked<usize> {
        let longest = limits::IMAGE_EXTENT.check(self.size.into_iter().fold(0, u32::max) as usize)?;
        let unused = &self.size[self.dimension as usize + 1..];
        ensure!(!self.size.contains(&0), "an image has no texels");
        ensure!(unused.iter().all(|&extent| extent == 1), "an image has more dimensions than it says");
        ensure!(
            (1..=longest.ilog2() + 1).contains(&self.mip_levels),
            "an image {longest} texels across cannot have {} mip levels",
            self.mip_levels
        );
        ensure!(self.samples.is_power_of_two() && self.samples <= 64, "an image cannot have {} samples", self.samples);
        let is_plain = self.dimension == Dimension::D2 && self.mip_levels == 1;
        ensure!(self.samples == 1 || is_plain, "a multisampled image must be 2D, with one mip level");
        limits::RESOURCE_BYTES.check(self.byte_len() * self.samples as usize)?;
        Ok(self.byte_len())
    }
}

impl Job {
    /// Checks every promise that the job's types make in their documentation. Loaded and stored
    /// jobs have passed it.
    pub fn check_consistency(&self) -> Result<(), Inconsistency> {
        limits::COMMANDS.check(self.commands.len())?;
        limits::PIPELINES.check(self.pipelines.len())?;
        let mut bytes = 0;
        for resource in &self.resources {
            bytes += limits::RESOURCE_BYTES.check(resource.bytes.len())?;
            ensure!(!resource.bytes.is_empty(), "`{}` is empty", resource.name);
            match &resource.shape {
                Shape::Buffer(layout) => check_layout(layout, resource)?,
                Shape::Image(image) => {
                    ensure!(image.checked_len()? == resource.bytes.len(), "`{}` has the wrong size", resource.name);
                }
            }
        }
        for output in &self.outputs {
            let resource = self.transferable(output.resource)?;
            check_layout(&output.compared, resource)?;
            bytes += resource.bytes.len();
        }
        limits::JOB_BYTES.check(bytes)?;
        self.pipelines.iter().try_for_each(|pipeline| self.check_pipeline(pipeline))?;
        self.commands.iter().try_for_each(|command| self.check_command(command))?;
        let mut reads: Vec<usize> =
            self.commands.iter().filter_map(|c| if let Command::Read(id) = c { Some(id.0) } else { None }).collect();
        reads.sort_unstable();
        ensure!(reads.into_iter().eq(0..self.outputs.len()), "each output must be read exactly once");
        self.expectations.iter().try_for_each(|expectation| self.check_expectation(expectation))
    }

    pub(crate) fn transferable(&self, id: ResourceId) -> Checked<&Resource> {
        let resource = item(&self.resources, id.0, "resource")?;
        let samples = resource.image().map_or(1, |image| image.samples);
        ensure!(samples == 1, "`{}` is multisampled, so it cannot be copied or read back", resource.name);
        Ok(resource)
    }

    fn buffer(&self, id: ResourceId) -> Checked<&Resource> {
        let resource = item(&self.resources, id.0, "resource")?;
        ensure!(resource.image().is_none(), "`{}` is not a buffer", resource.name);
        Ok(resource)
    }

    fn viewed(&self, view: ImageView) -> Checked<&Image> {
        let resource = item(&self.resources, view.image.0, "resource")?;
        let image = resource.image().filter(|image| view.level < image.mip_levels);
        image.ok_or_else(|| Inconsistency::Broken(format!("`{}` has no mip level {}", resource.name, view.level)))
    }

    pub(crate) fn check_pipeline(&self, pipeline: &Pipeline) -> Checked {
        let name = &pipeline.name;
        let mut stages: Vec<Stage> = pipeline.stages.iter().map(|stage| stage.stage).collect();
        stages.sort_unstable();
        ensure!(stages.is_sorted_by(|a, b| a < b), "pipeline `{name}` has two shaders for one stage");
        for stage in &pipeline.stages {
            item(&self.shaders, stage.shader.0, "shader")?;
            ensure!(!stage.entry_point.contains('\0'), "pipeline `{name}` has a NUL in an entry point's name");
        }
        let keys = pipeline.bindings.iter().map(|binding| (binding.set, binding.binding));
        ensure!(keys.is_sorted_by(|a, b| a < b), "pipeline `{name}` repeats a binding or has them out of order");
        limits::DESCRIPTORS.check(pipeline.bindings.iter().map(|binding| binding.descriptors.len()).sum())?;
        pipeline.bindings.iter().try_for_each(|binding| self.check_binding(binding))?;
        let push_constants = limits::PUSH_CONSTANT_BYTES.check(pipeline.push_constants.len())?;
        ensure!(push_constants % 4 == 0, "the push constants of pipeline `{name}` are not whole words");
        let Some(graphics) = &pipeline.graphics else {
            ensure!(stages == [Stage::Compute], "compute pipeline `{name}` needs a compute shader and no other");
            return Ok(());
        };
        let has = |stage| stages.contains(&stage);
        ensure!(has(Stage::Vertex), "graphics pipeline `{name}` has no vertex shader");
        ensure!(!has(Stage::Compute), "graphics pipeline `{name}` has a compute shader");
        ensure!(
            has(Stage::TessellationControl) == has(Stage::TessellationEvaluation),
            "pipeline `{name}` has only one of the two tessellation shaders"
        );
        self.check_graphics(name, graphics)
    }

    fn check_binding(&self, binding: &Binding) -> Checked {
        use DescriptorKind as Kind;
        limits::DESCRIPTOR_SETS.check(binding.set as usize + 1)?;
        ensure!(!binding.descriptors.is_empty(), "binding {} is empty", binding.binding);
        for descriptor in &binding.descriptors {
            match (binding.kind.without_dynamic(), *descriptor) {
                (Kind::UniformBuffer | Kind::StorageBuffer, Descriptor::Buffer(range)) => {
                    let buffer = self.buffer(range.buffer)?;
                    let end = range.offset.saturating_add(range.dynamic_offset).saturating_add(range.size);
                    ensure!(
                        range.size > 0 && end <= buffer.bytes.len(),
                        "a range of `{}` lies outside it",
                        buffer.name
                    );
                }
                (Kind::UniformTexelBuffer | Kind::StorageTexelBuffer, Descriptor::TexelBuffer { buffer, .. }) => {
                    self.buffer(buffer)?;
                }
                (Kind::SampledImage | Kind::StorageImage, Descriptor::Image(view)) => _ = self.viewed(view)?,
                (Kind::CombinedImageSampler, Descriptor::CombinedImageSampler(view, sampler)) => {
                    self.viewed(view)?;
                    item(&self.samplers, sampler.0, "sampler")?;
                }
                (Kind::Sampler, Descriptor::Sampler(sampler)) => _ = item(&self.samplers, sampler.0, "sampler")?,
                _ => {
                    return Err(Inconsistency::Broken(format!("binding {} holds the wrong kind", binding.binding)));
                }
            }
        }
        Ok(())
    }

    fn check_graphics(&self, name: &str, graphics: &Graphics) -> Checked {
        for input in &graphics.vertex_inputs {
            limits::LOCATIONS.check(input.location as usize + 1)?;
            let buffer = self.buffer(input.buffer)?;
            ensure!((input.offset as usize) < buffer.bytes.len(), "a vertex offset lies outside `{}`", buffer.name);
        }
        for extent in graphics.size {
            ensure!(limits::IMAGE_EXTENT.check(extent as usize)? > 0, "pipeline `{name}` has an empty framebuffer");
        }
        for view in graphics.attachments() {
            let (image, attachment) = (self.viewed(view)?, &self[view.image].name);
            let [width, height, _] = image.level_size(view.level);
            let fits = image.dimension == Dimension::D2 && width >= graphics.size[0] && height >= graphics.size[1];
            ensure!(fits, "`{attachment}` does not cover the framebuffer of pipeline `{name}`");
            ensure!(
                (image.format.has_depth() || image.format.has_stencil()) == (graphics.depth_stencil == Some(view)),
                "`{attachment}` is {}, which does not suit its use in pipeline `{name}`",
                image.format
            );
        }
        let locations = graphics.colors.iter().map(|color| color.location);
        limits::LOCATIONS.check(locations.clone().max().unwrap_or(0) as usize + 1)?;
        ensure!(locations.is_sorted_by(|a, b| a < b), "pipeline `{name}` has two attachments at one location");
        let drawn = graphics.colors.iter().map(|color| color.image).chain(graphics.depth_stencil);
        let samples = drawn.map(|view| self[view.image].image().map(|image| image.samples));
        ensure!(samples.is_sorted_by(|a, b| a == b), "the attachments of pipeline `{name}` differ in samples");
        Ok(())
    }

    pub(crate) fn check_command(&self, command: &Command) -> Checked {
        if let Some(id) = command.pipeline() {
            let pipeline = item(&self.pipelines, id.0, "pipeline")?;
            let draws = matches!(command, Command::Draw(_));
            ensure!(pipeline.graphics.is_some() == draws, "pipeline `{}` is of the wrong kind", pipeline.name);
        }
        match *command {
            Command::Draw(Draw { indices: Some(indices), first, count, .. }) => {
                let buffer = self.buffer(indices)?;
                let end = (first as usize + count as usize) * size_of::<u32>();
                ensure!(end <= buffer.bytes.len(), "a draw runs past the end of `{}`", buffer.name);
            }
            Command::Clear { image, .. } => _ = self.viewed(image)?,
            Command::Copy { from, to } => {
                let (source, destination) = (self.transferable(from)?, self.transferable(to)?);
                let fits = from != to && source.bytes.len() == destination.bytes.len();
                ensure!(fits, "`{}` cannot be copied to `{}`", source.name, destination.name);
            }
            Command::Dispatch { .. } | Command::Draw(_) | Command::Read(_) => {}
        }
        Ok(())
    }

    fn check_expectation(&self, expectation: &Expectation) -> Checked {
        let resource_of = |id: OutputId| item(&self.outputs, id.0, "output").map(|output| &self[output.resource]);
        let resource = resource_of(expectation.output)?;
        match &expectation.check {
            Check::Values { layout, .. } => check_layout(layout, resource),
            &Check::Pixels { texels, width, origin, size, ref color } => {
                let [right, bottom] = [0, 1].map(|axis| origin[axis] as usize + size[axis] as usize);
                let fits = right <= width as usize && bottom.saturating_mul(width as usize) <= texels.count;
                ensure!(fits && color.len() <= 4, "a rectangle of `{}` lies outside it", resource.name);
                check_layout(&Layout { fields: vec![texels] }, resource)
            }
            Check::Matches { other, layout, .. } => {
                check_layout(layout, resource)?;
                check_layout(layout, resource_of(*other)?)
            }
        }
    }
}
