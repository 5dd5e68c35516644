//! `isomer reproduce`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use isomer_drivers::TargetSpec;
use isomer_harness::{Description, Reproduction, Rig, Subject, Unfit, reproduce};
use isomer_reports::reproduce_flags;
use isomer_store::read_finding;

use crate::exit::{Diagnostic, Exit};
use crate::flags::{RigFlags, bounded};
use crate::terminal::{self, BAD, GOOD, say};

/// Replay a finding's shrunk log, run both shaders, and say whether the bug is still there
#[derive(Args)]
pub struct Reproduce {
    /// The finding's folder or its zip
    finding: PathBuf,
    /// The target to try. Repeatable [default: the finding's own]
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<TargetSpec>,
    #[command(flatten)]
    rig: RigFlags,
}

impl Reproduce {
    pub fn execute(mut self) -> Result<Exit, Diagnostic> {
        let path = self.finding.display().to_string();
        let unusable = |exit, cause: String| Diagnostic::new(exit, format!("cannot use the finding {path}: {cause}"));
        let finding = read_finding(&self.finding).map_err(|error| unusable(Exit::BadInput, error.to_string()))?;
        let mut subject = Subject::new((*finding.evidence.job).clone()).map_err(|unfit| {
            unusable(
                if matches!(unfit, Unfit::Validator(_)) { Exit::Unable } else { Exit::BadInput },
                unfit.to_string(),
            )
        })?;
        let description = &finding.description;
        subject.tolerance = description.tolerance;

        let own_timeout =
            Duration::try_from_secs_f64(description.timeout_seconds).ok().and_then(|own| bounded(own).ok());
        self.rig.timeout = self.rig.timeout.or(own_timeout);
        let rigs = self.rigs(description)?;

        let mut exits = Vec::new();
        for rig in &rigs {
            let subject_line = format!("{} on {}", description.id, rig.target().name);
            exits.push(match reproduce(rig, &subject, &finding)? {
                Reproduction::Present(kind, symptom) => {
                    say(BAD, format_args!("{subject_line}: the bug is there: {symptom}"));
                    if kind != description.kind {
                        terminal::warning(format_args!("it shows as {kind}, and was found as {}", description.kind));
                    }
                    Exit::Finding
                }
                Reproduction::Gone => {
                    say(GOOD, format_args!("{subject_line}: the bug is gone"));
                    Exit::Success
                }
                Reproduction::Untestable(reason) => {
                    Diagnostic::new(Exit::Unable, format!("{subject_line}: cannot tell: {reason}")).report()
                }
            });
        }
        Ok([Exit::Finding, Exit::Unable].into_iter().find(|exit| exits.contains(exit)).unwrap_or(Exit::Success))
    }

    fn rigs(self, description: &Description) -> Result<Vec<Rig>, Diagnostic> {
        let tool_left_out = description.through.as_ref().filter(|_| self.rig.through.is_none());
        let settings = self.rig.settings()?;
        if !self.targets.is_empty() {
            tool_left_out.inspect(|tool| terminal::note("note", format_args!("trying it without its tool, {tool}")));
            return Ok(Rig::for_each(&self.targets, &settings)?);
        }

        // A bundle may be a stranger's, so what it names is shown, and never run or loaded.
        let flags = reproduce_flags(description);
        let refuse = |needs| {
            let message = format!("the finding needs {needs} that only its own files name");
            Err(Diagnostic::new(Exit::Unable, message).with_help(format_args!("if you trust it, pass: {flags}")))
        };
        let help = format!("it was found with {flags}; name one of `isomer devices` with --target");
        let own: TargetSpec =
            description.target.parse().map_err(|error| Diagnostic::new(Exit::Unable, error).with_help(&help))?;
        match (own.can_load_code(), tool_left_out) {
            (true, _) => refuse("a driver or a variable"),
            (_, Some(_)) => refuse("a tool"),
            (false, None) => Rig::for_each(&[own], &settings).map_err(|error| Diagnostic::from(error).with_help(help)),
        }
    }
}
