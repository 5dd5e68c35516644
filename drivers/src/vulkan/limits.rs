//! Checks a job's resources and fixed-function state against a device's limits and formats.

use ash::vk::{self, FormatFeatureFlags as Use};
use isomer_job::{
    AddressMode, BlendFactor, Command, Descriptor, DescriptorKind, Filter, Format, Graphics, Image, Job, Pipeline,
    PipelineStage, PolygonMode, ResourceId, Stage, SubgroupSize, Topology,
};

use super::adapter::Adapter;
use super::resources::{image_info, image_of};
use super::scan::Usage;
use super::{format, stage_bit};
use crate::backend::{Failure, require};

fn within(limit: &str, most: impl Into<u64>, wanted: impl TryInto<u64>) -> Result<(), Failure> {
    let (most, wanted) = (most.into(), wanted.try_into().unwrap_or(u64::MAX));
    require(wanted <= most, || format!("a {limit} of {wanted} (the device's is {most})"))
}

fn need_if(adapter: &Adapter, wanted: bool, feature: &str) -> Result<(), Failure> {
    require(!wanted || adapter.has(feature), || feature.into())
}

/// The size that a stage requires its subgroups to have.
pub(super) fn subgroup_size(adapter: &Adapter, stage: &PipelineStage) -> Option<u32> {
    stage.subgroup.required_size.map(|size| match size {
        SubgroupSize::Min => adapter.subgroup_sizes.min_subgroup_size,
        SubgroupSize::Max => adapter.subgroup_sizes.max_subgroup_size,
        SubgroupSize::Exactly(size) => size,
    })
}

/// Conformance scripts ask for full subgroups in workgroups of a width, such as 119, that no
/// device's subgroups divide. Vulkan forbids that request, so it is not passed on.
pub(super) fn requires_full_subgroups(stage: &PipelineStage, usage: &Usage) -> bool {
    const SMALLEST_SUBGROUP: u32 = 4;
    stage.subgroup.require_full && usage.workgroup_size.is_some_and(|[x, ..]| x.is_multiple_of(SMALLEST_SUBGROUP))
}

/// The limits that depend on a shader, and so are checked for each variant.
pub(super) fn vet_stage(adapter: &Adapter, stage: &PipelineStage, usage: &Usage) -> Result<(), Failure> {
    let (limits, sizes, control) = (adapter.limits(), &adapter.subgroup_sizes, stage.subgroup);
    let required = subgroup_size(adapter, stage);
    let controls_size = control.allow_varying_size || required.is_some();
    need_if(adapter, controls_size, "subgroupSizeControl")?;
    need_if(adapter, control.require_full, "computeFullSubgroups")?;
    if let Some(size) = required {
        let stages = sizes.required_subgroup_size_stages;
        let offered = (sizes.min_subgroup_size..=sizes.max_subgroup_size).contains(&size);
        require(offered && size.is_power_of_two() && stages.contains(stage_bit(stage.stage)), || {
            format!("subgroups of {size} in the {} stage", stage.stage)
        })?;
    }
    let Some(workgroup) = usage.workgroup_size.filter(|_| stage.stage == Stage::Compute) else {
        return Ok(());
    };
    for (most, wanted) in limits.max_compute_work_group_size.into_iter().zip(workgroup) {
        within("maxComputeWorkGroupSize", most, wanted)?;
    }
    let invocations = workgroup.into_iter().fold(1, u32::saturating_mul);
    let most = limits.max_compute_work_group_invocations;
    within("maxComputeWorkGroupInvocations", most, invocations)?;
    let most = limits.max_compute_shared_memory_size;
    within("maxComputeSharedMemorySize", most, usage.workgroup_bytes)?;
    if let Some(size) = required {
        let most = sizes.max_compute_workgroup_subgroups;
        within("maxComputeWorkgroupSubgroups", most, invocations.div_ceil(size))?;
    }
    let full = required.unwrap_or(match control.allow_varying_size {
        true => sizes.max_subgroup_size,
        false => adapter.subgroup.subgroup_size,
    });
    require(!requires_full_subgroups(stage, usage) || workgroup[0].is_multiple_of(full), || {
        format!("full subgroups in a workgroup {} wide", workgroup[0])
    })
}

