//! Sets a run up, or resumes it, and sees it through.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;

use isomer_drivers::{PoolError, TargetSpec};
use isomer_fuzzcore::Kinds;
use isomer_harness::{Generator, Rig, RigSettings, SetupError, cpu};
use isomer_job::Tolerance;
use isomer_store::{Budget, RunRecord, Setup, SkippedJob, Store, StoreError, Tally, Unit};
use rayon::prelude::*;
use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};

use crate::event::Observer;
use crate::inputs::Inputs;
use crate::lessons::Lessons;
use crate::plan::{Plan, UNIT_SEEDS};
use crate::rota::Rota;
use crate::stop::Stop;
use crate::worker::Workshop;
use crate::{Event, corpus};

/// Jobs, seeds and targets under a budget.
#[derive(Clone, Debug)]
pub struct Campaign {
    /// Jobs and folders of jobs. With none, the built-in corpus.
    pub inputs: Vec<PathBuf>,
    pub targets: Vec<TargetSpec>,
    pub rig: RigSettings,
    pub budget: Budget,
    pub kinds: Kinds,
    /// By the name of the job.
    pub tolerances: BTreeMap<String, Tolerance>,
    /// With none, that of the run that is resumed, or else a random one.
    pub seed: Option<u64>,
    pub workers: NonZeroUsize,
    /// The results folder.
    pub out: PathBuf,
}

/// How a run that started has ended. The store holds all that was done.
#[derive(Debug)]
pub enum Ending {
    Finished,
    Interrupted,
    Failed(CampaignError),
}

