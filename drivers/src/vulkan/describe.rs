//! Describes a physical device for listings and bug reports.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::vk;

use super::adapter::Adapter;
use crate::{Device, DeviceKind};

const NVIDIA: u32 = 0x10de;

pub(super) fn describe(adapter: &Adapter) -> Device {
    let properties = &adapter.properties;
    let info = text(adapter.driver.driver_info_as_c_str());
    let number = driver_number(properties);
    Device {
        name: text(properties.device_name_as_c_str()),
        kind: match properties.device_type {
            _ if adapter.is_compile_only() => DeviceKind::CompileOnly,
            vk::PhysicalDeviceType::CPU => DeviceKind::Software,
            _ => DeviceKind::Gpu,
        },
        driver_name: text(adapter.driver.driver_name_as_c_str()),
        // The text is the better guide: lavapipe 22 gives its number as 0.0.1.
        driver_version: if info.is_empty() { number } else { info },
        driver_build: format!(
            "driver {}, pipeline cache {}",
            uuid(adapter.ids.driver_uuid),
            uuid(properties.pipeline_cache_uuid)
        ),
        api_version: version(properties.api_version),
        properties: (details(adapter).into_iter()).map(|(name, value)| (name.to_owned(), value)).collect(),
        features: adapter.features.iter().map(|&name| name.into()).collect(),
        extensions: adapter.extensions.iter().cloned().collect(),
    }
}

/// The properties that bear on how shaders are compiled, by their names in the specification.
fn details(adapter: &Adapter) -> Vec<(&'static str, String)> {
    let (properties, limits) = (&adapter.properties, adapter.limits());
    let (subgroup, sizes) = (&adapter.subgroup, &adapter.subgroup_sizes);
    macro_rules! debug {
        ($($name:literal: $value:expr,)*) => { [$(($name, format!("{:?}", $value))),*] };
    }
    let mut details = vec![
        ("vendorID", format!("{:#06x}", properties.vendor_id)),
        ("deviceID", format!("{:#06x}", properties.device_id)),
        ("driverVersion", driver_number(properties)),
    ];
    details.extend(debug! {
        "deviceType": properties.device_type,
        "driverID": adapter.driver.driver_id,
        "subgroupSize": subgroup.subgroup_size,
        "minSubgroupSize": sizes.min_subgroup_size,
        "maxSubgroupSize": sizes.max_subgroup_size,
        "subgroupSupportedStages": subgroup.supported_stages,
        "subgroupSupportedOperations": subgroup.supported_operations,
        "maxComputeWorkGroupSize": limits.max_compute_work_group_size,
        "maxComputeWorkGroupInvocations": limits.max_compute_work_group_invocations,
        "maxComputeSharedMemorySize": limits.max_compute_shared_memory_size,
        "maxPushConstantsSize": limits.max_push_constants_size,
        "maxUniformBufferRange": limits.max_uniform_buffer_range,
        "maxStorageBufferRange": limits.max_storage_buffer_range,
        "maxBoundDescriptorSets": limits.max_bound_descriptor_sets,
        "maxColorAttachments": limits.max_color_attachments,
        "maxImageDimension2D": limits.max_image_dimension2_d,
        "subPixelPrecisionBits": limits.sub_pixel_precision_bits,
        "subTexelPrecisionBits": limits.sub_texel_precision_bits,
    });
    details
}

pub(super) fn text(field: Result<&CStr, FromBytesUntilNulError>) -> String {
    field.unwrap_or_default().to_string_lossy().trim().into()
}

fn uuid(bytes: [u8; vk::UUID_SIZE]) -> String {
    format!("{:032x}", u128::from_be_bytes(bytes))
}

fn version(packed: u32) -> String {
    let (minor, patch) = (vk::api_version_minor(packed), vk::api_version_patch(packed));
    format!("{}.{minor}.{patch}", packed >> 22)
}

fn driver_number(properties: &vk::PhysicalDeviceProperties) -> String {
    let packed = properties.driver_version;
    match properties.vendor_id {
        NVIDIA => format!("{}.{}.{}", packed >> 22, packed >> 14 & 0xff, packed >> 6 & 0xff),
        _ => version(packed),
    }
}
