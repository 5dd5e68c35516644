//! Says whether a finding's bug is there on a target.

use isomer_drivers::{Isolation, PoolError};
use isomer_fuzzcore::Strictness;

use crate::confirm::Confirmation;
use crate::verdict::Verdict;
use crate::vet::UNSTABLE;
use crate::{Case, Finding, FindingKind, Judgement, Rig, Subject, Trial, Vetted, vet};

/// Runs in which a flaky finding may show itself.
const FLAKY_ATTEMPTS: usize = 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reproduction {
    /// The variant fails, as this kind of finding and with this symptom.
    Present(FindingKind, String),
    Gone,
    /// The target cannot tell, for this reason.
    Untestable(String),
}

/// Replays the finding's shrunk log on `subject`, which is its job, and runs both shaders.
pub fn reproduce(rig: &Rig, subject: &Subject, finding: &Finding) -> Result<Reproduction, PoolError> {
    let description = &finding.description;
    let needs_outputs = matches!(description.kind, FindingKind::Mismatch | FindingKind::CrossDevice);
    if needs_outputs && rig.target().is_compile_only() {
        let reason = "it only compiles, and this finding is a wrong result";
        return Ok(Reproduction::Untestable(reason.into()));
    }
    let is_in_original = finding.evidence.shrunk_log.is_empty() && description.passes.is_empty();
    let mut control = match vet(rig, subject)? {
        Vetted::CompileOnly(_, reason) if needs_outputs => return Ok(Reproduction::Untestable(reason)),
        Vetted::Skipped(reason) => return Ok(Reproduction::Untestable(reason)),
        Vetted::Sound(control) | Vetted::CompileOnly(control, _) => control,
        Vetted::Fails(control, suspect) if suspect.failure.kind == FindingKind::CrossDevice && !is_in_original => {
            control
        }
        Vetted::Fails(control, suspect) => {
            return Trial { rig, subject, control: &control }.conclude(Judgement::Failed(suspect));
        }
    };
    if description.kind == FindingKind::CrossDevice && control.bounds().is_none() {
        control = control.with_outputs(finding.evidence.expected.as_ref());
    }
    let trial = Trial { rig, subject, control: &control };

    let blank = Case { shader: description.shader, passes: description.passes.clone(), ..subject.unchanged() };
    let case = subject.replay(&blank, &finding.evidence.shrunk_log, Strictness::Faithful);
    let attempts = match description.kind {
        FindingKind::Flaky => FLAKY_ATTEMPTS,
        _ => 1,
    };
    for _ in 0..attempts {
        match trial.attempt(&case, trial.limits().screening(), Isolation::Shared)? {
            Judgement::Passed => {}
            other => return trial.conclude(other),
        }
    }
    Ok(Reproduction::Gone)
}

impl Trial<'_> {
    fn conclude(&self, judgement: Judgement) -> Result<Reproduction, PoolError> {
        let suspect = match judgement {
            Judgement::Passed => return Ok(Reproduction::Gone),
            Judgement::Unsupported(missing) => {
                return Ok(Reproduction::Untestable(format!("needs {missing}")));
            }
            Judgement::Failed(suspect) => *suspect,
        };
        if let Verdict::Rejected(rejection, reason) = self.verdict(&suspect) {
            let reason = format!("the variant is {rejection}: {reason}");
            return Ok(Reproduction::Untestable(reason));
        }
        let (kind, suspect) = match self.confirm(suspect)? {
            Confirmation::Steady(steady) => (steady.failure.kind, steady),
            Confirmation::Flaky(flaky) => (FindingKind::Flaky, flaky),
            Confirmation::Cleared => return Ok(Reproduction::Gone),
            Confirmation::UnstableOriginal => return Ok(Reproduction::Untestable(UNSTABLE.into())),
        };
        Ok(Reproduction::Present(kind, suspect.failure.summary(&suspect.run)))
    }
}
