//! Reads one stage's SPIR-V with naga.

use std::borrow::Cow;

use isomer_job::{PipelineStage, Stage};
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::naga::{self, AddressSpace, ResourceBinding, ScalarKind, ShaderStage};
use wgpu::{PipelineCompilationOptions, ShaderModule, ShaderModuleDescriptor, ShaderSource};

use super::device::{Device, explain, refused_by_naga};
use crate::backend::{Failure, require};

pub(super) struct Shader<'a> {
    pub stage: &'a PipelineStage,
    pub module: ShaderModule,
    /// What the entry point uses, which is all that wgpu puts in the pipeline's layout.
    pub bindings: Vec<ResourceBinding>,
    pub push_constant_bytes: u32,
    constants: Vec<(String, f64)>,
}

impl<'a> Shader<'a> {
    pub fn new(device: &Device, words: &[u32], stage: &'a PipelineStage) -> Result<Self, Failure> {
        let naga_stage = match stage.stage {
            Stage::Vertex => ShaderStage::Vertex,
            Stage::Fragment => ShaderStage::Fragment,
            Stage::Compute => ShaderStage::Compute,
            other => return Err(Failure::Unsupported(format!("the {other} stage"))),
        };
        let controls_size = stage.subgroup.require_full || stage.subgroup.required_size.is_some();
        require(!controls_size, || "subgroupSizeControl".into())?;

        // wgpu's own call to the reader would leave y pointing up, and so flip every image.
        let options = naga::front::spv::Options { adjust_coordinate_space: true, ..Default::default() };
        let parsed = naga::front::spv::Frontend::new(words.iter().copied(), &options).parse();
        let module = parsed.map_err(|error| refused_by_naga(&explain(&error)))?;
        let validated = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
        let info = validated.map_err(|error| refused_by_naga(&explain(error.as_inner())))?;
        let is_ours = |entry: &naga::EntryPoint| entry.stage == naga_stage && entry.name == stage.entry_point;
        let entry = module.entry_points.iter().position(is_ours);
        let uses = info.get_entry_point(entry.ok_or_else(|| refused_by_naga("it finds no entry point"))?);

        let (mut bindings, mut push_constant_bytes) = (Vec::new(), 0);
        for (_, variable) in module.global_variables.iter().filter(|&(handle, _)| !uses[handle].is_empty()) {
            bindings.extend(variable.binding);
            if variable.space == AddressSpace::Immediate {
                push_constant_bytes = module.types[variable.ty].inner.size(module.to_ctx());
            }
        }
        let constants = stage.specialization.iter().filter_map(|&(id, bits)| constant(&module, id, bits)).collect();
        let source = ShaderSource::Naga(Cow::Owned(module));
        let module = device.create_shader_module(ShaderModuleDescriptor { label: None, source });
        device.check().map_err(|failure| {
            // The error itself only says where to look.
            let messages = pollster::block_on(module.get_compilation_info()).messages;
            match (failure, messages.first()) {
                (Failure::Unsupported(_), Some(first)) => {
                    refused_by_naga(&first.message.split_whitespace().collect::<Vec<_>>().join(" "))
                }
                (failure, _) => failure,
            }
        })?;
        Ok(Self { stage, module, bindings, push_constant_bytes, constants })
    }

    /// The values of the stage's specialisation constants, for [`options`].
    pub fn constants(&self) -> Vec<(&str, f64)> {
        self.constants.iter().map(|(id, value)| (id.as_str(), *value)).collect()
    }
}

pub(super) fn options<'a>(constants: &'a [(&'a str, f64)]) -> PipelineCompilationOptions<'a> {
    PipelineCompilationOptions { constants, ..Default::default() }
}

/// wgpu takes a constant's value and not its bits, and refuses an id that the module lacks.
fn constant(module: &naga::Module, id: u32, bits: u32) -> Option<(String, f64)> {
    let (_, declared) = module.overrides.iter().find(|(_, declared)| declared.id.map(u32::from) == Some(id))?;
    let value = match module.types[declared.ty].inner.scalar_kind()? {
        ScalarKind::Float => f32::from_bits(bits).into(),
        ScalarKind::Sint => bits.cast_signed().into(),
        _ => bits.into(),
    };
    Some((id.to_string(), value))
}