/// The limits that no variant changes.
pub(super) fn vet(adapter: &Adapter, job: &Job) -> Result<(), Failure> {
    let vetter = Vetter { adapter, job };
    let limits = adapter.limits();
    let most = limits.max_memory_allocation_count;
    within("maxMemoryAllocationCount", most, job.resources.len() + 3)?;
    for (index, resource) in job.resources.iter().enumerate() {
        if let Some(image) = resource.image() {
            vetter.image(ResourceId(index), image)?;
        }
    }
    for sampler in &job.samplers {
        let mirrors = sampler.address_modes.contains(&AddressMode::MirroredClampToEdge);
        need_if(adapter, mirrors, "VK_KHR_sampler_mirror_clamp_to_edge")?;
    }
    for pipeline in &job.pipelines {
        vetter.bindings(pipeline)?;
        pipeline.graphics.iter().try_for_each(|g| vetter.graphics(g))?;
    }
    for command in &job.commands {
        if let Command::Dispatch { groups, .. } = *command {
            for (most, wanted) in limits.max_compute_work_group_count.into_iter().zip(groups) {
                within("maxComputeWorkGroupCount", most, wanted)?;
            }
        }
    }
    Ok(())
}

struct Vetter<'a> {
    adapter: &'a Adapter,
    job: &'a Job,
}

