//! What each API does for a child, and how it reports its progress.

use std::rc::Rc;
use std::time::Duration;

use isomer_job::{Job, JobView, Outcome, Phase, PipelineId};
use serde::{Deserialize, Serialize};

use crate::target::{Api, Device};
use crate::{Culprit, DriverCode, cpu, reference, vulkan, wgpu};

/// An open device, which may keep a job's resources from one run to the next.
pub(crate) trait Backend {
    /// Drops what was kept: the next run is of another job.
    fn forget_job(&mut self);

    fn run(&mut self, view: JobView, tracker: &mut Tracker) -> Result<Outcome, Failure>;

    /// Compiles the view's replacements, and gives what the driver made of them if it tells.
    fn list_code(&mut self, _view: JobView, _tracker: &mut Tracker) -> Result<DriverCode, Failure> {
        Ok(DriverCode::default())
    }
}

/// The devices of the driver that this process's environment chooses.
pub(crate) fn devices(api: Api) -> Result<Vec<Device>, String> {
    match api {
        Api::Vulkan => vulkan::devices(),
        Api::Wgpu(backend) => Ok(wgpu::devices(backend)),
        Api::Reference => Ok(vec![reference::device()]),
    }
}

pub(crate) fn open(api: Api, index: usize) -> Result<Box<dyn Backend>, String> {
    match api {
        Api::Vulkan => Ok(Box::new(vulkan::Vulkan::open(index)?)),
        Api::Wgpu(backend) => Ok(Box::new(wgpu::Wgpu::open(backend, index)?)),
        Api::Reference => Ok(Box::new(reference::Reference)),
    }
}

/// The pipelines that were built from a job's own shaders, kept to run beside variants of others.
pub(crate) struct OwnPipelines<P>(Vec<Option<Rc<P>>>);

impl<P> OwnPipelines<P> {
    pub fn new(job: &Job) -> Self {
        Self(vec![None; job.pipelines.len()])
    }

    /// Every pipeline of the view, compiled unless it is kept.
    pub fn complete(
        &mut self,
        view: JobView,
        mut compile: impl FnMut(PipelineId) -> Result<P, Failure>,
    ) -> Result<Vec<Rc<P>>, Failure> {
        let mut all = Vec::new();
        for (index, (pipeline, own)) in view.job.pipelines.iter().zip(&mut self.0).enumerate() {
            let is_variant = view.replacements.iter().any(|r| pipeline.uses(r.shader));
            all.push(match own {
                _ if is_variant => Rc::new(compile(PipelineId(index))?),
                // An original is run again to see whether it is steady, compiler and all.
                Some(kept) if !view.replacements.is_empty() => kept.clone(),
                _ => own.insert(Rc::new(compile(PipelineId(index))?)).clone(),
            });
        }
        Ok(all)
    }
}

/// The outcomes that end a run early, so that `?` can carry them.
#[derive(Debug)]
pub(crate) enum Failure {
    /// Names what is missing.
    Unsupported(String),
    CompileError(String),
    DeviceLost(String),
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Unsupported(missing) => Self::Unsupported { missing },
            Failure::CompileError(message) => Self::CompileError { message },
            Failure::DeviceLost(log) => Self::DeviceLost { log },
        }
    }
}

/// Makes the job unsupported, for want of `missing`, unless `present`.
pub(crate) fn require(present: bool, missing: impl FnOnce() -> String) -> Result<(), Failure> {
    if present {
        return Ok(());
    }
    Err(Failure::Unsupported(missing()))
}

/// What a child is about to do. Its parent puts a death or a hang down to the last of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Step {
    /// Waiting for the tool with this process id.
    Tool(i32),
    /// Validating the tool's output.
    Validate,
    Naga,
    Driver(Phase),
}

impl Step {
    pub fn culprit(self) -> Culprit {
        match self {
            Self::Tool(_) | Self::Validate => Culprit::Tool,
            Self::Naga => Culprit::Naga,
            Self::Driver(_) => Culprit::Driver,
        }
    }

    pub fn phase(self) -> Phase {
        match self {
            Self::Tool(_) | Self::Validate => Phase::Setup,
            Self::Naga => Phase::Compile,
            Self::Driver(phase) => phase,
        }
    }
}

/// Announces steps, and adds up the CPU time that this thread spends in the driver.
pub(crate) struct Tracker<'a> {
    announce: &'a mut dyn FnMut(Step),
    pub in_driver: Duration,
}

impl<'a> Tracker<'a> {
    pub fn new(announce: &'a mut dyn FnMut(Step)) -> Self {
        Self { announce, in_driver: Duration::ZERO }
    }

    pub fn enter(&mut self, step: Step) {
        (self.announce)(step);
    }

    /// Enters a phase that `work` spends in the driver.
    pub fn phase<T>(&mut self, phase: Phase, work: impl FnOnce() -> T) -> T {
        self.enter(Step::Driver(phase));
        self.driver_time(work)
    }

    pub fn driver_time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = cpu::thread_time();
        let result = work();
        self.in_driver += cpu::thread_time().saturating_sub(start);
        result
    }
}
