//! A physical device, and what it can do.

use std::collections::BTreeSet;
use std::rc::Rc;

use ash::vk;

use super::features::{self, FeatureChain};
use crate::target::RADV_CHIP;

/// The newest minor version of Vulkan that isomer is written for.
const NEWEST_MINOR: u32 = 3;

pub(super) struct Instance {
    pub raw: ash::Instance,
    pub extensions: BTreeSet<String>,
    _library: ash::Entry,
}

pub(super) struct Adapter {
    pub instance: Rc<Instance>,
    pub raw: vk::PhysicalDevice,
    /// The minor version of Vulkan in use.
    pub minor: u32,
    pub queue_family: u32,
    pub properties: vk::PhysicalDeviceProperties,
    pub ids: vk::PhysicalDeviceIDProperties<'static>,
    pub driver: vk::PhysicalDeviceDriverProperties<'static>,
    pub subgroup: vk::PhysicalDeviceSubgroupProperties<'static>,
    pub subgroup_sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub extensions: BTreeSet<String>,
    pub features: BTreeSet<&'static str>,
    /// The names of everything that a job may need: features, extensions, Boolean properties,
    /// subgroup operations and versions.
    abilities: BTreeSet<String>,
}

impl Instance {
    fn new() -> Result<Self, String> {
        // SAFETY: the loader's initialisers are trusted, as those of any library that we link.
        let library =
            unsafe { ash::Entry::load() }.map_err(|error| format!("the Vulkan loader cannot be loaded: {error}"))?;
        let application = vk::ApplicationInfo::default().application_name(c"isomer").api_version(vk::make_api_version(
            0,
            1,
            NEWEST_MINOR,
            0,
        ));
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: `info` is complete, and `library` outlives the instance.
        let raw = unsafe { library.create_instance(&info, None) }
            .map_err(|result| format!("vkCreateInstance gives VK_{result:?}"))?;
        // SAFETY: this query has no precondition.
        let extensions = unsafe { library.enumerate_instance_extension_properties(None) };
        Ok(Self { raw, extensions: names(&extensions.unwrap_or_default()), _library: library })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: every device holds the instance, so none is left.
        unsafe { self.raw.destroy_instance(None) };
    }
}

fn names(extensions: &[vk::ExtensionProperties]) -> BTreeSet<String> {
    let names = extensions.iter().flat_map(|e| e.extension_name_as_c_str());
    names.map(|name| name.to_string_lossy().into()).collect()
}

impl Adapter {
    /// The devices that can both draw and dispatch, with Vulkan 1.1 or later.
    pub fn all() -> Result<Vec<Self>, String> {
        let instance = Rc::new(Instance::new()?);
        // SAFETY: the instance is alive.
        let devices = match unsafe { instance.raw.enumerate_physical_devices() } {
            // The loader's way to say that the driver found no hardware.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            other => other.map_err(|result| format!("listing devices gives VK_{result:?}"))?,
        };
        let adapters = devices.into_iter().map(|raw| Self::new(&instance, raw));
        Ok(adapters.flatten().collect())
    }

    fn new(instance: &Rc<Instance>, raw: vk::PhysicalDevice) -> Option<Self> {
        let api = &instance.raw;
        // SAFETY: `raw` is a device of this instance.
        let (properties, queues, memory, extensions) = unsafe {
            (
                api.get_physical_device_properties(raw),
                api.get_physical_device_queue_family_properties(raw),
                api.get_physical_device_memory_properties(raw),
                names(&api.enumerate_device_extension_properties(raw).ok()?),
            )
        };
        let minor = vk::api_version_minor(properties.api_version).min(NEWEST_MINOR);
        let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let queue_family = queues.iter().position(|q| q.queue_flags.contains(both))?;
        if minor == 0 {
            eprintln!("a device was left out: isomer needs Vulkan 1.1");
            return None;
        }

        let known = features::known_extensions(minor, &extensions).map(String::from);
        let mut abilities: BTreeSet<String> = known.chain(extensions.iter().cloned()).collect();
        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut subgroup_sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids).push_next(&mut subgroup);
        if minor >= 2 || abilities.contains("VK_KHR_driver_properties") {
            all = all.push_next(&mut driver);
        }
        if abilities.contains("VK_EXT_subgroup_size_control") {
            all = all.push_next(&mut subgroup_sizes);
        }
        if abilities.contains("VK_KHR_shader_float_controls") {
            all = all.push_next(&mut floats);
        }
        let mut chain = FeatureChain::new(minor, &extensions, |_| false);
        // SAFETY: both chains hold only structures that this device knows.
        unsafe {
            api.get_physical_device_properties2(raw, &mut all);
            (api.fp_v1_1().get_physical_device_features2)(raw, chain.head());
        }

