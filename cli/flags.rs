//! The flags that mean the same for `run`, `exec` and `reproduce`.

use std::time::Duration;

use clap::Args;
use isomer_drivers::{Launcher, Through};
use isomer_harness::RigSettings;

use crate::exit::{Diagnostic, Exit};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_DURATION: Duration = Duration::from_secs(366 * 24 * 3600);

#[derive(Args, Default)]
pub struct RigFlags {
    /// Pass every shader through a SPIR-V tool on its way to the target: 'CMD {in} {out}', or
    /// `spirv-opt` for random optimiser passes. No shell runs
    #[arg(long, value_name = "COMMAND")]
    pub through: Option<Through>,
    /// The limit for one run on a target [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
}

impl RigFlags {
    pub fn settings(self) -> Result<RigSettings, Diagnostic> {
        Ok(RigSettings {
            launcher: launcher()?,
            through: self.through,
            timeout: self.timeout.unwrap_or(DEFAULT_TIMEOUT),
        })
    }
}

pub fn launcher() -> Result<Launcher, Diagnostic> {
    Launcher::current_exe().map_err(|error| Diagnostic::new(Exit::Unable, format!("cannot find this program: {error}")))
}

pub fn duration(text: &str) -> Result<Duration, String> {
    bounded(humantime::parse_duration(text).map_err(|error| error.to_string())?)
}

pub fn bounded(duration: Duration) -> Result<Duration, String> {
    match duration.is_zero() || duration > LONGEST_DURATION {
        true => Err("it must be above zero, and no more than a year".into()),
        false => Ok(duration),
    }
}
