//! Runs jobs through naga and wgpu.
//!
//! wgpu checks every call against its own rules and the device's limits, so nothing is vetted here:
//! whatever it refuses makes the job unsupported.

mod adapter;
mod commands;
mod convert;
mod device;
mod pipeline;
mod resources;
mod shader;

use isomer_job::{JobView, Outcome, Phase};

pub(crate) use adapter::devices;

use crate::WgpuBackend;
use crate::backend::{Backend, Failure, OwnPipelines, Tracker};
use device::Device;
use pipeline::Compiled;
use resources::Resources;

/// How wgpu says that a call gave a result such as `VK_ERROR_UNKNOWN`, with which drivers refuse a pipeline. It then
/// gives the device up, though nothing has happened to that.
const UNEXPECTED_RESULT: &str = "Unexpected error variant";

pub(crate) struct Wgpu {
    loaded: Option<Loaded>,
    device: Device,
    adapter: wgpu::Adapter,
}

/// What is kept from one variant of a job to the next.
struct Loaded {
    pipelines: OwnPipelines<Compiled>,
    resources: Resources,
}

impl Wgpu {
    pub fn open(backend: WgpuBackend, index: usize) -> Result<Self, String> {
        let adapter = adapter::all(backend).into_iter().nth(index).ok_or("the device is no longer there")?;
        Ok(Self { loaded: None, device: Device::new(&adapter)?, adapter })
    }

    fn compile_and_run(&mut self, view: JobView, tracker: &mut Tracker) -> Result<Outcome, Failure> {
        let (device, job) = (&self.device, view.job);
        device.forget_error();
        let Loaded { pipelines, resources } = match &mut self.loaded {
            Some(loaded) => loaded,
            empty => {
                device::vet(&job.requirements)?;
                let resources = tracker.driver_time(|| Resources::new(device, job))?;
                empty.insert(Loaded { pipelines: OwnPipelines::new(job), resources })
            }
        };
        let pipelines = pipelines.complete(view, |id| Compiled::new(device, resources, view, &job[id], tracker))?;
        let outcome = match job.compile_only {
            Some(_) => Outcome::Compiled,
            None => Outcome::Outputs(tracker.phase(Phase::Run, || commands::run(device, job, resources, &pipelines))?),
        };
        tracker.driver_time(|| drop(pipelines));
        Ok(outcome)
    }
}

impl Backend for Wgpu {
    fn forget_job(&mut self) {
        self.loaded = None;
    }

    fn run(&mut self, view: JobView, tracker: &mut Tracker) -> Result<Outcome, Failure> {
        match self.compile_and_run(view, tracker) {
            Err(Failure::DeviceLost(why)) if why.starts_with(UNEXPECTED_RESULT) => {
                self.loaded = None;
                self.device = Device::new(&self.adapter).map_err(Failure::DeviceLost)?;
                Err(Failure::CompileError("the driver refuses the shader that naga wrote".into()))
            }
            result => result,
        }
    }
}
