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

pub(crate) struct Wgpu {
    loaded: Option<Loaded>,
    device: Device,
}

/// What is kept from one variant of a job to the next.
struct Loaded {
    pipelines: OwnPipelines<Compiled>,
    resources: Resources,
}

impl Wgpu {
    pub fn open(backend: WgpuBackend, index: usize) -> Result<Self, String> {
        let adapter = adapter::all(backend).into_iter().nth(index).ok_or("the device is no longer there")?;
        Ok(Self { loaded: None, device: Device::new(&adapter)? })
    }
}

impl Backend for Wgpu {
    fn forget_job(&mut self) {
        self.loaded = None;
    }

    fn run(&mut self, view: JobView, tracker: &mut Tracker) -> Result<Outcome, Failure> {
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
