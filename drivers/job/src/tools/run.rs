//! Runs one tool on one input, in a folder of its own and within a time limit.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{io, thread};

use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::time::ClockId;
use nix::unistd::Pid;
use tempfile::TempDir;
use thiserror::Error;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The name under which a tool sees its input, and so the one in its messages.
pub const INPUT: &str = "isomer-input";
const OUTPUT: &str = "isomer-output";

thread_local! {
    static TOOL_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// The CPU time of all the tools that this thread has run.
pub fn tool_time() -> Duration {
    TOOL_TIME.get()
}

#[derive(Clone, Copy)]
pub struct Tool {
    pub program: &'static str,
    /// Its package in Debian and Ubuntu.
    package: &'static str,
    output_flag: &'static str,
}

pub const GLSLANG: Tool = Tool::new("glslangValidator", "glslang-tools");
pub const SPIRV_AS: Tool = Tool::new("spirv-as", "spirv-tools");
pub const SPIRV_CROSS: Tool = Tool { output_flag: "--output", ..Tool::new("spirv-cross", "spirv-cross") };
pub const SPIRV_DIS: Tool = Tool::new("spirv-dis", "spirv-tools");
pub const SPIRV_VAL: Tool = Tool::new("spirv-val", "spirv-tools");

/// A tool gave no verdict on its input.
#[derive(Debug, Error)]
pub enum ToolError {
    #[error("`{program}` is not installed: it is in the package {package}")]
    Missing { program: &'static str, package: &'static str },
    #[error("`{program}` failed: {message}")]
    Failed { program: &'static str, message: String },
}

/// What a tool made, or what it said when it refused.
pub type Verdict<T> = Result<T, String>;

impl Tool {
    const fn new(program: &'static str, package: &'static str) -> Self {
        Self { program, package, output_flag: "-o" }
    }

    pub fn check(self, arguments: &[&str], input: &[u8]) -> Result<Verdict<()>, ToolError> {
        Ok(self.run(Command::new(self.program).args(arguments), input)?.map(drop))
    }

    pub fn convert(self, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Verdict<Vec<u8>>, ToolError> {
        match self.run(Command::new(self.program).args(arguments).args([self.output_flag, OUTPUT]), input)? {
            Ok(folder) => fs::read(folder.path().join(OUTPUT)).map(Ok).map_err(|error| self.failed(error)),
            Err(message) => Ok(Err(message)),
        }
    }

    fn failed(self, cause: impl ToString) -> ToolError {
        ToolError::Failed { program: self.program, message: cause.to_string() }
    }

    fn run(self, command: &mut Command, input: &[u8]) -> Result<Verdict<TempDir>, ToolError> {
        const LOG: &str = "log";
        let mut prepare = || -> io::Result<TempDir> {
            let folder = tempfile::tempdir()?;
            fs::write(folder.path().join(INPUT), input)?;
            let log = File::create(folder.path().join(LOG))?;
            command.arg(INPUT).current_dir(&folder).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
            Ok(folder)
        };
        let folder = prepare().map_err(|error| self.failed(format!("no temporary folder: {error}")))?;
        let child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => ToolError::Missing { program: self.program, package: self.package },
            _ => self.failed(error),
        })?;
        let status = wait(child).map_err(|error| self.failed(error))?;
        if status.success() {
            return Ok(Ok(folder));
        }
        let log = fs::read(folder.path().join(LOG)).map_err(|error| self.failed(error))?;
        let log = String::from_utf8_lossy(&log).trim().to_owned();
        match status.code() {
            Some(_) => Ok(Err(log)),
            None => Err(self.failed(format!("{status} {log}").trim_end())),
        }
    }
}

fn wait(mut child: Child) -> io::Result<ExitStatus> {
    let (start, pid) = (Instant::now(), Pid::from_raw(child.id().cast_signed()));
    while start.elapsed() < TIME_LIMIT {
        // A process keeps its CPU clock until it is reaped.
        if waitid(Id::Pid(pid), WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT)?
            != WaitStatus::StillAlive
        {
            let spent = ClockId::pid_cpu_clock_id(pid).and_then(ClockId::now).map_or(Duration::ZERO, Duration::from);
            TOOL_TIME.set(TOOL_TIME.get() + spent);
            return child.wait();
        }
        thread::sleep(POLL_INTERVAL);
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::other(format!("it was still running after {} seconds", TIME_LIMIT.as_secs())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_tool_names_its_package() {
        let tool = Tool::new("isomer-has-no-such-tool", "some-package");
        let message = tool.check(&[], b"").unwrap_err().to_string();
        assert_eq!(message, "`isomer-has-no-such-tool` is not installed: it is in the package some-package");
    }
}
