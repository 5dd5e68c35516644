//! Takes a suspect through the steps that make a finding of it, or clear it.

use isomer_drivers::{Culprit, Isolation, PoolError};
use isomer_fuzzcore::{Log, Strictness};
use isomer_job::Outputs;

use crate::confirm::Confirmation;
use crate::failure;
use crate::known::{Recognition, is_sampled};
use crate::shrinking::Shrunk;
use crate::signature::Trigger;
use crate::verdict::Verdict;
use crate::vet::{UNSTABLE, outputs};
use crate::{
    Case, Description, Elsewhere, Evidence, Finding, FindingId, FindingKind, Judgement, Known, Place, Rejected,
    Rejection, Suspect, Trial,
};

/// What a suspect turned out to be.
#[derive(Debug)]
pub enum Conclusion {
    /// A shrunk example of a finding, which may be known already, and what it teaches.
    Found(Box<Finding>, Box<Known>),
    Duplicate(FindingId),
    Rejected(Box<Rejected>),
    /// The job cannot be judged on this target, for this reason.
    SetAside(String),
}

/// One suspect's way through triage.
struct Triage<'a> {
    trial: &'a Trial<'a>,
    others: &'a [Trial<'a>],
    known: &'a mut Vec<Known>,
    conclusions: &'a mut Vec<Conclusion>,
    strays: Vec<Suspect>,
}

impl Trial<'_> {
    /// Adds to `conclusions` what `suspect` is, and likewise for any other failure that shrinking it
    /// meets. `others` are the same job on the other targets. `known` grows with each finding.
    ///
    /// An error means that the work was cut short. What was learnt until then has been added.
    pub fn triage(
        &self,
        suspect: Suspect,
        others: &[Trial],
        known: &mut Vec<Known>,
        conclusions: &mut Vec<Conclusion>,
    ) -> Result<(), PoolError> {
        let mut triage = Triage { trial: self, others, known, conclusions, strays: Vec::new() };
        triage.conclude(suspect)?;
        for stray in std::mem::take(&mut triage.strays) {
            if self.alike(triage.known, &stray).is_empty() {
                triage.conclude(stray)?;
            }
        }
        Ok(())
    }

    /// As [`Self::triage`], for an original that failed in vetting. The job is set aside, unless the interpreter
    /// shows which scalars the target steadily gets wrong, so that variants can be judged by the others.
    pub fn triage_original(&self, suspect: Suspect, conclusions: &mut Vec<Conclusion>) -> Result<(), PoolError> {
        let reason = format!("the original fails: {}", suspect.failure.summary(&suspect.run));
        let may_go_on = suspect.failure.kind == FindingKind::CrossDevice && self.control.bounds().is_some();
        let result = self.triage(suspect, &[], &mut Vec::new(), conclusions);
        match &conclusions[..] {
            [.., Conclusion::SetAside(_)] => {}
            [.., Conclusion::Found(_, known)] if may_go_on && known.kind == FindingKind::CrossDevice => {}
            _ => conclusions.push(Conclusion::SetAside(reason)),
        }
        result
    }
}

