//! The way in which a run failed, without what differs between two runs with one cause.

use std::fmt;

use isomer_drivers::{Culprit, Run};
use isomer_job::{Crash, Death, Outcome, Phase, ToolFailure, ToolFault};
use serde::{Deserialize, Serialize};

use crate::message::{self, CANNOT_SELECT};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Mismatch,
    Crash,
    Hang,
    CompileError,
    SlowCompile,
    DeviceLost,
    CrossDevice,
    Flaky,
}

impl FindingKind {
    /// One bug may give a wrong result in an original and in a variant.
    pub(crate) fn class(self) -> Self {
        if self == Self::CrossDevice { Self::Mismatch } else { self }
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Two runs fail in the same way when their failures are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FindingKind,
    /// Who was at work. Who is at fault is decided later.
    pub culprit: Culprit,
    what: String,
    /// The normalised message or stack frames, where they tell one bug from another.
    clue: Option<String>,
}

/// What two unequal failures may share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kinship {
    /// The compiler's own complaint, after which it may crash or give up.
    Message(String),
    /// All but the clue. A validator's complaint depends on the module around the damage, and a corrupted heap
    /// crashes anywhere.
    Symptom(String),
}

/// What a shell exits with, at least, when a signal ended its command.
const SHELL_SIGNAL_EXIT: i32 = 128;
const SIGKILL: i32 = 9;

pub(crate) const OUT_OF_MEMORY: &str = "crash (out of memory)";

impl Failure {
    pub(crate) fn mismatch() -> Self {
        Self::new(FindingKind::Mismatch, Culprit::Driver, "wrong result", None)
    }

    pub(crate) fn cross_device() -> Self {
        Self::new(FindingKind::CrossDevice, Culprit::Driver, "wrong result", None)
    }

    /// The variant is at fault. Shrinking a target's failure must not drift into this one.
    pub(crate) fn unsound() -> Self {
        Self::new(FindingKind::Mismatch, Culprit::Driver, "unsound variant", None)
    }

    pub(crate) fn slow_compile(run: &Run) -> Self {
        let culprit = match run.cpu.tool > run.cpu.driver {
            true => Culprit::Tool,
            false => Culprit::Driver,
        };
        Self::new(FindingKind::SlowCompile, culprit, "slow compile", None)
    }

    /// How `run` failed, if it did, leaving its outputs aside.
    pub(crate) fn of(run: &Run) -> Option<Self> {
        let log = printed(run);
        let (kind, what, clue) = match &run.outcome {
            Outcome::Outputs(_) | Outcome::Compiled | Outcome::Unsupported { .. } => return None,
            Outcome::CompileError { message } => {
                let clue = message::complaint(&format!("{log}\n{message}"));
                (FindingKind::CompileError, "compile error".into(), clue)
            }
            // Where the last byte was asked for says nothing of the loop that used up the rest.
            Outcome::Crash(Crash { death: Death::OutOfMemory, .. }) => (FindingKind::Crash, OUT_OF_MEMORY.into(), None),
            Outcome::Crash(Crash { death, .. }) => match message::complaint(log) {
                Some(complaint) if complaint.starts_with(CANNOT_SELECT) => {
                    (FindingKind::Crash, format!("crash ({CANNOT_SELECT})"), None)
                }
                Some(complaint) => (FindingKind::Crash, "crash".into(), Some(complaint)),
                None => (FindingKind::Crash, format!("crash ({death})"), message::top_frames(log)),
            },
            Outcome::Hang { .. } => (FindingKind::Hang, run.outcome.to_string(), None),
            Outcome::DeviceLost { .. } => (FindingKind::DeviceLost, "device lost".into(), None),
            Outcome::ToolFailure(ToolFailure { fault, .. }) => {
                let clue = || message::complaint(log).or_else(|| message::last_line(log));
                let (kind, clue) = match fault {
                    ToolFault::Hang => (FindingKind::Hang, None),
                    ToolFault::InvalidOutput => (FindingKind::CompileError, clue()),
                    ToolFault::Died(Death::Exit(..SHELL_SIGNAL_EXIT)) if !message::is_fatal(log) => {
                        (FindingKind::CompileError, clue())
                    }
                    ToolFault::Died(_) => (FindingKind::Crash, clue()),
                };
                (kind, run.outcome.to_string(), clue)
            }
        };
        Some(Self::new(kind, run.culprit, &what, clue))
    }

    fn new(kind: FindingKind, culprit: Culprit, what: &str, clue: Option<String>) -> Self {
        let what = what.into();
        Self { kind, culprit, what, clue }
    }

    /// Whether it can be signed without shrinking.
    pub(crate) fn identifies_itself(&self) -> bool {
        self.clue.is_some()
    }