#[derive(Debug, thiserror::Error)]
pub enum CampaignError {
    #[error("cannot read {}: {cause}", .path.display())]
    NoInput { path: PathBuf, cause: io::Error },
    #[error("{} holds no job", .0.display())]
    NoJobs(PathBuf),
    #[error("a tolerance is given for `{0}`, and no job that can be used has that name")]
    NoSuchJob(String),
    #[error("none of the jobs can be used")]
    AllRefused { lacks_tool: bool },
    #[error("interrupted before the run began")]
    Interrupted,
    #[error("cannot start the workers: {0}")]
    Workers(#[from] ThreadPoolBuildError),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Target(#[from] PoolError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Campaign {
    /// Runs until the budget is spent or `interrupt` is set. After an error nothing has been written.
    pub fn run(&self, interrupt: &AtomicBool, observe: Observer) -> Result<(Store, Ending), CampaignError> {
        let workers = ThreadPoolBuilder::new().num_threads(self.workers.get()).build()?;
        workers.install(|| self.run_on_workers(interrupt, observe))
    }

    fn run_on_workers(&self, interrupt: &AtomicBool, observe: Observer) -> Result<(Store, Ending), CampaignError> {
        let cpu_at_start = cpu::process_seconds();
        let store = Store::open(&self.out)?;
        let latest = store.as_ref().map(Store::latest).transpose()?.flatten();
        let rigs = Rig::for_each(&self.targets, &self.rig)?;

        // Bare shaders are filled from the seed, so that is settled before the jobs are known.
        let mut setup = self.setup(&rigs);
        let unfinished = latest.filter(|run| !run.finished);
        let like = |run: &&RunRecord| {
            let Setup { seed, jobs, jobs_hash, .. } = run.setup.clone();
            run.setup == Setup { seed, jobs, jobs_hash, ..setup.clone() }
        };
        let earlier_seed = unfinished.as_ref().filter(like).map(|run| run.setup.seed);
        setup.seed = self.seed.or(earlier_seed).unwrap_or_else(|| rand::random::<u32>().into());

        let cpu_before_loading = cpu::process_seconds();
        let mut inputs = Inputs::load(&self.inputs, setup.seed)?;
        let loading = Tally { vet: cpu::process_seconds() - cpu_before_loading, ..Tally::default() };
        if interrupt.load(Ordering::Relaxed) {
            return Err(CampaignError::Interrupted);
        }
        inputs.refused.iter().for_each(|job| observe(Event::Refused(job)));
        if inputs.subjects.is_empty() {
            let lacks_tool = inputs.refused.iter().all(|job| job.lacks_tool);
            return Err(CampaignError::AllRefused { lacks_tool });
        }
        setup.jobs = inputs.subjects.iter().map(|subject| subject.job.name.clone()).collect();
        setup.jobs_hash = inputs.hash();
        if let Some(name) = self.tolerances.keys().find(|name| !setup.jobs.contains(name)) {
            return Err(CampaignError::NoSuchJob(name.clone()));
        }
        for subject in &mut inputs.subjects {
            subject.tolerance = self.tolerances.get(&subject.job.name).copied();
            subject.keep_vetting_in(self.out.join("vetted"));
        }

        let store = store.map_or_else(|| Store::create(&self.out), Ok)?;
        let resumed = unfinished.filter(|run| run.setup == setup);
        let is_resumed = resumed.is_some();
        let run = resumed.map_or_else(|| store.begin(&setup), Ok)?;
        store.skip(run.number, &skipped(&inputs, &rigs))?;
        store.spend(run.number, &loading, run.elapsed)?;

        let findings = store.findings(&run)?;
        observe(Event::Started { run: &run, resumed: is_resumed, findings: findings.len() });
        let own_jobs = inputs.subjects.iter().map(|subject| &*subject.job);
        let donors = corpus::donors_with(own_jobs);
        let stop = Stop::new(self.budget, run.elapsed, interrupt);
        let workshop = Workshop {
            store: &store,
            run: &run,
            rigs: &rigs,
            subjects: &inputs.subjects,
            generator: &Generator { donors, kinds: self.kinds },
            stop: &stop,
            observe,
            admissions: inputs.subjects.iter().map(|_| OnceLock::new()).collect(),
            announced: Mutex::new(findings.into_iter().map(|f| f.description.id).collect()),
        };
        work(&workshop)?;

        // Children count towards this process's time only once they have ended.
        drop(rigs);
        let elapsed = stop.elapsed();
        let ending = stop.ending();
        let closed = close(&store, &run, &ending, cpu::process_seconds() - cpu_at_start, elapsed);
        Ok((store, closed.map_or_else(|error| Ending::Failed(error.into()), |()| ending)))
    }

    /// The setup, less its seed and its jobs.
    fn setup(&self, rigs: &[Rig]) -> Setup {
        let targets = rigs.iter().map(Rig::target);
        Setup {
            isomer_version: env!("CARGO_PKG_VERSION").into(),
            seed: 0,
            budget: self.budget,
            kinds: self.kinds,
            timeout: self.rig.timeout,
            through: self.rig.through.as_ref().map(ToString::to_string),
            tolerances: self.tolerances.clone(),
            targets: targets.map(|target| (target.name.clone(), target.device.clone())).collect(),
            jobs: Vec::new(),
            jobs_hash: String::new(),
        }
    }
}

fn skipped(inputs: &Inputs, rigs: &[Rig]) -> Vec<SkippedJob> {
    let pairs = inputs.refused.iter().flat_map(|job| rigs.iter().map(move |rig| (job, rig)));
    pairs
        .map(|(refused, rig)| SkippedJob {
            job: refused.job.clone(),
            target: rig.target().name.clone(),
            reason: refused.reason.clone(),
        })
        .collect()
}

/// Runs the units that the store does not hold, on all the workers.
fn work(workshop: &Workshop) -> Result<(), StoreError> {
    let Workshop { store, run, rigs, stop, .. } = *workshop;
    let done: BTreeMap<Unit, u32> = store.units(run.number)?.into_iter().collect();
    let lessons = Lessons::new(store.known(run.number)?);
    thread::scope(|scope| {
        let (_working, ended) = mpsc::channel();
        scope.spawn(move || stop.watch(rigs, || workshop.has_findings(), ended));
        match run.setup.budget {
            Budget::Variants(variants) => by_count(workshop, variants, &done, &lessons),
            Budget::Time(_) => by_time(workshop, &done, &lessons),
        }
    });
    Ok(())
}

fn by_count(workshop: &Workshop, variants: u64, done: &BTreeMap<Unit, u32>, lessons: &Lessons) {
    let all = (0..workshop.subjects.len() as u32).into_par_iter().with_max_len(1);
    let jobs: Vec<u32> = all.filter(|&job| !workshop.stop.is_due() && workshop.can_run(job)).collect();
    if jobs.is_empty() {
        return;
    }
    let (plan, next) = (Plan { variants, jobs }, AtomicU64::new(0));
    rayon::broadcast(|_| {
        while !workshop.stop.is_due() {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let (pupil, seeds) = (lessons.pupil_at(&plan, position), plan.seeds(position));
            if seeds == 0 {
                break;
            }
            workshop.run_unit(&pupil, done.get(&pupil.unit).copied().unwrap_or(0)..seeds);
        }
    });
}

fn by_time(workshop: &Workshop, done: &BTreeMap<Unit, u32>, lessons: &Lessons) {
    let rota = Rota::new(workshop.subjects.len(), done.keys().copied());
    rayon::broadcast(|_| {
        while let Some(turn) = rota.take().filter(|_| !workshop.stop.is_due()) {
            if workshop.can_run(turn.unit.job) {
                workshop.run_unit(&lessons.pupil(turn.renew()), 0..UNIT_SEEDS);
            }
        }
    });
}

/// Books the CPU time that no test accounts for, and marks a finished run.
fn close(
    store: &Store,
    begun: &RunRecord,
    ending: &Ending,
    cpu_seconds: f64,
    elapsed: std::time::Duration,
) -> Result<(), StoreError> {
    let total = |run: &RunRecord| run.tally.cpu_seconds().total;
    let booked = store.latest()?.as_ref().map_or(0.0, total) - total(begun);
    let rest = Tally { other: (cpu_seconds - booked).max(0.0), ..Tally::default() };
    store.spend(begun.number, &rest, elapsed)?;
    match ending {
        Ending::Finished => store.finish(begun.number),
        Ending::Interrupted | Ending::Failed(_) => Ok(()),
    }
}
