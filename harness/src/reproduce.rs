//! Says whether a finding's bug, or that of any log, is there on a target.

use isomer_drivers::{Isolation, PoolError};
use isomer_fuzzcore::{Breach, Log, Replayed, Strictness, replay};
use isomer_job::{Job, ShaderId};

use crate::confirm::Confirmation;
use crate::verdict::Verdict;
use crate::vet::UNSTABLE;
use crate::{Case, Finding, FindingKind, Judgement, Rig, Subject, Trial, Unfit, Vetted, vet};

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

impl Subject {
    /// A finding's job, to be judged as it was when the finding was made.
    pub fn of_finding(Finding { description, evidence }: &Finding) -> Result<Self, Unfit> {
        let mut subject = Self::new(Job::clone(&evidence.job))?;
        (subject.tolerance, subject.is_generated) = (description.tolerance, description.is_generated);
        Ok(subject)
    }

    /// One of the job's shaders with the entries of `log` that apply, and the soundness rules that those break.
    pub fn with_log(&self, shader: ShaderId, log: &Log) -> (Case, Vec<Breach>) {
        let Replayed { variant, breaches } = replay(self.original(shader), log, Strictness::Faithful);
        (Case { shader, ..self.unchanged() }.with(variant.to_words(), variant.log), breaches)
    }
}

/// Replays the finding's shrunk log on `subject`, which is its job, and runs both shaders.
pub fn reproduce(rig: &Rig, subject: &Subject, finding: &Finding) -> Result<Reproduction, PoolError> {
    replay_finding(rig, subject, finding, |trial, judgement| trial.conclude(judgement))
}

/// `conclude` is given the first run that does not pass.
pub(crate) fn replay_finding(
    rig: &Rig,
    subject: &Subject,
    finding: &Finding,
    conclude: impl FnOnce(Trial, Judgement) -> Result<Reproduction, PoolError>,
) -> Result<Reproduction, PoolError> {
    let Finding { description, evidence } = finding;
    let (case, _) = subject.with_log(description.shader, &evidence.shrunk_log);
    if case.log.len() < evidence.shrunk_log.len() {
        return Ok(Reproduction::Untestable("some entries of its log do not apply to its job".into()));
    }
    attempt(rig, subject, &Case { passes: description.passes.clone(), ..case }, Some(finding), conclude)
}

/// Runs a variant of `subject` beside its original. Any failure of either is the bug.
pub fn reproduce_case(rig: &Rig, subject: &Subject, case: &Case) -> Result<Reproduction, PoolError> {
    attempt(rig, subject, case, None, |trial, judgement| trial.conclude(judgement))
}

fn attempt(
    rig: &Rig,
    subject: &Subject,
    case: &Case,
    finding: Option<&Finding>,
    conclude: impl FnOnce(Trial, Judgement) -> Result<Reproduction, PoolError>,
) -> Result<Reproduction, PoolError> {
    let kind = finding.map(|finding| finding.description.kind);
    let needs_outputs = matches!(kind, Some(FindingKind::Mismatch | FindingKind::CrossDevice));
    if needs_outputs && rig.target().is_compile_only() {
        return Ok(Reproduction::Untestable("it only compiles, and this finding is a wrong result".into()));
    }
    let (mut control, doubt) = match vet(rig, subject)? {
        Vetted::CompileOnly(_, reason) if needs_outputs => return Ok(Reproduction::Untestable(reason)),
        Vetted::Skipped(reason) => return Ok(Reproduction::Untestable(reason)),
        Vetted::Sound(control) => (control, None),
        // Nothing says that the bug of a bare log is in compiling.
        Vetted::CompileOnly(control, reason) => (control, finding.is_none().then_some(reason)),
        Vetted::Fails(control, suspect) if suspect.failure.kind == FindingKind::CrossDevice && !case.is_unchanged() => {
            (control, None)
        }
        // A build that breaks the original in another way says nothing of this bug, and a bisection must skip it.
        Vetted::Fails(_, suspect) if !case.is_unchanged() && kind.is_some_and(|kind| kind != suspect.failure.kind) => {
            let symptom = suspect.failure.summary(&suspect.run);
            return Ok(Reproduction::Untestable(format!("the original fails in another way: {symptom}")));
        }
        Vetted::Fails(control, suspect) => {
            return conclude(Trial { rig, subject, control: &control }, Judgement::Failed(suspect));
        }
    };
    if let Some(finding) = finding.filter(|_| kind == Some(FindingKind::CrossDevice) && control.bounds().is_none()) {
        control = control.with_outputs(finding.evidence.expected.as_ref());
    }
    let trial = Trial { rig, subject, control: &control };
    for _ in 0..if kind == Some(FindingKind::Flaky) { FLAKY_ATTEMPTS } else { 1 } {
        match trial.attempt(case, trial.limits().screening(), Isolation::Shared)? {
            Judgement::Passed => {}
            other => return conclude(trial, other),
        }
    }
    Ok(doubt
        .map_or(Reproduction::Gone, |doubt| Reproduction::Untestable(format!("it compiles, but was not run: {doubt}"))))
}

impl Trial<'_> {
    pub(crate) fn conclude(&self, judgement: Judgement) -> Result<Reproduction, PoolError> {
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