        let features: BTreeSet<&str> = chain.names().collect();
        abilities.extend(features.iter().map(|&name| name.to_owned()));
        abilities.extend((0..=minor).map(|minor| format!("Vulkan 1.{minor}")));
        abilities.extend(subgroup_operations(subgroup.supported_operations.as_raw()));
        abilities.extend(float_controls(&floats));
        Some(Self {
            instance: instance.clone(),
            raw,
            minor,
            queue_family: queue_family as u32,
            properties,
            ids,
            driver,
            subgroup,
            subgroup_sizes,
            memory,
            extensions,
            features,
            abilities,
        })
    }

    pub fn has(&self, ability: &str) -> bool {
        self.abilities.contains(ability)
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.properties.limits
    }

    pub fn is_compile_only(&self) -> bool {
        self.driver.driver_id == vk::DriverId::MESA_RADV && std::env::var_os(RADV_CHIP).is_some()
    }

    pub fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: any core format may be asked about.
        unsafe { (self.instance.raw).get_physical_device_format_properties(self.raw, format) }
    }

    /// The limits on images like that of `info`, or `None` if there can be no such image.
    pub fn image_limits(&self, info: &vk::ImageCreateInfo) -> Option<vk::ImageFormatProperties> {
        // SAFETY: any combination may be asked about.
        let limits = unsafe {
            (self.instance.raw).get_physical_device_image_format_properties(
                self.raw,
                info.format,
                info.image_type,
                info.tiling,
                info.usage,
                info.flags,
            )
        };
        limits.ok()
    }
}

/// The names of the bits of a `VkSubgroupFeatureFlags`.
pub(super) fn subgroup_operations(flags: u32) -> impl Iterator<Item = String> {
    let names = "BASIC VOTE ARITHMETIC BALLOT SHUFFLE SHUFFLE_RELATIVE CLUSTERED QUAD".split(' ');
    (names.enumerate())
        .filter(move |(bit, _)| flags & (1 << bit) != 0)
        .map(|(_, name)| format!("VK_SUBGROUP_FEATURE_{name}_BIT"))
}

fn float_controls(floats: &vk::PhysicalDeviceFloatControlsProperties) -> Vec<String> {
    let f = floats;
    #[rustfmt::skip]
    let controls = [
        ("SignedZeroInfNanPreserve", [f.shader_signed_zero_inf_nan_preserve_float16,
            f.shader_signed_zero_inf_nan_preserve_float32,
            f.shader_signed_zero_inf_nan_preserve_float64]),
        ("DenormPreserve", [f.shader_denorm_preserve_float16, f.shader_denorm_preserve_float32,
            f.shader_denorm_preserve_float64]),
        ("DenormFlushToZero", [f.shader_denorm_flush_to_zero_float16,
            f.shader_denorm_flush_to_zero_float32, f.shader_denorm_flush_to_zero_float64]),
        ("RoundingModeRTE", [f.shader_rounding_mode_rte_float16,
            f.shader_rounding_mode_rte_float32, f.shader_rounding_mode_rte_float64]),
        ("RoundingModeRTZ", [f.shader_rounding_mode_rtz_float16,
            f.shader_rounding_mode_rtz_float32, f.shader_rounding_mode_rtz_float64]),
    ];
    let mut names = Vec::new();
    for (control, by_width) in controls {
        let widths = [16, 32, 64].into_iter().zip(by_width);
        let supported = widths.filter(|&(_, supported)| supported == vk::TRUE);
        names.extend(supported.map(|(width, _)| format!("shader{control}Float{width}")));
    }
    names
}
