//! Turns spellings into the targets that this machine has, by asking each driver in a child.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use super::spec::spell_with;
use super::{
    Api, Device, DeviceKind, Driver, Environment, Filter, RADV_CHIP, Target, TargetSpec, WgpuBackend, manifests,
};
use crate::child::{Child, Launcher};

const INSTALL_VULKAN: &str = "install one, such as Mesa's, and the Vulkan loader (on Debian and \
    Ubuntu: `apt install mesa-vulkan-drivers libvulkan1`; on Fedora: `dnf install \
    mesa-vulkan-drivers vulkan-loader`)";

/// Why this machine has no target for a spelling.
#[derive(Debug, thiserror::Error)]
pub enum ResolveError {
    #[error("no Vulkan driver with a device was found; {INSTALL_VULKAN}{details}")]
    NoVulkanDriver { details: String },
    #[error("no device matches `{spec}`; this machine has {available}")]
    NoMatch { spec: TargetSpec, available: String },
    #[error("cannot read the driver manifest {}: {cause}", path.display())]
    UnreadableManifest { path: PathBuf, cause: io::Error },
    #[error("the driver of {} gives no device: {cause}", path.display())]
    BrokenDriver { path: PathBuf, cause: String },
    #[error(
        "RADV is not installed; on Debian and Ubuntu: `apt install mesa-vulkan-drivers`, or name \
         its manifest in VK_DRIVER_FILES"
    )]
    NoRadv,
    #[error("RADV cannot compile for `{chip}` (chips are named like navi21 or polaris10): {cause}")]
    NoSuchChip { chip: String, cause: String },
    #[error(
        "wgpu finds no OpenGL driver; on Debian and Ubuntu: `apt install libegl1 libegl-mesa0 \
         libgl1-mesa-dri`{details}"
    )]
    NoGlDriver { details: String },
    #[error("wgpu's {} back end does not exist on this system", .0.name())]
    NoSuchBackend(WgpuBackend),
    #[error("cannot start the interpreter: {0}")]
    NoChild(String),
}

/// The targets that `specs` pick, each once. Their drivers will see `environment`.
pub fn resolve(
    launcher: &Launcher,
    specs: &[TargetSpec],
    environment: &Environment,
) -> Result<Vec<Target>, ResolveError> {
    let machine = Machine { launcher, environment };
    let mut targets: Vec<Target> = Vec::new();
    for spec in specs {
        for target in machine.resolve(spec)? {
            let same = |known: &Target| {
                (&known.driver, known.index, &known.environment) == (&target.driver, target.index, &target.environment)
            };
            if !targets.iter().any(same) {
                targets.push(target);
            }
        }
    }
    Ok(targets)
}

/// Every target on this machine, with one chip standing for all that RADV knows.
pub fn list(launcher: &Launcher) -> Vec<Target> {
    let specs = [
        TargetSpec::default(),
        TargetSpec::Wgpu(None, Filter::default()),
        TargetSpec::Radv("navi21".into()),
        TargetSpec::Reference,
    ];
    let found = in_parallel(&specs, |spec| resolve(launcher, std::slice::from_ref(spec), &Environment::new()));
    found.into_iter().flatten().flatten().collect()
}

struct Machine<'a> {
    launcher: &'a Launcher,
    environment: &'a Environment,
}

