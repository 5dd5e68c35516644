//! The interpreter as a target.

use isomer_interp::{Failure as Stop, Options};
use isomer_job::{JobView, Outcome, Phase};

use crate::Device;
use crate::backend::{Backend, Failure, Tracker};

pub(crate) struct Reference;

pub(crate) fn device() -> Device {
    Device {
        name: "reference interpreter".into(),
        driver_name: "isomer".into(),
        driver_version: env!("CARGO_PKG_VERSION").into(),
        properties: [("subgroupSize".into(), Options::default().subgroup_size.to_string())].into(),
        ..Device::default()
    }
}

impl Backend for Reference {
    fn forget_job(&mut self) {}

    fn run(&mut self, view: JobView, tracker: &mut Tracker) -> Result<Outcome, Failure> {
        if view.job.compile_only.is_some() {
            return Ok(Outcome::Compiled);
        }
        // As on any target, the time limit decides what is a hang.
        let options = Options { step_limit: u64::MAX, wave_step_limit: u64::MAX, ..Options::default() };
        match tracker.phase(Phase::Run, || isomer_interp::run(view, &options)) {
            Ok(done) => Ok(Outcome::Outputs(done.outputs)),
            Err(Stop::Invalid(why)) => Err(Failure::CompileError(why)),
            Err(Stop::Unsupported(what)) => Err(Failure::Unsupported(what)),
            Err(Stop::Undefined(fault)) => Err(Failure::Unsupported(format!("defined behaviour: {fault}"))),
            Err(Stop::TooLong { .. }) => Err(Failure::Unsupported("fewer steps".into())),
        }
    }
}
