//! Vets jobs and runs units, and records what comes of them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use isomer_drivers::PoolError;
use isomer_fuzzcore::{Log, Profile};
use isomer_harness::{
    Case, Conclusion, Control, Effort, FindingId, Generator, Judgement, Rejected, Rejection, Rig, Subject, Suspect,
    Trial, Vetted, cpu, vet,
};
use isomer_store::{RunRecord, Sighting, SkippedJob, Source, Step, Store, Tally};

use crate::Event;
use crate::event::Observer;
use crate::inputs::first_seed;
use crate::lessons::Pupil;
use crate::plan::UNIT_SEEDS;
use crate::stop::Stop;

/// What the workers of a run share.
pub(crate) struct Workshop<'a> {
    pub store: &'a Store,
    pub run: &'a RunRecord,
    pub rigs: &'a [Rig],
    pub subjects: &'a [Subject],
    pub generator: &'a Generator,
    pub stop: &'a Stop<'a>,
    pub observe: Observer<'a>,
    /// For each job that has been vetted, the targets that take it.
    pub admissions: Vec<OnceLock<Vec<Admission>>>,
    /// The findings that the user has been told of.
    pub announced: Mutex<BTreeSet<FindingId>>,
}

/// A target that takes a job.
pub(crate) struct Admission {
    rig: usize,
    control: Control,
    /// Set if the original proves unstable after all.
    withdrawn: AtomicBool,
}