impl Machine<'_> {
    fn resolve(&self, spec: &TargetSpec) -> Result<Vec<Target>, ResolveError> {
        match spec {
            TargetSpec::Vulkan(filter) => pick(self.installed(Api::Vulkan)?, filter, spec),
            TargetSpec::Manifest(path, filter) => pick(self.of_manifest(path)?, filter, spec),
            TargetSpec::Wgpu(Some(backend), filter) => pick(self.wgpu(*backend)?, filter, spec),
            TargetSpec::Wgpu(None, _) => match (self.wgpu(WgpuBackend::Vulkan), self.wgpu(WgpuBackend::Gl)) {
                (Err(error), Err(_)) => Err(error),
                (vulkan, gl) => Ok([vulkan, gl].into_iter().flatten().flatten().collect()),
            },
            TargetSpec::Radv(chip) => self.radv(chip),
            TargetSpec::WithEnvironment(variables, plain) => {
                let environment = &self.environment.clone().into_iter().chain(variables.clone()).collect();
                let targets = Machine { environment, ..*self }.resolve(plain)?.into_iter();
                Ok(targets.map(|target| Target { name: spell_with(variables, &target.name), ..target }).collect())
            }
            TargetSpec::Reference => {
                let found = self.probe(&driver(Api::Reference, None));
                let targets = found.map_err(ResolveError::NoChild)?.into_iter();
                Ok(targets.map(|target| named(target, spec)).collect())
            }
        }
    }

    fn target(&self, driver: &Driver, index: usize, device: Device) -> Target {
        Target {
            name: String::new(),
            spelling: None,
            device,
            environment: self.environment.clone(),
            driver: driver.clone(),
            index,
            beneath: None,
        }
    }

    /// The driver's devices, not yet named, or what it said when it gave none.
    fn probe(&self, driver: &Driver) -> Result<Vec<Target>, String> {
        let devices = Child::list_devices(self.launcher, driver, self.environment)?;
        let targets = devices.into_iter().enumerate();
        Ok(targets.map(|(index, device)| self.target(driver, index, device)).collect())
    }

    /// The devices of every installed Vulkan driver, as `api` sees them.
    fn installed(&self, api: Api) -> Result<Vec<Target>, ResolveError> {
        let manifests = manifests::installed(self.environment);
        let probed = in_parallel(&manifests, |manifest| self.probe(&driver(api, Some(manifest.clone()))));
        let mut targets = Vec::new();
        let mut details = String::new();
        for (manifest, result) in manifests.iter().zip(probed) {
            match result {
                Ok(found) => targets.extend(found),
                Err(cause) => details += &format!("\n  {}: {cause}", manifest.display()),
            }
        }
        if targets.is_empty() {
            return Err(ResolveError::NoVulkanDriver { details });
        }
        // Whoever takes the first target wants the GPU, if there is one.
        targets.sort_by_key(|target| target.device.kind != DeviceKind::Gpu);
        name_by_device(&mut targets);
        Ok(targets)
    }

    fn of_manifest(&self, path: &Path) -> Result<Vec<Target>, ResolveError> {
        let manifest = fs::File::open(path)
            .and_then(|_| manifests::absolute(path))
            .map_err(|cause| ResolveError::UnreadableManifest { path: path.to_owned(), cause })?;
        let mut targets = self
            .probe(&driver(Api::Vulkan, Some(manifest)))
            .map_err(|cause| ResolveError::BrokenDriver { path: path.to_owned(), cause })?;
        let several = targets.len() > 1;
        for target in &mut targets {
            let filter = Filter { text: String::new(), nth: NonZeroUsize::new(target.index + 1).filter(|_| several) };
            target.name = TargetSpec::Manifest(path.to_owned(), filter).to_string();
        }
        Ok(targets)
    }

    fn wgpu(&self, backend: WgpuBackend) -> Result<Vec<Target>, ResolveError> {
        let api = Api::Wgpu(backend);
        match backend {
            WgpuBackend::Vulkan => self.installed(api),
            WgpuBackend::Gl => {
                let probed = self.probe(&driver(api, None));
                let mut targets =
                    probed.map_err(|cause| ResolveError::NoGlDriver { details: format!("\n  {cause}") })?;
                name_by_device(&mut targets);
                Ok(targets)
            }
            WgpuBackend::Metal | WgpuBackend::Dx12 => Err(ResolveError::NoSuchBackend(backend)),
        }
    }

    fn radv(&self, chip: &str) -> Result<Vec<Target>, ResolveError> {
        let names_radv =
            |manifest: &PathBuf| fs::read_to_string(manifest).is_ok_and(|text| text.contains("vulkan_radeon"));
        let mut error = ResolveError::NoRadv;
        // There may be one for each word size, of which only ours loads.
        let manifests = manifests::installed(self.environment);
        for manifest in manifests.into_iter().filter(names_radv) {
            let driver = Driver { radv_chip: Some(chip.to_owned()), ..driver(Api::Vulkan, Some(manifest)) };
            // A RADV that ignores the request would offer this machine's own GPU under the wrong name.
            let is_chip = |target: &Target| target.device.name.to_lowercase().contains(chip);
            let found = self.probe(&driver).and_then(|targets| {
                targets.into_iter().find(is_chip).ok_or_else(|| format!("this RADV ignores {RADV_CHIP}"))
            });
            match found {
                Ok(target) => return Ok(vec![named(target, &TargetSpec::Radv(chip.to_owned()))]),
                Err(cause) => error = ResolveError::NoSuchChip { chip: chip.to_owned(), cause },
            }
        }
        Err(error)
    }
}

fn driver(api: Api, manifest: Option<PathBuf>) -> Driver {
    Driver { api, manifest, radv_chip: None }
}

fn named(target: Target, spec: &TargetSpec) -> Target {
    Target { name: spec.to_string(), ..target }
}

/// Gives each target a spelling that picks it alone.
fn name_by_device(targets: &mut [Target]) {
    let names: Vec<String> = targets.iter().map(|t| t.device.name.clone()).collect();
    for (position, target) in targets.iter_mut().enumerate() {
        let mut filter = Filter { text: short_name(&target.device).to_owned(), nth: None };
        let namesakes = filter.select(names.iter().map(String::as_str));
        if namesakes.len() > 1 {
            filter.nth = NonZeroUsize::new(namesakes.partition_point(|&other| other <= position));
        }
        target.name = match target.driver.api {
            Api::Wgpu(backend) => {
                target.beneath = Some(TargetSpec::Vulkan(filter.clone()));
                let only_one = backend == WgpuBackend::Gl && names.len() == 1;
                let filter = if only_one { Filter::default() } else { filter };
                TargetSpec::Wgpu(Some(backend), filter).to_string()
            }
            _ => TargetSpec::Vulkan(filter).to_string(),
        };
    }
}

/// Leaves out what follows a software device's name or stands in brackets after any: versions,
/// which would give the same device a new name with each release.
pub(super) fn short_name(device: &Device) -> &str {
    let end = match device.kind {
        DeviceKind::Software => " ",
        DeviceKind::Gpu | DeviceKind::CompileOnly => " (",
    };
    device.name.split(end).next().unwrap_or_default()
}

fn pick(targets: Vec<Target>, filter: &Filter, spec: &TargetSpec) -> Result<Vec<Target>, ResolveError> {
    let picked = filter.select(targets.iter().map(|target| target.device.name.as_str()));
    if picked.is_empty() {
        let names: Vec<String> = targets.iter().map(|t| format!("`{}`", t.name)).collect();
        return Err(ResolveError::NoMatch { spec: spec.clone(), available: names.join(", ") });
    }
    Ok(picked.into_iter().map(|at| targets[at].clone()).collect())
}

fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|result| result.expect("probing does not panic")).collect()
    })
}
