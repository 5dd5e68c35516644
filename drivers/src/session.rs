//! A device and a tool at work in this process, be it a child or a debugger's subject.

use std::sync::Arc;
use std::time::{Duration, Instant};

use isomer_job::{Job, Outcome, Phase, Replacement};

use crate::backend::{self, Backend, Step, Tracker};
use crate::through::{Tool, ToolStop};
use crate::{Cpu, DriverCode, PoolError, Request, Run, Target, Task, Through, ToolUse, vulkan};

pub(crate) struct Session {
    backend: Box<dyn Backend>,
    tool: Option<Tool>,
    job: Arc<Job>,
}

impl Session {
    pub fn new(backend: Box<dyn Backend>, tool: Option<Tool>) -> Self {
        Self { backend, tool, job: Arc::default() }
    }

    pub fn load(&mut self, job: Arc<Job>, tracker: &mut Tracker) {
        tracker.driver_time(|| self.backend.forget_job());
        if let Some(tool) = &mut self.tool {
            tool.forget_job();
        }
        self.job = job;
    }

    /// Runs the loaded job, or says why it could not try. The tool's output is given to `passed_on`
    /// before the driver sees it, since the driver may not survive that.
    pub fn run(
        &mut self,
        replacements: &[Replacement],
        tool_use: ToolUse,
        task: Task,
        tracker: &mut Tracker,
        passed_on: impl FnOnce(&[Replacement]),
    ) -> Result<(Outcome, DriverCode), String> {
        let mut view = self.job.view_with(replacements);
        let tool_output;
        if let (Some(tool), ToolUse::Apply(passes)) = (&mut self.tool, tool_use) {
            tool_output = match tool.apply(view, passes, tracker) {
                Ok(output) => output,
                Err(ToolStop::Outcome(outcome)) => return Ok((outcome, DriverCode::default())),
                Err(ToolStop::Broken(cause)) => return Err(cause),
            };
            passed_on(&tool_output);
            view = self.job.view_with(&tool_output);
            tracker.enter(Step::Driver(Phase::Setup));
        }
        let done = match task {
            Task::Run => self.backend.run(view, tracker).map(|outcome| (outcome, DriverCode::default())),
            Task::ListCode => self.backend.list_code(view, tracker).map(|code| (Outcome::Compiled, code)),
        };
        Ok(done.unwrap_or_else(|failure| (failure.into(), DriverCode::default())))
    }
}

/// Runs a job with no child, for a debugger: there is no time limit, the driver writes straight to
/// the terminal, and its crash is this process's.
///
/// The driver is chosen through the environment, so call this once, before starting any thread.
pub fn run_in_process(target: &Target, through: Option<&Through>, request: &Request) -> Result<Run, PoolError> {
    let cannot_start = |cause| PoolError::Start { target: target.name.clone(), cause };
    let before = Cpu::of_this_process(Duration::ZERO);
    vulkan::set_environment(&target.variables()).map_err(cannot_start)?;
    let folder = tempfile::tempdir().map_err(|error| cannot_start(error.to_string()))?;
    let tool = through.map(|through| Tool::new(through.clone(), folder.path().to_owned()));

    let mut steps = vec![(Step::Driver(Phase::Setup), Instant::now())];
    let mut announce = |step| steps.push((step, Instant::now()));
    let mut tracker = Tracker::new(&mut announce);
    let backend = tracker.driver_time(|| backend::open(target.driver.api, target.index));
    let mut session = Session::new(backend.map_err(cannot_start)?, tool);
    session.load(request.job.clone(), &mut tracker);
    let start = Instant::now();
    let mut tool_output = Vec::new();
    let result = session
        .run(request.replacements, request.tool, request.task, &mut tracker, |output| tool_output = output.to_vec());
    let (outcome, code) = result.map_err(|cause| PoolError::Broken { target: target.name.clone(), cause })?;
    let (end, in_driver) = (Instant::now(), tracker.in_driver);

    let ends = steps.iter().skip(1).map(|&(_, at)| at).chain([end]);
    let compiling = (steps.iter().zip(ends)).filter(|((step, _), _)| step.phase() == Phase::Compile);
    Ok(Run {
        outcome,
        culprit: steps[steps.len() - 1].0.culprit(),
        log: String::new(),
        tool_output,
        code,
        wall: end - start,
        compile_wall: compiling.map(|(&(_, start), end)| end - start).sum(),
        cpu: Cpu::of_this_process(in_driver).since(before),
    })
}
