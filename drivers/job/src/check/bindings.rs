//! Checks that a job gives its shaders what they use.

use spirv::StorageClass;
use thiserror::Error;

use crate::reflect::{ImageType, Length, Module, Slot, Type};
use crate::{Descriptor, DescriptorKind, Image, Job, Pipeline, PipelineId, PipelineStage, Replacement, Stage};

/// A shader needs something that its pipeline lacks.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("shader `{shader}` {problem}")]
pub struct Mismatch {
    pub pipeline: PipelineId,
    pub shader: String,
    pub problem: String,
}

impl Job {
    /// Checks every pipeline against its shaders, or those that stand in for them.
    pub fn check_bindings(&self, replacements: &[Replacement]) -> Result<(), Mismatch> {
        let view = self.view_with(replacements);
        let mut modules = vec![None; self.shaders.len()];
        for (index, pipeline) in self.pipelines.iter().enumerate() {
            for stage in &pipeline.stages {
                let module = modules[stage.shader.0].get_or_insert_with(|| Module::parse(view.words(stage.shader)));
                let checked = match module {
                    Ok(module) => self.check_stage(pipeline, stage, module),
                    Err(error) => Err(format!("is unreadable: {error}")),
                };
                let shader = self[stage.shader].name.clone();
                checked.map_err(|problem| Mismatch { pipeline: PipelineId(index), shader, problem })?;
            }
        }
        Ok(())
    }

    fn check_stage(&self, pipeline: &Pipeline, stage: &PipelineStage, module: &Module) -> Result<(), String> {
        let Some(entry) = module.entry_point(stage.stage, &stage.entry_point) else {
            return Err(format!("has no {} entry point named `{}`", stage.stage, stage.entry_point));
        };
        for variable in module.variables_of(entry) {
            if let Some(slot) = variable.slot() {
                self.check_slot(pipeline, slot).map_err(|problem| format!("uses {slot}{problem}"))?;
            } else if variable.storage_class == StorageClass::PushConstant {
                let (needed, given) = (variable.ty.block_size(&Length::at_least), pipeline.push_constants.len());
                if given < needed {
                    let name = &variable.name;
                    return Err(format!("uses {needed} bytes of push constants (`{name}`), but the job gives {given}"));
                }
            }
        }
        let (Stage::Vertex, Some(graphics)) = (stage.stage, &pipeline.graphics) else {
            return Ok(());
        };
        for input in module.varyings(entry, StorageClass::Input) {
            if let Some(location) = input.decorations.location
                && graphics.vertex_inputs.iter().all(|given| given.location != location)
            {
                return Err(format!(
                    "has the input `{}` at location {location}, which gets no vertex data",
                    input.name
                ));
            }
        }
        Ok(())
    }

    /// An error continues the sentence "the shader uses this slot".
    fn check_slot(&self, pipeline: &Pipeline, slot: Slot<'_>) -> Result<(), String> {
        let words = |kind: DescriptorKind| kind.to_string().replace('_', " ");
        let Some(kind) = slot.kind else {
            return Err(", which is a kind of resource that isomer cannot bind".into());
        };
        let Some(binding) = pipeline.binding(slot.set, slot.binding) else {
            return Err(format!(" as a {}, but the job binds nothing there", words(kind)));
        };
        let is_half_of_combined = binding.kind == DescriptorKind::CombinedImageSampler
            && matches!(kind, DescriptorKind::Sampler | DescriptorKind::SampledImage);
        if binding.kind.without_dynamic() != kind && !is_half_of_combined {
            return Err(format!(" as a {}, but the job binds a {} there", words(kind), words(binding.kind)));
        }
        let (needed, given) = (slot.length.map_or(1, Length::at_least), binding.descriptors.len());
        if given < needed {
            return Err(format!(", an array of {needed}, but the job binds only {given}"));
        }
        binding.descriptors.iter().try_for_each(|descriptor| self.check_descriptor(descriptor, slot.ty))
    }

    fn check_descriptor(&self, descriptor: &Descriptor, ty: &Type) -> Result<(), String> {
        let Some(resource) = descriptor.resource().map(|id| &self[id]) else {
            return Ok(());
        };
        let name = &resource.name;
        match (descriptor, ty, resource.image()) {
            // A window onto a buffer may show a shader only the part of its block that it uses.
            (Descriptor::Buffer(range), ..) if range.size == resource.bytes.len() => {
                let needed = ty.block_size(&Length::at_least);
                if range.size < needed {
                    return Err(format!(", a block of {needed} bytes, but `{name}` has only {}", range.size));
                }
            }
            (_, Type::Image(wanted), Some(image)) if self.compile_only.is_none() && !suits(image, wanted) => {
                let (dimensions, samples) = (image.dimension as u32 + 1, image.samples);
                return Err(format!(
                    " as a {} image, but `{name}` is a {dimensions}D image with {samples} sample(s)",
                    describe(wanted)
                ));
            }
            _ => {}
        }
        Ok(())
    }
}

fn suits(image: &Image, wanted: &ImageType) -> bool {
    wanted.dimension() == Some(image.dimension) && wanted.multisampled == (image.samples > 1)
}

fn describe(image: &ImageType) -> String {
    let dim = format!("{:?}", image.dim).replace("Dim", "");
    let multisampled = if image.multisampled { "multisampled " } else { "" };
    let arrayed = if image.arrayed { " array" } else { "" };
    format!("{multisampled}{dim}{arrayed}")
}