    /// What other failures of the same bug would have in common with this one, which `run` showed.
    pub(crate) fn kinship(&self, run: &Run) -> Option<Kinship> {
        let is_loose = match &run.outcome {
            Outcome::ToolFailure(failure) => failure.fault == ToolFault::InvalidOutput,
            Outcome::Crash(crash) => message::complaint(&crash.log).is_none(),
            _ => false,
        };
        match is_loose {
            true => Some(Kinship::Symptom(self.what.clone())),
            false => self.clue.clone().map(Kinship::Message),
        }
    }

    /// Whether it takes long to show, and under a short limit looks like a hang.
    pub(crate) fn is_about_time(&self) -> bool {
        matches!(self.kind, FindingKind::Hang | FindingKind::SlowCompile) || self.what == OUT_OF_MEMORY
    }

    /// Whether each run that shows it takes long, or resets a GPU.
    pub(crate) fn is_costly(&self) -> bool {
        self.is_about_time() || self.kind == FindingKind::DeviceLost
    }

    /// Whether a run with a shorter limit than confirmed this failure has shown it again.
    pub(crate) fn recurs_as(&self, seen: &Self) -> bool {
        let is_cut_short = self.kind != FindingKind::Hang && self.is_about_time() && seen.kind == FindingKind::Hang;
        self == seen || is_cut_short && seen.culprit == self.culprit
    }

    /// One line about `run`, which failed in this way.
    pub(crate) fn summary(&self, run: &Run) -> String {
        let what = match self.kind {
            FindingKind::Mismatch | FindingKind::CrossDevice => self.what.clone(),
            FindingKind::Hang => format!("{}: no end after {:.1?}", self.what, run.wall),
            FindingKind::SlowCompile => format!("{}: {:.1?} or more", self.what, run.wall),
            _ => run.outcome.to_string(),
        };
        match &self.clue {
            Some(clue) if !what.contains(clue) => format!("{what}: {clue}"),
            _ => what,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)?;
        self.clue.iter().try_for_each(|clue| write!(f, ": {clue}"))
    }
}

/// All that the failing process printed.
pub fn printed(run: &Run) -> &str {
    match &run.outcome {
        Outcome::Crash(Crash { log, .. })
        | Outcome::Hang { log, .. }
        | Outcome::DeviceLost { log }
        | Outcome::ToolFailure(ToolFailure { log, .. }) => log,
        _ => &run.log,
    }
}

/// Whether load, a lack of memory, another program or an earlier run could fail a run in this way.
/// Such a failure that does not repeat is nobody's bug.
pub(crate) fn may_be_the_machine(run: &Run) -> bool {
    let from_outside = |death| matches!(death, Death::OutOfMemory | Death::Signal(SIGKILL));
    match &run.outcome {
        Outcome::Hang { .. } | Outcome::DeviceLost { .. } => true,
        Outcome::Crash(crash) => crash.phase == Phase::Setup || from_outside(crash.death),
        Outcome::ToolFailure(failure) => match failure.fault {
            ToolFault::Hang => true,
            ToolFault::Died(death) => from_outside(death),
            ToolFault::InvalidOutput => false,
        },
        _ => false,
    }
}

/// Whether a valid module fails in this way only through a compiler's bug. A job may itself loop for
/// ever or write out of bounds, and a tool's command may be mistyped.
pub(crate) fn is_beyond_doubt(run: &Run) -> bool {
    match &run.outcome {
        Outcome::CompileError { .. } => true,
        Outcome::Crash(crash) => crash.phase == Phase::Compile || message::is_fatal(&crash.log),
        Outcome::Hang { phase, .. } => *phase == Phase::Compile,
        Outcome::ToolFailure(failure) => {
            failure.fault == ToolFault::InvalidOutput
                || Failure::of(run).is_some_and(|f| f.kind != FindingKind::CompileError)
        }
        _ => false,
    }
}

/// The limit on a shader's resources that the driver says it has reached, in refusing the shader.
pub(crate) fn stated_limit(run: &Run) -> Option<String> {
    match &run.outcome {
        Outcome::CompileError { message } => message::limit(&format!("{}\n{message}", run.log)),
        Outcome::Crash(crash) => message::limit(&crash.log),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_abort(log: &str) -> Failure {
        let outcome = Outcome::Crash(Crash { phase: Phase::Run, death: Death::Signal(6), log: log.into() });
        let (log, tool_output, code, wall, compile_wall, cpu) = Default::default();
        Failure::of(&Run { outcome, culprit: Culprit::Driver, log, tool_output, code, wall, compile_wall, cpu })
            .unwrap()
    }

    #[test]
    fn the_node_that_llvm_cannot_select_does_not_sign_a_crash() {
        let nodes = ["i32 = any_extend", "v2i64 = scalar_to_vector"];
        let [one, other] = nodes.map(|node| of_abort(&format!("LLVM ERROR: Cannot select: 0x7f00: {node} 0x7f08")));
        assert!(one == other && !one.identifies_itself());
        assert!(of_abort("LLVM ERROR: out of registers").identifies_itself());
    }
}
