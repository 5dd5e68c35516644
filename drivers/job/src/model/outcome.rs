//! What a target did with a job.

use std::fmt;
use std::ops::Index;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::OutputId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// The job ran to its end.
    Outputs(Outputs),
    /// Every pipeline was built, and nothing was run: the target or the job is compile-only.
    Compiled,
    /// The driver refused a shader or a pipeline.
    CompileError {
        message: String,
    },
    Crash(Crash),
    /// The time limit passed. `log` is the driver's standard error.
    Hang {
        phase: Phase,
        log: String,
    },
    DeviceLost {
        log: String,
    },
    /// The target lacks this feature, extension, format or limit, so the job was not run.
    Unsupported {
        missing: String,
    },
    /// A `--through` tool failed, so the driver never saw the shader.
    ToolFailure(ToolFailure),
}

/// What a target was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Phase {
    /// Creating the device or the job's resources.
    Setup,
    Compile,
    Run,
    ReadBack,
}

/// A process died.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crash {
    pub phase: Phase,
    pub death: Death,
    /// Its standard error, with any stack trace.
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Death {
    Signal(i32),
    Exit(i32),
    /// It was killed for passing the memory limit.
    OutOfMemory,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolFailure {
    /// The tool's program name.
    pub tool: String,
    pub fault: ToolFault,
    /// What the tool printed, or why its output is invalid.
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ToolFault {
    /// It died of a signal, or exited with a code other than zero.
    Died(Death),
    Hang,
    /// It succeeded, but wrote no valid module.
    InvalidOutput,
}

/// The bytes of each of a job's outputs, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Outputs(Vec<ByteBuf>);

impl Outputs {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (OutputId, &[u8])> {
        self.0.iter().enumerate().map(|(index, bytes)| (OutputId(index), bytes.as_slice()))
    }
}

impl FromIterator<Vec<u8>> for Outputs {
    fn from_iter<I: IntoIterator<Item = Vec<u8>>>(outputs: I) -> Self {
        Self(outputs.into_iter().map(ByteBuf::from).collect())
    }
}

impl Index<OutputId> for Outputs {
    type Output = [u8];

    fn index(&self, id: OutputId) -> &[u8] {
        &self.0[id.0]
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Setup => "setting up",
            Self::Compile => "compiling",
            Self::Run => "running",
            Self::ReadBack => "reading back",
        })
    }
}

impl fmt::Display for Death {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signal(signal) => write!(f, "signal {signal}"),
            Self::Exit(code) => write!(f, "exit code {code}"),
            Self::OutOfMemory => f.write_str("out of memory"),
        }
    }
}

/// One line, without any log.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outputs(_) => f.write_str("ran"),
            Self::Compiled => f.write_str("compiled"),
            Self::CompileError { message } => {
                write!(f, "compile error: {}", message.lines().next().unwrap_or_default())
            }
            Self::Crash(Crash { phase, death, .. }) => write!(f, "crash while {phase} ({death})"),
            Self::Hang { phase, .. } => write!(f, "hang while {phase}"),
            Self::DeviceLost { .. } => f.write_str("device lost"),
            Self::Unsupported { missing } => write!(f, "unsupported: needs {missing}"),
            Self::ToolFailure(ToolFailure { tool, fault, .. }) => match fault {
                ToolFault::Died(death) => write!(f, "{tool} failed ({death})"),
                ToolFault::Hang => write!(f, "{tool} hung"),
                ToolFault::InvalidOutput => write!(f, "{tool} wrote an invalid module"),
            },
        }
    }
}
