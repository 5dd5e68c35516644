//! The device features that isomer knows, queried and enabled by their names in the specification.
//!
//! Every feature structure is a header followed by `VkBool32` members, so one type and a table of
//! names stand for all of them.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::ptr;

use ash::vk::{self, StructureType as S};

/// A feature structure, and the extension and the version of Vulkan that each provide it.
struct Group {
    structure: S,
    extension: &'static str,
    /// The minor version that took it into the core.
    core: Option<u32>,
    /// Every member, in order. `-` is one that isomer never enables.
    members: &'static str,
}

const fn core(structure: S, extension: &'static str, minor: u32, members: &'static str) -> Group {
    Group { structure, extension, core: Some(minor), members }
}

const fn optional(structure: S, extension: &'static str, members: &'static str) -> Group {
    Group { structure, extension, core: None, members }
}

const MOST_MEMBERS: usize = size_of::<vk::PhysicalDeviceFeatures>() / size_of::<vk::Bool32>();

#[rustfmt::skip]
const GROUPS: &[Group] = &[
    core(S::PHYSICAL_DEVICE_FEATURES_2, "", 0,
        "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader \
         tessellationShader sampleRateShading dualSrcBlend logicOp multiDrawIndirect \
         drawIndirectFirstInstance depthClamp depthBiasClamp fillModeNonSolid depthBounds \
         wideLines largePoints alphaToOne multiViewport samplerAnisotropy textureCompressionETC2 \
         textureCompressionASTC_LDR textureCompressionBC occlusionQueryPrecise \
         pipelineStatisticsQuery vertexPipelineStoresAndAtomics fragmentStoresAndAtomics \
         shaderTessellationAndGeometryPointSize shaderImageGatherExtended \
         shaderStorageImageExtendedFormats shaderStorageImageMultisample \
         shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat \
         shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing \
         shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing \
         shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 \
         shaderResourceResidency shaderResourceMinLod - - - - - - - - - variableMultisampleRate \
         inheritedQueries"),
    core(S::PHYSICAL_DEVICE_VARIABLE_POINTERS_FEATURES, "VK_KHR_variable_pointers", 1,
        "variablePointersStorageBuffer variablePointers"),
    core(S::PHYSICAL_DEVICE_MULTIVIEW_FEATURES, "VK_KHR_multiview", 1, "multiview - -"),
    core(S::PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES, "VK_KHR_16bit_storage", 1,
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 \
         storageInputOutput16"),
    core(S::PHYSICAL_DEVICE_SHADER_DRAW_PARAMETERS_FEATURES, "VK_KHR_shader_draw_parameters", 1,
        "shaderDrawParameters"),
    core(S::PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES, "VK_KHR_8bit_storage", 2,
        "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"),
    core(S::PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, "VK_KHR_shader_float16_int8", 2,
        "shaderFloat16 shaderInt8"),
    core(S::PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES, "VK_KHR_shader_atomic_int64", 2,
        "shaderBufferInt64Atomics shaderSharedInt64Atomics"),
    core(S::PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES,
        "VK_KHR_shader_subgroup_extended_types", 2, "shaderSubgroupExtendedTypes"),
    core(S::PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES, "VK_EXT_descriptor_indexing", 2,
        "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing \
         shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing \
         shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing \
         shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing \
         shaderUniformTexelBufferArrayNonUniformIndexing \
         shaderStorageTexelBufferArrayNonUniformIndexing - - - - - - - - - runtimeDescriptorArray"),
    core(S::PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES, "VK_KHR_vulkan_memory_model", 2,
        "vulkanMemoryModel vulkanMemoryModelDeviceScope \
         vulkanMemoryModelAvailabilityVisibilityChains"),
    core(S::PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES, "VK_EXT_scalar_block_layout", 2,
        "scalarBlockLayout"),
    core(S::PHYSICAL_DEVICE_UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES,
        "VK_KHR_uniform_buffer_standard_layout", 2, "uniformBufferStandardLayout"),
    core(S::PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, "VK_KHR_buffer_device_address", 2,
        "bufferDeviceAddress - -"),
    core(S::PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES, "VK_KHR_maintenance4", 3, "maintenance4"),
    core(S::PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES,
        "VK_EXT_shader_demote_to_helper_invocation", 3, "shaderDemoteToHelperInvocation"),
    core(S::PHYSICAL_DEVICE_SHADER_TERMINATE_INVOCATION_FEATURES,
        "VK_KHR_shader_terminate_invocation", 3, "shaderTerminateInvocation"),
    core(S::PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES, "VK_EXT_subgroup_size_control", 3,
        "subgroupSizeControl computeFullSubgroups"),
    core(S::PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES,
        "VK_KHR_zero_initialize_workgroup_memory", 3, "shaderZeroInitializeWorkgroupMemory"),
    core(S::PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES,
        "VK_KHR_shader_integer_dot_product", 3, "shaderIntegerDotProduct"),
    core(S::PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES, "VK_EXT_image_robustness", 3,
        "robustImageAccess"),
    optional(S::PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT, "VK_EXT_robustness2",
        "robustBufferAccess2 robustImageAccess2 -"),
    optional(S::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT, "VK_EXT_shader_atomic_float",
        "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics \
         shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd \
         shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics \
         shaderImageFloat32AtomicAdd - -"),
    optional(S::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT, "VK_EXT_shader_atomic_float2",
        "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax \
         shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax \
         shaderSharedFloat16Atomics shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax \
         shaderSharedFloat32AtomicMinMax shaderSharedFloat64AtomicMinMax \
         shaderImageFloat32AtomicMinMax -"),
    optional(S::PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT,
        "VK_EXT_shader_image_atomic_int64", "shaderImageInt64Atomics -"),
    optional(S::PHYSICAL_DEVICE_DEPTH_CLAMP_ZERO_ONE_FEATURES_EXT, "VK_EXT_depth_clamp_zero_one",
        "depthClampZeroOne"),
    optional(S::PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR, "VK_KHR_shader_clock",
        "shaderSubgroupClock shaderDeviceClock"),
    optional(S::PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT,
        "VK_EXT_fragment_shader_interlock",
        "fragmentShaderSampleInterlock fragmentShaderPixelInterlock -"),
    optional(S::PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR,
        "VK_KHR_fragment_shader_barycentric", "fragmentShaderBarycentric"),
    optional(S::PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR,
        "VK_KHR_shader_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"),
    optional(S::PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
        "VK_KHR_workgroup_memory_explicit_layout",
        "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout \
         workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"),
    optional(S::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, "VK_KHR_cooperative_matrix",
        "cooperativeMatrix -"),
    optional(S::PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR,
        "VK_KHR_shader_maximal_reconvergence", "shaderMaximalReconvergence"),
    optional(S::PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES_KHR,
        "VK_KHR_shader_subgroup_rotate", "shaderSubgroupRotate shaderSubgroupRotateClustered"),
    optional(S::PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES_KHR, "VK_KHR_shader_expect_assume",
        "shaderExpectAssume"),
    optional(S::PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR,
        "VK_KHR_shader_float_controls2", "shaderFloatControls2"),
    optional(S::PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR, "VK_KHR_shader_quad_control",
        "shaderQuadControl"),
    optional(S::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
        "VK_KHR_pipeline_executable_properties", "pipelineExecutableInfo"),
    optional(S::PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV,
        "VK_NV_compute_shader_derivatives",
        "computeDerivativeGroupQuads computeDerivativeGroupLinear"),
];

/// Extensions with no feature structure, and the minor version that took each into the core.
const PLAIN_EXTENSIONS: &[(&str, Option<u32>)] = &[
    ("VK_KHR_storage_buffer_storage_class", Some(1)),
    ("VK_KHR_relaxed_block_layout", Some(1)),
    ("VK_KHR_shader_float_controls", Some(2)),
    ("VK_KHR_spirv_1_4", Some(2)),
    ("VK_KHR_shader_non_semantic_info", Some(3)),
    ("VK_KHR_portability_subset", None),
    ("VK_KHR_sampler_mirror_clamp_to_edge", None),
    ("VK_EXT_shader_subgroup_ballot", None),
    ("VK_EXT_shader_subgroup_vote", None),
    ("VK_EXT_shader_stencil_export", None),
    ("VK_EXT_shader_viewport_index_layer", None),
    ("VK_EXT_post_depth_coverage", None),
    ("VK_AMD_gcn_shader", None),
    ("VK_AMD_gpu_shader_half_float", None),
    ("VK_AMD_gpu_shader_int16", None),
    ("VK_AMD_shader_ballot", None),
    ("VK_AMD_shader_explicit_vertex_parameter", None),
    ("VK_AMD_shader_fragment_mask", None),
    ("VK_AMD_shader_image_load_store_lod", None),
    ("VK_AMD_shader_trinary_minmax", None),
    ("VK_AMD_texture_gather_bias_lod", None),
    ("VK_GOOGLE_decorate_string", None),
    ("VK_GOOGLE_hlsl_functionality1", None),
    ("VK_GOOGLE_user_type", None),
    ("VK_NV_shader_subgroup_partitioned", None),
];

fn all_extensions() -> impl Iterator<Item = (&'static str, Option<u32>)> {
    let groups = GROUPS[1..].iter().map(|group| (group.extension, group.core));
    groups.chain(PLAIN_EXTENSIONS.iter().copied())
}

pub(super) fn is_known_extension(name: &str) -> bool {
    all_extensions().any(|(known, _)| known == name)
}

/// The extensions whose functions a device has, as extensions or as part of its version.
pub(super) fn known_extensions(minor: u32, advertised: &BTreeSet<String>) -> impl Iterator<Item = &'static str> {
    all_extensions().filter(move |(name, core)| is_provided(name, *core, minor, advertised)).map(|(name, _)| name)
}