impl Triage<'_> {
    fn conclude(&mut self, suspect: Suspect) -> Result<(), PoolError> {
        let concluded = self.conclusions.len();
        let mut fallback = None;
        let result = self.examine(&suspect, &mut fallback);
        if self.conclusions.len() == concluded {
            if let Some(id) = fallback {
                self.conclusions.push(Conclusion::Duplicate(id));
            } else if let Err(halt) = &result {
                let reason = match halt {
                    PoolError::Cancelled => "the run ended first".into(),
                    other => other.to_string(),
                };
                let reason = format!("{}, not confirmed: {reason}", suspect.failure);
                self.reject(&suspect.case, Rejection::Unconfirmed, reason);
            }
        }
        result
    }

    /// Sets `duplicate` as soon as the suspect is recognised.
    fn examine(&mut self, suspect: &Suspect, duplicate: &mut Option<FindingId>) -> Result<(), PoolError> {
        let trial = self.trial;
        if self.upheld(suspect).is_none() {
            return Ok(());
        }
        let remainder = match trial.recognise(self.known, suspect)? {
            Recognition::Novel(remainder) => *remainder,
            Recognition::Duplicate(id) => {
                if !is_sampled(self.known, duplicate.insert(id), suspect) {
                    return Ok(());
                }
                suspect.clone()
            }
        };

        let mut confirmation = trial.confirm(remainder)?;
        if let Confirmation::Steady(steady) = confirmation {
            if steady.failure != suspect.failure && self.upheld(&steady).is_none() {
                return Ok(());
            }
            match trial.shrink(&steady) {
                // Without its trigger, a sampled duplicate would pass for a new finding.
                Some(Shrunk { halt: Some(halt), .. }) if duplicate.is_some() => return Err(halt),
                Some(shrunk) if trial.fails_steadily(&shrunk.best)? => {
                    return self.found(steady.failure.kind, suspect, shrunk);
                }
                _ => confirmation = trial.flaky(steady)?,
            }
        }
        match confirmation {
            Confirmation::Flaky(flaky) => {
                return self.found(FindingKind::Flaky, suspect, Shrunk::untouched(flaky));
            }
            Confirmation::UnstableOriginal => {
                self.conclusions.push(Conclusion::SetAside(UNSTABLE.into()));
            }
            Confirmation::Cleared => *duplicate = None,
            Confirmation::Steady(_) => {}
        }
        Ok(())
    }

    /// The verdict against the target. If there is none, the suspect is rejected.
    fn upheld(&mut self, suspect: &Suspect) -> Option<(String, Vec<Place>)> {
        match self.trial.verdict(suspect) {
            Verdict::Upheld(text, wrong) => return Some((text, wrong)),
            Verdict::Rejected(Rejection::Unsound, reason) => {
                let shrunk = self.trial.shrink_unsound(&suspect.case);
                let kind = shrunk.log.entries().last().map_or("nothing", |entry| entry.name());
                self.reject(&shrunk, Rejection::Unsound, format!("{reason}; its shrunk log ends with {kind}"));
            }
            Verdict::Rejected(rejection, reason) => self.reject(&suspect.case, rejection, reason),
        }
        None
    }

    fn reject(&mut self, case: &Case, rejection: Rejection, reason: String) {
        self.conclusions.push(Conclusion::Rejected(Box::new(Rejected {
            rejection,
            reason,
            original: self.trial.subject.job[case.shader].words.clone(),
            variant: case.words.clone(),
            log: case.log.clone(),
        })));
    }

    fn found(&mut self, kind: FindingKind, first: &Suspect, mut shrunk: Shrunk) -> Result<(), PoolError> {
        self.strays.append(&mut shrunk.strays);
        let (trial, best) = (self.trial, &shrunk.best);
        let Some((verdict, wrong)) = self.upheld(best) else {
            return shrunk.halt.map_or(Ok(()), Err);
        };
        let mut halt = shrunk.halt.take();
        let opinions = (kind != FindingKind::Flaky && halt.is_none())
            .then(|| Ok((trial.attribute(best)?, self.elsewhere(best)?)))
            .and_then(|opinions| opinions.map_err(|error| halt = Some(error)).ok());
        let ((culprit, attribution), elsewhere) = opinions.unwrap_or_else(|| (trial.presume(best), Vec::new()));

        let twin = shrunk.minimal.then(|| self.twin(&best.case)).flatten();
        let known = self.sign(kind, culprit, &shrunk);
        if kind == FindingKind::Flaky && self.known.iter().any(|other| other.id == known.id) {
            self.conclusions.push(Conclusion::Duplicate(known.id));
            return Ok(());
        }

        let (target, settings) = (trial.rig.target(), &trial.rig.settings);
        let description = Description {
            id: known.id.clone(),
            kind,
            signature: known.signature.clone(),
            symptom: best.failure.summary(&best.run),
            target: target.name.clone(),
            device: target.device.clone(),
            through: settings.through.as_ref().map(ToString::to_string),
            passes: best.case.passes.clone(),
            timeout_seconds: settings.timeout.as_secs_f64(),
            tolerance: trial.subject.tolerance,
            job: trial.subject.job.name.clone(),
            shader: best.case.shader,
            seed: best.case.seed,
            culprit,
            attribution,
            verdict,
            log_entries: best.case.log.len(),
            full_log_entries: first.case.log.len(),
            shrink_runs: shrunk.runs,
            minimal: shrunk.minimal,
            elsewhere,
        };
        let evidence = Evidence {
            job: trial.subject.job.clone(),
            shrunk_log: best.case.log.clone(),
            full_log: first.case.log.clone(),
            variant: best.case.words.clone(),
            driver_code: trial.driver_code(best, twin.as_deref()),
            twin,
            tool_output: best.tool_output().map(Vec::from),
            expected: self.expected(&best.case),
            wrong: outputs(&best.run).map(|actual| Place::mask(&wrong, actual)),
            actual: outputs(&best.run).cloned(),
            driver_log: failure::printed(&best.run).into(),
        };
        self.known.push(known.clone());
        let finding = Finding { description, evidence };
        self.conclusions.push(Conclusion::Found(Box::new(finding), Box::new(known)));
        halt.map_or(Ok(()), Err)
    }

    /// An original is set beside the interpreter's outputs, and a variant beside the original's.
    fn expected(&self, case: &Case) -> Option<Outputs> {
        let (trial, control) = (self.trial, self.trial.control);
        let interpreted = (case.is_original() && control.bounds().is_some()).then(|| trial.interpret(case)?.ok());
        interpreted.flatten().map(|done| done.outputs).or_else(|| control.outputs.clone())
    }

    fn twin(&self, case: &Case) -> Option<Vec<u32>> {
        let (_, rest) = case.log.entries().split_last()?;
        let log: Log = rest.iter().cloned().collect();
        Some(self.trial.subject.replay(case, &log, Strictness::Faithful).words)
    }

    fn sign(&self, kind: FindingKind, culprit: Culprit, shrunk: &Shrunk) -> Known {
        let (Suspect { failure, .. }, job) = (&shrunk.best, &self.trial.subject.job.name);
        let alike = self.trial.alike(self.known, &shrunk.best);
        let trigger = |case| Trigger::of(case, |log| self.trial.subject.replay(case, &log, Strictness::Faithful).words);
        let trigger = shrunk.telling().map(trigger).unwrap_or_default();
        let signature = match kind {
            FindingKind::Flaky if failure.identifies_itself() => format!("sometimes {failure}"),
            FindingKind::Flaky => format!("sometimes {failure} in variants of {job}"),
            _ if shrunk.telling().is_none() && !failure.identifies_itself() => {
                format!("{failure}, not fully shrunk")
            }
            _ => match alike.iter().find(|known| known.kind == kind && known.trigger.resembles(&trigger)) {
                Some(known) => known.signature.clone(),
                None => trigger.sign(failure, job),
            },
        };
        let rig = self.trial.rig;
        let (owner, target) = match &rig.settings.through {
            Some(tool) if culprit == Culprit::Tool => (tool.name(), None),
            _ => (rig.target().name.clone(), Some(rig.target().name.clone())),
        };
        Known {
            id: FindingId::of(&owner, kind, &signature),
            target,
            kind,
            failure: failure.to_string(),
            signature,
            trigger,
        }
    }

    fn elsewhere(&self, Suspect { case, failure, .. }: &Suspect) -> Result<Vec<Elsewhere>, PoolError> {
        let mut results = Vec::new();
        let can_tell = |other: &&Trial| failure.kind != FindingKind::Mismatch || other.control.outputs.is_some();
        for other in self.others.iter().filter(can_tell) {
            let failure = match other.attempt(case, other.limits().slow(), Isolation::Shared)? {
                Judgement::Unsupported(_) => continue,
                judgement => judgement.suspect().map(|suspect| suspect.failure.to_string()),
            };
            let target = other.rig.target().name.clone();
            results.push(Elsewhere { target, failure });
        }
        Ok(results)
    }
}
