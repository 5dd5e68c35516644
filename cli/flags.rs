//! The flags that mean the same for `exec` and `reproduce` as for `run`.

use std::time::Duration;

use clap::Args;
use isomer_campaigns::config::values::Value;
use isomer_drivers::{Launcher, Through};
use isomer_harness::{DEFAULT_TIMEOUT, RigSettings};

use crate::exit::{Diagnostic, Exit};

#[derive(Args, Default)]
pub struct RigFlags {
    /// Pass every shader through a SPIR-V tool on its way to the target: 'CMD {in} {out}', or
    /// `spirv-opt` for random optimiser passes. No shell runs
    #[arg(long, value_name = "COMMAND")]
    pub through: Option<Through>,
    /// The limit for one run on a target [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = Duration::parse)]
    pub timeout: Option<Duration>,
}

impl RigFlags {
    pub fn settings(self) -> Result<RigSettings, Diagnostic> {
        Ok(RigSettings::new(launcher()?, self.through, self.timeout.unwrap_or(DEFAULT_TIMEOUT)))
    }
}

pub fn launcher() -> Result<Launcher, Diagnostic> {
    Launcher::current_exe().map_err(|error| Diagnostic::new(Exit::Unable, format!("cannot find this program: {error}")))
}