impl Workshop<'_> {
    /// Whether any target takes the job. It is vetted if it has not been.
    pub fn can_run(&self, job: u32) -> bool {
        !self.trials(job).is_empty()
    }

    pub fn has_findings(&self) -> bool {
        !self.announced.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    /// Runs the seeds of the pupil's unit at these offsets.
    pub fn run_unit(&self, pupil: &Pupil, offsets: Range<u32>) {
        let unit = pupil.unit;
        let name = &self.subjects[unit.job as usize].job.name;
        let first = first_seed(self.run.setup.seed, name) + u64::from(unit.round) * u64::from(UNIT_SEEDS);
        let mut step = step(Source::Unit(unit));
        for offset in offsets.take_while(|_| !self.stop.is_due()) {
            let (mut tally, mut sightings) = (Tally::default(), Vec::new());
            let result = self.test(pupil, first + u64::from(offset), &mut tally, &mut sightings);
            self.note(result);
            if self.stop.is_halted() {
                sightings.iter_mut().for_each(|sighting| sighting.provisional = true);
                step.tally.shrink += tally.shrink;
            } else {
                (self.observe)(Event::Tested { tests: tally.tests() });
                step.tally += &tally;
                step.seeds += 1;
            }
            if !sightings.is_empty() {
                step.sightings = sightings;
                self.record(unit.job, &std::mem::replace(&mut step, self::step(Source::Unit(unit))));
            }
        }
        if step.seeds > 0 {
            self.record(unit.job, &step);
        }
    }

    /// Runs the variant of `seed` on each target that takes the job.
    fn test(
        &self,
        pupil: &Pupil,
        seed: u64,
        tally: &mut Tally,
        sightings: &mut Vec<Sighting>,
    ) -> Result<(), PoolError> {
        let (admitted, trials): (Vec<_>, Vec<_>) = self.trials(pupil.unit.job).into_iter().unzip();
        let mut variants: Vec<(Profile, Case)> = Vec::new();
        for (index, trial) in trials.iter().enumerate() {
            let (profile, target) = (trial.rig.profile(), &trial.rig.target().name);
            let sighting = |conclusion| Sighting { seed, target: target.clone(), conclusion, provisional: false };
            if variants.iter().all(|(made_for, _)| *made_for != profile) {
                match self.generate(trial.subject, profile, seed, tally) {
                    Ok(case) => variants.push((profile, case)),
                    Err(rejected) => {
                        sightings.push(sighting(Conclusion::Rejected(rejected)));
                        return Ok(());
                    }
                }
            }
            let (_, case) = variants.iter().find(|(made_for, _)| *made_for == profile).expect("it was just made");
            let Some(suspect) = run_test(trial, case, tally)? else { continue };

            let others = [&trials[..index], &trials[index + 1..]].concat();
            let mut conclusions = Vec::new();
            let (result, seconds) =
                cpu::measure(|| trial.triage(suspect, &others, &mut pupil.known(), Effort::Thorough, &mut conclusions));
            tally.shrink += seconds;
            for conclusion in conclusions {
                match &conclusion {
                    Conclusion::Found(_, known) => pupil.teach((**known).clone()),
                    Conclusion::SetAside(_) => admitted[index].withdrawn.store(true, Ordering::Relaxed),
                    Conclusion::Duplicate(_) | Conclusion::Rejected(_) | Conclusion::Unsorted => {}
                }
                sightings.push(sighting(conclusion));
            }
            result?;
        }
        Ok(())
    }

    /// A panic in the generator costs one variant. Otherwise it would end the run at every resuming.
    fn generate(
        &self,
        subject: &Subject,
        profile: Profile,
        seed: u64,
        tally: &mut Tally,
    ) -> Result<Case, Box<Rejected>> {
        let make = AssertUnwindSafe(|| subject.variant(self.generator, profile, seed));
        let (made, seconds) = cpu::measure(|| panic::catch_unwind(make));
        tally.generate += seconds;
        let is_first = std::mem::replace(&mut tally.variants, 1) == 0;
        let case = made.map_err(|_| Rejected {
            rejection: Rejection::Invalid,
            reason: "the generator panicked".into(),
            original: subject.job[subject.shader(seed)].words.clone(),
            variant: Vec::new(),
            log: Log::default(),
        })?;
        if is_first {
            tally.entries = case.log.len() as u64;
            tally.bytes = size_of_val(&*case.words) as u64;
            let kinds: BTreeSet<_> = case.log.entries().iter().map(|entry| entry.name()).collect();
            tally.kinds = kinds.into_iter().map(|kind| (kind.into(), 1)).collect();
        }
        Ok(case)
    }

    fn trials(&self, job: u32) -> Vec<(&Admission, Trial<'_>)> {
        let subject = &self.subjects[job as usize];
        let admissions = self.admissions[job as usize].get_or_init(|| self.vet(job));
        let standing = admissions.iter().filter(|a| !a.withdrawn.load(Ordering::Relaxed));
        standing.map(|a| (a, Trial { rig: &self.rigs[a.rig], subject, control: &a.control })).collect()
    }

    fn vet(&self, job: u32) -> Vec<Admission> {
        let subject = &self.subjects[job as usize];
        let (mut step, mut admissions) = (step(Source::Originals(job)), Vec::new());
        for (index, rig) in self.rigs.iter().enumerate() {
            let (vetted, seconds) = cpu::measure(|| vet(rig, subject));
            step.tally.vet += seconds;
            let mut conclusions = Vec::new();
            let control = match self.note(vetted) {
                Some(Vetted::Sound(control)) => Some(control),
                Some(Vetted::CompileOnly(control, reason)) => {
                    conclusions.push(Conclusion::SetAside(format!("{reason}; its variants are only compiled")));
                    Some(control)
                }
                Some(Vetted::Skipped(reason)) => {
                    conclusions.push(Conclusion::SetAside(reason));
                    None
                }
                Some(Vetted::Fails(control, suspect)) => {
                    let trial = Trial { rig, subject, control: &control };
                    let (result, seconds) = cpu::measure(|| {
                        trial.triage_original(*suspect, &[], &mut Vec::new(), Effort::Thorough, &mut conclusions)
                    });
                    step.tally.shrink += seconds;
                    self.note(result);
                    Some(control).filter(|_| !matches!(conclusions.last(), Some(Conclusion::SetAside(_))))
                }
                None if self.stop.is_halted() => None,
                None => {
                    let reason = "the run ended while its original was being checked";
                    conclusions.push(Conclusion::SetAside(reason.into()));
                    None
                }
            };
            admissions.extend(control.map(|control| Admission {
                rig: index,
                control,
                withdrawn: AtomicBool::new(false),
            }));
            self.add_sightings(&mut step, rig, conclusions);
        }
        self.compare_targets(subject, &admissions, &mut step);
        self.record(job, &step);
        admissions
    }

    /// Sets each target's original beside the others', where the interpreter has not judged it.
    fn compare_targets(&self, subject: &Subject, admissions: &[Admission], step: &mut Step) {
        let trials: Vec<_> =
            admissions.iter().map(|a| Trial { rig: &self.rigs[a.rig], subject, control: &a.control }).collect();
        for trial in &trials {
            let Some(control) = trial.outvoted(&trials) else { continue };
            let (trial, mut conclusions) = (Trial { control: &control, ..*trial }, Vec::new());
            let (result, seconds) = cpu::measure(|| match trial.suspect_original()? {
                Some(suspect) => trial.triage(suspect, &[], &mut Vec::new(), Effort::Thorough, &mut conclusions),
                None => Ok(()),
            });
            step.tally.shrink += seconds;
            self.note(result);
            self.add_sightings(step, trial.rig, conclusions);
        }
    }

    fn add_sightings(&self, step: &mut Step, rig: &Rig, conclusions: Vec<Conclusion>) {
        step.sightings.extend(conclusions.into_iter().map(|conclusion| Sighting {
            seed: 0,
            target: rig.target().name.clone(),
            conclusion,
            provisional: self.stop.is_halted(),
        }));
    }

    fn record(&self, job: u32, step: &Step) {
        let (store, run) = (self.store, self.run);
        let job = &self.subjects[job as usize].job.name;
        if let Err(error) = store.record(run.number, job, step, self.stop.elapsed()) {
            return self.stop.fail(error.into());
        }
        for Sighting { target, conclusion, .. } in &step.sightings {
            match conclusion {
                Conclusion::SetAside(reason) => {
                    let [job, target, reason] = [job, target, reason].map(String::from);
                    (self.observe)(Event::Skipped(&SkippedJob { job, target, reason }));
                }
                Conclusion::Found(finding, known) => {
                    let mut announced = self.announced.lock().unwrap_or_else(PoisonError::into_inner);
                    if announced.insert(known.id.clone()) {
                        let description = &finding.description;
                        (self.observe)(Event::Found { store, run, description });
                    }
                }
                Conclusion::Duplicate(_) | Conclusion::Rejected(_) | Conclusion::Unsorted => {}
            }
        }
    }

    /// Ends the run if a target can no longer be used.
    fn note<T>(&self, result: Result<T, PoolError>) -> Option<T> {
        result
            .map_err(|error| match error {
                PoolError::Cancelled => {}
                error => self.stop.fail(error.into()),
            })
            .ok()
    }
}

fn step(source: Source) -> Step {
    Step { source, seeds: 0, tally: Tally::default(), sightings: Vec::new() }
}

/// Runs one test and counts it.
fn run_test(trial: &Trial, case: &Case, tally: &mut Tally) -> Result<Option<Suspect>, PoolError> {
    let (result, seconds) = cpu::measure(|| trial.test(case));
    let (judgement, cost) = result?;
    let target = tally.targets.entry(trial.rig.target().name.clone()).or_default();
    (target.driver, target.tool) = (cost.driver.as_secs_f64(), cost.tool.as_secs_f64());
    target.overhead = seconds - target.driver - target.tool;
    if let Judgement::Unsupported(missing) = &judgement {
        target.unsupported = 1;
        target.refusals.insert(missing.clone(), 1);
    } else {
        target.tests = 1;
    }
    Ok(judgement.suspect())
}
