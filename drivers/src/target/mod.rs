//! What runs or compiles a job: one driver on one device through one API.

mod manifests;
mod resolve;
mod spec;

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use resolve::{ResolveError, list, resolve};
pub use spec::{BadSpelling, Filter, TargetSpec, WgpuBackend};

/// Environment variables for a target's driver.
pub type Environment = BTreeMap<String, String>;

/// Makes RADV compile for the chip that it names, in place of driving a GPU.
pub(crate) const RADV_CHIP: &str = "RADV_FORCE_FAMILY";

/// Settings that hold unless the user gives the variable a value.
const DEFAULT_ENVIRONMENT: [(&str, &str); 8] = [
    // A cached shader is not compiled, and so not tested.
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("ANV_ENABLE_PIPELINE_CACHE", "false"),
    ("AMD_VK_USE_PIPELINE_CACHE", "false"),
    ("__GL_SHADER_DISK_CACHE", "0"),
    // There is a child per core already, so further threads only cost time.
    ("LP_NUM_THREADS", "0"),
    // Mesa's device-select layer reorders devices, and talks to the display server.
    ("NODEVICE_SELECT", "1"),
    ("EGL_PLATFORM", "surfaceless"),
    // Otherwise the loader does not say why a driver failed to load.
    ("VK_LOADER_DEBUG", "error"),
];

/// Lists of flags, to which the user's own are added.
const DEFAULT_FLAGS: [(&str, &str); 2] = [("RADV_DEBUG", "nocache"), ("ACO_DEBUG", "validateir,validatera")];

/// One driver on one device through one API.
#[derive(Clone, Debug)]
pub struct Target {
    /// The spelling that picks this target alone.
    pub name: String,
    /// That spelling, if the target has been given another name.
    pub spelling: Option<String>,
    pub device: Device,
    /// The variables that the user set for this target.
    pub environment: Environment,
    pub(crate) driver: Driver,
    /// The device's position among its driver's.
    pub(crate) index: usize,
    pub(crate) beneath: Option<TargetSpec>,
}

/// What one child loads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Driver {
    pub api: Api,
    pub manifest: Option<PathBuf>,
    pub radv_chip: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Api {
    Vulkan,
    Wgpu(WgpuBackend),
    Reference,
}

/// A device as its driver describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    pub name: String,
    pub kind: DeviceKind,
    pub driver_name: String,
    pub driver_version: String,
    /// Tells apart two builds of one version, as far as the driver allows.
    pub driver_build: String,
    pub api_version: String,
    pub properties: BTreeMap<String, String>,
    pub features: Vec<String>,
    pub extensions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeviceKind {
    /// Hardware, which all children share and which a reset takes from all of them.
    Gpu,
    /// Runs on the CPU, inside the child.
    #[default]
    Software,
    /// Compiles shaders and runs nothing.
    CompileOnly,
}

impl Target {
    pub fn renamed(self, name: String) -> Self {
        let spelling = self.spelling.or(Some(self.name).filter(|own| *own != name));
        Self { name, spelling, ..self }
    }

    /// The spelling of its API and device alone, which is the same on every machine that has them.
    pub fn class(&self) -> TargetSpec {
        let filter = Filter { text: resolve::short_name(&self.device).into(), nth: None };
        match (self.driver.api, &self.driver.radv_chip) {
            (_, Some(chip)) => TargetSpec::Radv(chip.clone()),
            (Api::Vulkan, _) => TargetSpec::Vulkan(filter),
            (Api::Wgpu(backend), _) => TargetSpec::Wgpu(Some(backend), filter),
            (Api::Reference, _) => TargetSpec::Reference,
        }
    }

    pub fn is_compile_only(&self) -> bool {
        self.device.kind == DeviceKind::CompileOnly
    }

    /// Whether shaders pass through naga, which reads less of SPIR-V than a driver does.
    pub fn reads_through_naga(&self) -> bool {
        matches!(self.driver.api, Api::Wgpu(_))
    }

    /// Whether the driver gives its IR or machine code.
    pub fn lists_code(&self) -> bool {
        self.driver.api == Api::Vulkan && self.device.features.iter().any(|name| name == crate::vulkan::CODE_FEATURE)
    }

    pub fn is_reference(&self) -> bool {
        self.driver.api == Api::Reference
    }

    /// The variables that its children get, beyond the inherited ones.
    pub fn variables(&self) -> BTreeMap<String, OsString> {
        self.driver.variables(&self.environment)
    }

    /// For a wgpu target, the same device through Vulkan alone.
    pub fn beneath(&self) -> Option<TargetSpec> {
        self.beneath.clone()
    }
}

impl Driver {
    /// The variables to set, beyond the inherited ones, in a process that loads this driver.
    pub fn variables(&self, environment: &Environment) -> BTreeMap<String, OsString> {
        let given = |name: &str| environment.get(name).cloned().or(env::var(name).ok());
        let mut variables: BTreeMap<String, OsString> =
            environment.iter().map(|(name, value)| (name.clone(), value.into())).collect();
        for (name, default) in DEFAULT_ENVIRONMENT {
            variables.insert(name.into(), given(name).unwrap_or(default.into()).into());
        }
        for (name, flags) in DEFAULT_FLAGS {
            let all = given(name).map_or(flags.into(), |own| format!("{flags},{own}"));
            variables.insert(name.into(), all.into());
        }
        if let Some(manifest) = &self.manifest {
            variables.extend(manifests::DRIVER_FILES.map(|name| (name.into(), manifest.into())));
        }
        if let Some(chip) = &self.radv_chip {
            variables.insert(RADV_CHIP.into(), chip.into());
        }
        variables
    }
}