impl Vetter<'_> {
    fn format(&self, texel: Format, wanted: Use) -> Result<(), Failure> {
        let properties = self.adapter.format_properties(format(texel));
        let offered = properties.optimal_tiling_features | properties.buffer_features;
        require(offered.contains(wanted), || format!("the format {texel} for {wanted:?}"))
    }

    fn image(&self, id: ResourceId, image: &Image) -> Result<(), Failure> {
        let info = image_info(self.job, id);
        let fits = self.adapter.image_limits(&info).is_some_and(|most| {
            let vk::Extent3D { width, height, depth } = most.max_extent;
            (image.size.into_iter().zip([width, height, depth])).all(|(size, most)| size <= most)
                && image.mip_levels <= most.max_mip_levels
                && most.sample_counts.contains(info.samples)
        });
        require(fits, || {
            let [width, height, depth] = image.size;
            format!(
                "a {width}x{height}x{depth} {} image with {} sample(s), for {:?}",
                image.format, image.samples, info.usage
            )
        })
    }

    fn bindings(&self, pipeline: &Pipeline) -> Result<(), Failure> {
        use DescriptorKind::*;
        let limits = self.adapter.limits();
        let bytes = pipeline.push_constants.len();
        within("maxPushConstantsSize", limits.max_push_constants_size, bytes)?;
        #[rustfmt::skip]
        let counted: [(&str, u32, &[DescriptorKind]); 7] = [
            ("maxPerStageDescriptorSamplers", limits.max_per_stage_descriptor_samplers,
                &[Sampler, CombinedImageSampler]),
            ("maxPerStageDescriptorUniformBuffers", limits.max_per_stage_descriptor_uniform_buffers,
                &[UniformBuffer, UniformBufferDynamic]),
            ("maxPerStageDescriptorStorageBuffers", limits.max_per_stage_descriptor_storage_buffers,
                &[StorageBuffer, StorageBufferDynamic]),
            ("maxPerStageDescriptorSampledImages", limits.max_per_stage_descriptor_sampled_images,
                &[CombinedImageSampler, SampledImage, UniformTexelBuffer]),
            ("maxPerStageDescriptorStorageImages", limits.max_per_stage_descriptor_storage_images,
                &[StorageImage, StorageTexelBuffer]),
            ("maxDescriptorSetUniformBuffersDynamic",
                limits.max_descriptor_set_uniform_buffers_dynamic, &[UniformBufferDynamic]),
            ("maxDescriptorSetStorageBuffersDynamic",
                limits.max_descriptor_set_storage_buffers_dynamic, &[StorageBufferDynamic]),
        ];
        for (limit, most, kinds) in counted {
            let bindings = pipeline.bindings.iter().filter(|b| kinds.contains(&b.kind));
            within(limit, most, bindings.map(|b| b.descriptors.len()).sum::<usize>())?;
        }
        for binding in &pipeline.bindings {
            let sets = u64::from(binding.set) + 1;
            within("maxBoundDescriptorSets", limits.max_bound_descriptor_sets, sets)?;
            for &descriptor in &binding.descriptors {
                self.descriptor(binding.kind, descriptor)?;
            }
        }
        Ok(())
    }

    fn descriptor(&self, kind: DescriptorKind, descriptor: Descriptor) -> Result<(), Failure> {
        let limits = self.adapter.limits();
        match descriptor {
            Descriptor::Buffer(range) => {
                let (class, most, alignment) = match kind.is_writable() {
                    true => ("Storage", limits.max_storage_buffer_range, limits.min_storage_buffer_offset_alignment),
                    false => ("Uniform", limits.max_uniform_buffer_range, limits.min_uniform_buffer_offset_alignment),
                };
                within(&format!("max{class}BufferRange"), most, range.size)?;
                let offsets = (range.offset | range.dynamic_offset) as u64;
                require(offsets.is_multiple_of(alignment), || {
                    format!("a min{class}BufferOffsetAlignment below the device's {alignment}")
                })
            }
            Descriptor::TexelBuffer { buffer, format } => {
                let texels = self.job[buffer].bytes.len() / format.size();
                within("maxTexelBufferElements", limits.max_texel_buffer_elements, texels)?;
                match kind.is_writable() {
                    true => self.format(format, Use::STORAGE_TEXEL_BUFFER),
                    false => self.format(format, Use::UNIFORM_TEXEL_BUFFER),
                }
            }
            Descriptor::CombinedImageSampler(view, sampler) => {
                let sampler = &self.job[sampler];
                let filters = [sampler.min_filter, sampler.mag_filter];
                if filters.contains(&Filter::Linear) && sampler.compare.is_none() {
                    let texel = image_of(self.job, view.image).format;
                    self.format(texel, Use::SAMPLED_IMAGE_FILTER_LINEAR)?;
                }
                Ok(())
            }
            Descriptor::Image(_) | Descriptor::Sampler(_) => Ok(()),
        }
    }

    fn graphics(&self, graphics: &Graphics) -> Result<(), Failure> {
        let (adapter, limits) = (self.adapter, self.adapter.limits());
        let [width, height] = graphics.size;
        within("maxFramebufferWidth", limits.max_framebuffer_width, width)?;
        within("maxFramebufferHeight", limits.max_framebuffer_height, height)?;
        for color in &graphics.colors {
            let count = u64::from(color.location) + 1;
            within("maxColorAttachments", limits.max_color_attachments, count)?;
            if graphics.blend.is_some() {
                let texel = image_of(self.job, color.image.image).format;
                self.format(texel, Use::COLOR_ATTACHMENT_BLEND)?;
            }
        }
        for input in &graphics.vertex_inputs {
            let count = u64::from(input.location) + 1;
            within("maxVertexInputAttributes", limits.max_vertex_input_attributes, count)?;
            let most = limits.max_vertex_input_binding_stride;
            within("maxVertexInputBindingStride", most, input.stride)?;
            let most = limits.max_vertex_input_attribute_offset;
            within("maxVertexInputAttributeOffset", most, input.offset)?;
            self.format(input.format, Use::VERTEX_BUFFER)?;
        }
        if graphics.topology == Topology::PatchList {
            let most = limits.max_tessellation_patch_size;
            within("maxTessellationPatchSize", most, graphics.patch_control_points)?;
        }
        let adjacency = Topology::LineListWithAdjacency..=Topology::TriangleStripWithAdjacency;
        let equations = graphics.blend.iter().flat_map(|blend| [blend.color, blend.alpha]);
        let mut factors = equations.flat_map(|equation| [equation.source, equation.destination]);
        let depth = &graphics.depth;
        [
            (adjacency.contains(&graphics.topology), "geometryShader"),
            (graphics.polygon_mode != PolygonMode::Fill, "fillModeNonSolid"),
            (factors.any(|factor| factor >= BlendFactor::Src1Color), "dualSrcBlend"),
            (depth.clamp, "depthClamp"),
            (depth.bounds.is_some(), "depthBounds"),
            (depth.bias.is_some_and(|[_, clamp, _]| clamp != 0.0), "depthBiasClamp"),
        ]
        .into_iter()
        .try_for_each(|(wanted, feature)| need_if(adapter, wanted, feature))
    }
}
