//! The devices that one of wgpu's back ends finds.

use wgpu::{Adapter, Backends, DeviceType, Instance, InstanceDescriptor, InstanceFlags};

use crate::{Device, DeviceKind, WgpuBackend, vulkan};

/// The release of wgpu and naga, which they do not tell.
const RELEASE: &str = "31";

pub(super) fn all(backend: WgpuBackend) -> Vec<Adapter> {
    let backends = match backend {
        WgpuBackend::Vulkan => Backends::VULKAN,
        WgpuBackend::Gl => Backends::GL,
        WgpuBackend::Metal => Backends::METAL,
        WgpuBackend::Dx12 => Backends::DX12,
    };
    // A driver under development has not passed the conformance tests yet.
    let flags = InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER.with_env();
    let instance =
        Instance::new(InstanceDescriptor { backends, flags, ..InstanceDescriptor::new_without_display_handle() });
    pollster::block_on(instance.enumerate_adapters(backends))
}

pub(crate) fn devices(backend: WgpuBackend) -> Vec<Device> {
    let mut devices: Vec<Device> = all(backend).iter().map(describe).collect();
    // Vulkan says more of a driver than wgpu passes on.
    let beneath = if backend == WgpuBackend::Vulkan { vulkan::devices().unwrap_or_default() } else { Vec::new() };
    for device in &mut devices {
        if let Some(same) = beneath.iter().find(|same| same.name == device.name) {
            device.driver_version.clone_from(&same.driver_version);
            device.driver_build.clone_from(&same.driver_build);
        }
    }
    devices
}

fn describe(adapter: &Adapter) -> Device {
    let (info, limits) = (adapter.get_info(), adapter.limits());
    let properties = [
        ("vendorID", format!("{:#06x}", info.vendor)),
        ("deviceID", format!("{:#06x}", info.device)),
        ("deviceType", format!("{:?}", info.device_type)),
        ("minSubgroupSize", info.subgroup_min_size.to_string()),
        ("maxSubgroupSize", info.subgroup_max_size.to_string()),
        ("maxComputeWorkGroupInvocations", limits.max_compute_invocations_per_workgroup.to_string()),
        ("maxComputeSharedMemorySize", limits.max_compute_workgroup_storage_size.to_string()),
        ("maxPushConstantsSize", limits.max_immediate_size.to_string()),
    ];
    Device {
        kind: if info.device_type == DeviceType::Cpu { DeviceKind::Software } else { DeviceKind::Gpu },
        name: info.name,
        driver_name: if info.driver.is_empty() { "OpenGL".into() } else { info.driver },
        driver_version: info.driver_info,
        api_version: format!("wgpu and naga {RELEASE} on {}", info.backend),
        properties: properties.into_iter().map(|(name, value)| (name.into(), value)).collect(),
        features: adapter.features().iter_names().map(|(name, _)| name.into()).collect(),
        ..Device::default()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_release_is_the_one_that_is_built() {
        let wanted = format!("name = \"wgpu\"\nversion = \"{}.", super::RELEASE);
        assert!(include_str!("../../../Cargo.lock").contains(&wanted));
    }
}
