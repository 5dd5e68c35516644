//! Amber's names for device features and properties.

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
    let (control, width) = member.strip_prefix("shader")?.split_once("Float")?;
    (FLOAT_CONTROLS.contains(&control) && ["16", "32", "64"].contains(&width))
        .then(|| requirements.properties.push(member.into()))
}
