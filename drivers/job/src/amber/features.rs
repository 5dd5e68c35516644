//! Amber's names for device features and properties.

use std::collections::BTreeSet;

use crate::{Requirements, Stage};

/// Each prefix with the names that it goes before.
const FEATURES: &[(&str, &str)] = &[
    (
        "",
        "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader tessellationShader \
         sampleRateShading dualSrcBlend logicOp multiDrawIndirect drawIndirectFirstInstance depthClamp depthBiasClamp \
         fillModeNonSolid depthBounds wideLines largePoints alphaToOne multiViewport samplerAnisotropy \
         textureCompressionETC2 textureCompressionASTC_LDR textureCompressionBC occlusionQueryPrecise \
         pipelineStatisticsQuery vertexPipelineStoresAndAtomics fragmentStoresAndAtomics \
         shaderTessellationAndGeometryPointSize shaderImageGatherExtended shaderStorageImageExtendedFormats \
         shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat \
         shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing \
         shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing shaderClipDistance \
         shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderResourceResidency shaderResourceMinLod \
         sparseBinding sparseResidencyBuffer sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples \
         sparseResidency4Samples sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased \
         variableMultisampleRate inheritedQueries",
    ),
    ("VariablePointerFeatures.", "variablePointers variablePointersStorageBuffer"),
    ("Float16Int8Features.", "shaderFloat16 shaderInt8"),
    ("VulkanMemoryModelFeatures.", "vulkanMemoryModel vulkanMemoryModelDeviceScope"),
    ("ZeroInitializeWorkgroupMemoryFeatures.", "shaderZeroInitializeWorkgroupMemory"),
    ("Storage8BitFeatures.", "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"),
    (
        "Storage16BitFeatures.",
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16",
    ),
    ("SubgroupSizeControl.", "subgroupSizeControl computeFullSubgroups"),
    ("DepthClampZeroOneFeatures.", "depthClampZeroOne"),
    ("CooperativeMatrixFeaturesKHR.", "cooperativeMatrix"),
    ("BufferDeviceAddressFeatures.", "bufferDeviceAddress"),
    ("RayTracingPipelineFeaturesKHR.", "rayTracingPipeline"),
    ("AccelerationStructureFeaturesKHR.", "accelerationStructure"),
    ("ShaderLongVectorFeaturesEXT.", "longVector"),
];

const OPERATIONS_PREFIX: &str = "SubgroupSupportedOperations.";
/// In the order of the bits of `VkSubgroupFeatureFlags`.
const OPERATIONS: [&str; 8] =
    ["basic", "vote", "arithmetic", "ballot", "shuffle", "shuffleRelative", "clustered", "quad"];
const STAGES_PREFIX: &str = "SubgroupSupportedStages.";
/// In the order of [`Stage`].
const STAGES: [&str; 6] =
    ["vertex", "tessellationControl", "tessellationEvaluation", "geometry", "fragment", "compute"];
const PROPERTIES_PREFIX: &str = "FloatControlsProperties.";
const FLOAT_CONTROLS: [&str; 5] =
    ["SignedZeroInfNanPreserve", "DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ"];

/// The prefix that Amber wants before a feature's name, if it knows the feature.
fn prefix_of(feature: &str) -> Option<&'static str> {
    FEATURES.iter().find(|(_, names)| names.split(' ').any(|name| name == feature)).map(|(prefix, _)| *prefix)
}

/// Records what a `DEVICE_FEATURE` names. `None` if Amber does not know it.
pub fn require_feature(requirements: &mut Requirements, name: &str) -> Option<()> {
    let (prefix, member) = name.split_at(name.find('.').map_or(0, |dot| dot + 1));
    let position = |names: &[&str]| names.iter().position(|&known| known == member);
    match prefix {
        OPERATIONS_PREFIX => requirements.subgroup_operations |= 1 << position(&OPERATIONS)?,
        STAGES_PREFIX => requirements.subgroup_stages.push(Stage::ALL[position(&STAGES)?]),
        // Indices reach the device as 32 bits, whatever the script stores them in.
        "IndexTypeUint8Features." => _ = position(&["indexTypeUint8"])?,
        _ if prefix_of(member)? == prefix => requirements.features.push(member.into()),
        _ => return None,
    }
    Some(())
}

/// Records what a `DEVICE_PROPERTY` names. `None` if Amber does not know it.
pub fn require_property(requirements: &mut Requirements, name: &str) -> Option<()> {
    let member = name.strip_prefix(PROPERTIES_PREFIX)?;
    is_property(member).then(|| requirements.properties.push(member.into()))
}

fn is_property(name: &str) -> bool {
    let parts = name.strip_prefix("shader").and_then(|rest| rest.split_once("Float"));
    parts.is_some_and(|(control, width)| FLOAT_CONTROLS.contains(&control) && ["16", "32", "64"].contains(&width))
}

/// The `DEVICE_FEATURE` and `DEVICE_PROPERTY` statements for all that Amber has a name for.
pub fn statements(requirements: &Requirements) -> BTreeSet<String> {
    let features = requirements.features.iter().filter_map(|name| Some(format!("{}{name}", prefix_of(name)?)));
    let operations = OPERATIONS.iter().zip(0..).filter(|(_, bit)| requirements.subgroup_operations >> bit & 1 == 1);
    let operations = operations.map(|(name, _)| format!("{OPERATIONS_PREFIX}{name}"));
    let stages = requirements.subgroup_stages.iter().map(|&stage| format!("{STAGES_PREFIX}{}", STAGES[stage as usize]));
    let properties = requirements.properties.iter().filter(|name| is_property(name));
    (features.chain(operations).chain(stages).map(|name| format!("DEVICE_FEATURE {name}")))
        .chain(properties.map(|name| format!("DEVICE_PROPERTY {PROPERTIES_PREFIX}{name}")))
        .collect()
}

/// The feature that a SPIR-V capability needs, where there is just one and Amber can enable it.
pub fn feature_of_capability(number: u32) -> Option<&'static str> {
    use spirv::Capability::*;
    Some(match spirv::Capability::from_u32(number)? {
        Geometry => "geometryShader",
        Tessellation => "tessellationShader",
        TessellationPointSize | GeometryPointSize => "shaderTessellationAndGeometryPointSize",
        Float64 => "shaderFloat64",
        Float16 => "shaderFloat16",
        Int64 => "shaderInt64",
        Int16 => "shaderInt16",
        Int8 => "shaderInt8",
        ImageGatherExtended => "shaderImageGatherExtended",
        StorageImageMultisample => "shaderStorageImageMultisample",
        ClipDistance => "shaderClipDistance",
        CullDistance => "shaderCullDistance",
        SampleRateShading | InterpolationFunction => "sampleRateShading",
        VariablePointersStorageBuffer => "variablePointersStorageBuffer",
        VariablePointers => "variablePointers",
        StorageBuffer16BitAccess => "storageBuffer16BitAccess",
        UniformAndStorageBuffer16BitAccess => "uniformAndStorageBuffer16BitAccess",
        StoragePushConstant16 => "storagePushConstant16",
        StorageInputOutput16 => "storageInputOutput16",
        StorageBuffer8BitAccess => "storageBuffer8BitAccess",
        UniformAndStorageBuffer8BitAccess => "uniformAndStorageBuffer8BitAccess",
        StoragePushConstant8 => "storagePushConstant8",
        VulkanMemoryModel => "vulkanMemoryModel",
        VulkanMemoryModelDeviceScope => "vulkanMemoryModelDeviceScope",
        _ => return None,
    })
}
