//! One unit's way from its task to its step.

use std::collections::BTreeMap;
use std::ptr;

use isomer_drivers::PoolError;
use isomer_harness::{Allowance, Conclusion, Control, Known, Rig, Subject, Trial, cpu};
use isomer_store::{GENERATED, Sighted, Sighting, Step, Tally, TargetTally};

use super::{Halt, Terms, Workshop};
use crate::schedule::{Task, Test, Unit, offsets_of};

pub(super) struct Sitting<'a> {
    pub workshop: &'a Workshop,
    pub unit: &'a Unit,
    pub terms: Terms<'a>,
    pub step: Step,
    /// The lessons, with what this unit has added. Each target has its own, as it would in a lane to itself.
    known: BTreeMap<u32, Vec<Known>>,
}

/// A job on a target.
#[derive(Clone, Copy)]
pub(super) struct Pairing<'a> {
    pub target: u32,
    pub rig: &'a Rig,
    pub subject: &'a Subject,
}

impl<'a> Pairing<'a> {
    pub fn trial(self, control: &'a Control) -> Trial<'a> {
        Trial { rig: self.rig, subject: self.subject, control }
    }
}

impl<'a> Sitting<'a> {
    pub fn new(workshop: &'a Workshop, unit: &'a Unit, terms: Terms<'a>) -> Self {
        let job = match unit.task {
            Task::Replay(index) => &workshop.bundles[index].description.job,
            Task::Vet(job) | Task::Variants { job, .. } => &workshop.setup.jobs[job as usize],
            Task::Generated { .. } => GENERATED,
        };
        let step = Step {
            unit: unit.id,
            epoch: unit.epoch,
            provisional: false,
            job: job.into(),
            worker: None,
            tally: Tally::default(),
            sightings: Vec::new(),
            admissions: Vec::new(),
            replay: None,
        };
        Self { workshop, unit, terms, step, known: BTreeMap::new() }
    }

    pub fn work(&mut self) -> Result<(), Halt> {
        match &self.unit.task {
            _ if self.workshop.is_due() => Ok(()),
            Task::Replay(index) => self.replay(*index),
            Task::Vet(job) => self.vet(*job),
            Task::Variants { job, offsets, .. } => self.variants(*job, offsets.clone()),
            Task::Generated { numbers, offsets, is_first_turn } => numbers.clone().try_for_each(|number| {
                self.generated(number, offsets_of(number, offsets, self.workshop.setup.generated), *is_first_turn)
            }),
        }
    }

    /// Those of `targets` that this machine has.
    pub fn rigs(&self, targets: &[u32]) -> Vec<(u32, &'a Rig)> {
        targets.iter().filter_map(|&target| Some((target, self.workshop.rig(target)?))).collect()
    }

    /// This machine's other targets, less those on which the baseline skips the unit's job.
    pub fn others(&self, pairing: Pairing) -> Vec<&'a Rig> {
        let is_skipped = |rig: &Rig| self.workshop.setup.baseline.skip(&self.step.job, &rig.target().name).is_some();
        self.workshop.rigs.iter().flatten().filter(|&rig| !ptr::eq(rig, pairing.rig) && !is_skipped(rig)).collect()
    }

    /// Says that a test is about to start, unless it is known to take the machine down.
    pub fn may_run(&self, Pairing { target, subject, .. }: Pairing, seed: Option<u64>) -> bool {
        let Some(announce) = self.terms.announce else { return true };
        let test = Test { job: subject.job.name.clone(), seed, target };
        let is_safe = !self.terms.fatal.contains(&test);
        if is_safe {
            announce(&test);
        }
        is_safe
    }

    /// Does `work` on a suspect, with all that is known, and notes what it concludes. Gives the reason if the job is
    /// set aside, which is left to the caller to note.
    pub fn triage(
        &mut self,
        pairing: Pairing,
        seed: u64,
        work: impl FnOnce(&mut Vec<Known>, &mut Allowance, &mut Vec<Conclusion>) -> Result<(), PoolError>,
    ) -> Result<Option<String>, Halt> {
        let lessons = self.terms.lessons.ok_or(Halt::Early)?;
        let known = self.known.entry(pairing.target).or_insert_with(|| lessons.known.clone());
        let (mut allowance, mut conclusions) = (lessons.allowance(&pairing.rig.target().name), Vec::new());
        let (result, seconds) = cpu::measure(|| work(known, &mut allowance, &mut conclusions));
        self.step.tally.shrink += seconds;
        self.tally_of(pairing.rig).on_suspects += allowance.spent;
        let mut aside = None;
        for conclusion in conclusions {
            match conclusion {
                Conclusion::SetAside(reason) => aside = Some(reason),
                conclusion => self.sight(pairing, seed, conclusion),
            }
        }
        Ok(result.map(|()| aside)?)
    }

    pub fn sight(&mut self, Pairing { rig, subject, .. }: Pairing, seed: u64, conclusion: Conclusion) {
        let (job, target) = (subject.job.name.clone(), rig.target().name.clone());
        if let Some(id) = conclusion.finding() {
            let listed_as = self.step.job.clone();
            *self.tally_of(rig).hits.entry(id.clone()).or_default().entry(listed_as).or_default() += 1;
        }
        match Sighted::of(conclusion) {
            Some(sighted) => self.step.sightings.push(Sighting { job, seed, target, sighted }),
            None => self.step.tally.unsorted += 1,
        }
    }

    /// Notes why the unit's job is not fully tested on a target.
    pub fn set_aside(&mut self, rig: &Rig, reason: String) {
        let (job, target) = (self.step.job.clone(), rig.target().name.clone());
        self.step.sightings.push(Sighting { job, seed: 0, target, sighted: Sighted::SetAside(reason) });
    }

    pub fn tally_of(&mut self, rig: &Rig) -> &mut TargetTally {
        self.step.tally.targets.entry(rig.target().name.clone()).or_default()
    }

    /// Counts a test that the target could not take.
    pub fn refuse(&mut self, rig: &Rig, reason: String) {
        let refusals = [(reason, 1)].into();
        *self.tally_of(rig) += &TargetTally { unsupported: 1, refusals, ..TargetTally::default() };
    }
}