fn is_provided(name: &str, core: Option<u32>, minor: u32, advertised: &BTreeSet<String>) -> bool {
    core.is_some_and(|core| core <= minor) || advertised.contains(name)
}

/// Whether a feature changes the code or the rules of shaders that do not use it. Such a feature
/// is enabled only for the jobs that ask for it; all others are always on.
pub(super) fn is_on_request(feature: &str) -> bool {
    feature.starts_with("robust") || ["vulkanMemoryModel", "depthClampZeroOne"].contains(&feature)
}

#[repr(C)]
struct Structure {
    structure: S,
    next: *mut c_void,
    members: [vk::Bool32; MOST_MEMBERS],
}

/// The feature structures that one device knows, headed by `VkPhysicalDeviceFeatures2`.
pub(super) struct FeatureChain {
    groups: Vec<&'static Group>,
    structures: Vec<Structure>,
}

impl FeatureChain {
    /// A chain with exactly the features for which `enabled` holds.
    pub fn new(minor: u32, advertised: &BTreeSet<String>, enabled: impl Fn(&str) -> bool) -> Self {
        let groups: Vec<&Group> =
            GROUPS.iter().filter(|group| is_provided(group.extension, group.core, minor, advertised)).collect();
        let structure = |group: &&Group| {
            let mut members = [vk::FALSE; MOST_MEMBERS];
            for (member, name) in members.iter_mut().zip(group.members.split(' ')) {
                *member = enabled(name).into();
            }
            Structure { structure: group.structure, next: ptr::null_mut(), members }
        };
        let structures = groups.iter().map(structure).collect();
        Self { groups, structures }
    }

    /// Links the structures. The pointer is valid until `self` is next used.
    pub fn head(&mut self) -> *mut vk::PhysicalDeviceFeatures2<'static> {
        let mut next = ptr::null_mut();
        for structure in self.structures.iter_mut().rev() {
            structure.next = next;
            next = ptr::from_mut(structure).cast();
        }
        next.cast()
    }

    /// The features that are set.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let pairs = self.groups.iter().zip(&self.structures);
        pairs
            .flat_map(|(group, structure)| group.members.split(' ').zip(structure.members))
            .filter(|&(name, value)| name != "-" && value == vk::TRUE)
            .map(|(name, _)| name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_land_on_the_members_of_the_real_structure() {
        let wanted = ["shaderInt16", "inheritedQueries"];
        let mut chain = FeatureChain::new(1, &BTreeSet::new(), |name| wanted.contains(&name));
        // SAFETY: the head has the layout of this structure, and the chain is not used meanwhile.
        let features = unsafe { (*chain.head()).features };
        assert_eq!((features.shader_int16, features.shader_int64), (1, 0));
        assert_eq!(features.inherited_queries, 1);
        assert_eq!(chain.names().collect::<Vec<_>>(), wanted);
    }
}
