//! Collects what the driver makes of a finding's shader, and of its passing twin.

use isomer_drivers::{DriverCode, Request, Task, ToolUse};
use isomer_job::{Outcome, Phase, Replacement};

use crate::{Case, Suspect, Trial};

impl Trial<'_> {
    /// The code of `twin`, and that of the suspect. Either is empty where the driver gives none.
    pub(crate) fn driver_code(&self, suspect: &Suspect, twin: Option<&[u32]>) -> [DriverCode; 2] {
        let compiles_soon =
            !suspect.failure.is_about_time() || matches!(suspect.run.outcome, Outcome::Hang { phase: Phase::Run, .. });
        let failing = compiles_soon.then_some(&suspect.case.words[..]);
        [twin, failing].map(|words| self.code_of(&suspect.case, words?)).map(Option::unwrap_or_default)
    }

    fn code_of(&self, case: &Case, words: &[u32]) -> Option<DriverCode> {
        let request = Request {
            replacements: &[Replacement { shader: case.shader, words: words.into() }],
            tool: ToolUse::Apply(&case.passes),
            task: Task::ListCode,
            ..Request::new(&self.control.job, self.limits().slow())
        };
        // A finding stands without its code, so a run that is cut short is no error.
        self.rig.target().lists_code().then(|| self.rig.run(&request).ok()).flatten().map(|run| run.code)
    }
}
