//! Sets a run up, or resumes it, and sees it through.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use isomer_drivers::{Device, Launcher, Through};
use isomer_harness::{Finding, Rig, RigSettings, cpu};
use isomer_store::{
    Baseline, Budget, GENERATED, Limits, Recipe, RunRecord, Setup, Shard, Skip, SkippedJob, Store, StoreError, Supply,
    Tally, matches,
};
use rayon::ThreadPoolBuilder;

use crate::config::toml_file::TomlFile;
use crate::config::{self, Override, Wanted};
use crate::event::Observer;
use crate::fleet::{Access, Coordinator, Order, Server};
use crate::inputs::Inputs;
use crate::schedule::Ledger;
use crate::stop::Stop;
use crate::workshop::Workshop;
use crate::{CampaignError, Event, baseline, corpus, local};

/// Jobs, seeds and targets under a budget. [`crate::config::Settings`] makes one.
pub struct Campaign {
    pub(crate) name: String,
    pub(crate) file: Option<TomlFile>,
    /// Jobs and folders of jobs. With none, the built-in corpus.
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) donors: Vec<PathBuf>,
    pub(crate) generated: Supply,
    pub(crate) wanted: Vec<Wanted>,
    pub(crate) through: Option<Through>,
    pub(crate) launcher: Launcher,
    pub(crate) budget: Budget,
    pub(crate) shard: Option<Shard>,
    pub(crate) recipe: Recipe,
    pub(crate) overrides: Vec<Override>,
    pub(crate) checks_overrides: bool,
    pub(crate) limits: Limits,
    pub(crate) baseline: Option<PathBuf>,
    pub(crate) fleet: Option<Access>,
    /// How long a target may have no worker.
    pub(crate) wait: Duration,
    /// With none, that of the run that is resumed, or else a random one.
    pub seed: Option<u64>,
    pub workers: usize,
    /// The results folder.
    pub out: PathBuf,
    pub prints_json: bool,
}

/// How a run that started has ended. The store holds all that was done.
#[derive(Debug)]
pub enum Ending {
    Finished,
    Interrupted,
    Failed(CampaignError),
}

/// Who runs the units.
enum Hands {
    Local(Vec<Rig>),
    Fleet(Box<Coordinator>),
}

impl Campaign {
    pub fn server(&self) -> Option<&Server> {
        self.fleet.as_ref().map(|access| &access.server)
    }

    /// The setup that a run would have. Nothing is run or written, and a fleet is not asked for its devices.
    pub fn plan(&self, observe: Observer) -> Result<Setup, CampaignError> {
        Store::check_campaign(&self.out, &self.name)?;
        let (mut setup, _) = self.setup()?;
        if self.fleet.is_none() {
            setup.targets = devices(&self.rigs()?);
        }
        self.load(&mut setup, observe)?;
        Ok(setup)
    }

    /// Runs until the budget is spent or `interrupt` is set. After an error nothing has been written.
    pub fn run(&self, interrupt: &AtomicBool, observe: Observer) -> Result<(Store, Ending), CampaignError> {
        let workers = ThreadPoolBuilder::new().num_threads(self.workers).build()?;
        workers.install(|| self.run_on_workers(interrupt, observe))
    }

    fn run_on_workers(&self, interrupt: &AtomicBool, observe: Observer) -> Result<(Store, Ending), CampaignError> {
        let cpu_at_start = cpu::process_seconds();
        let (mut setup, bundles) = self.setup()?;
        Store::check_campaign(&self.out, &self.name)?;
        let store = Store::open(&self.out)?;
        let mut unfinished = store.as_ref().map(Store::resumable).transpose()?.flatten();
        let mut hands = match &self.fleet {
            None => Hands::Local(self.rigs()?),
            Some(access) => Hands::Fleet(Box::new(Coordinator::connect(access, self.wait)?)),
        };
        if let Hands::Local(rigs) = &hands {
            setup.targets = devices(rigs);
        }

        // Bare shaders are filled from the seed, so that is settled before the jobs are known.
        unfinished.take_if(|run| !begins_alike(&run.setup, &setup));
        let earlier_seed = unfinished.as_ref().map(|run| run.setup.seed);
        setup.seed = self.seed.or(earlier_seed).unwrap_or_else(|| rand::random::<u32>().into());
        let cpu_before_loading = cpu::process_seconds();
        let inputs = self.load(&mut setup, observe)?;
        let loading = Tally { vet: cpu::process_seconds() - cpu_before_loading, ..Tally::default() };
        if let Hands::Fleet(coordinator) = &mut hands {
            let earlier = unfinished.as_ref().map(|run| run.setup.targets.clone());
            setup.targets = earlier.unwrap_or_default();
            if unfinished.as_ref().is_none_or(|run| run.setup != setup) {
                setup.targets = coordinator.muster(&self.wanted, self.budget, interrupt, observe)?;
            }
        }
        if interrupt.load(Ordering::Relaxed) {
            return Err(CampaignError::Interrupted);
        }

        let store = store.map_or_else(|| Store::create(&self.out), Ok)?;
        store.claim(&self.name)?;
        let resumed = unfinished.filter(|run| run.setup == setup);
        let is_resumed = resumed.is_some();
        let run = resumed.map_or_else(|| store.begin(&setup), Ok)?;
        store.skip(run.number, &skipped(&inputs, &setup))?;
        store.spend(run.number, &loading, run.elapsed)?;
        let ledger = Ledger::open(&store, &run, observe)?;
        observe(Event::Started { run: &run, resumed: is_resumed, findings: ledger.findings() });

        let stop = Stop::new(&run, interrupt);
        let jobs = || inputs.subjects.iter().map(|subject| &*subject.job);
        // Children count towards this process's time only once they have ended, as they do with their workshop.
        match hands {
            Hands::Fleet(coordinator) => {
                let order = Order::new(&setup, &self.wanted, jobs(), &inputs.donors, &bundles);
                coordinator.work(ledger, &order, &stop, observe);
            }
            Hands::Local(rigs) => {
                let donors = corpus::donors_with(jobs().chain(&inputs.donors));
                let (rigs, jobs) = (rigs.into_iter().map(Some), inputs.subjects.into_iter().map(Into::into));
                let workshop = Workshop::new(setup, rigs.collect(), jobs.collect(), donors, bundles);
                local::work(ledger, &workshop, &stop, observe);
            }
        }
        let elapsed = stop.elapsed();
        let ending = stop.ending();
        let own_cpu = self.fleet.is_none().then(|| cpu::process_seconds() - cpu_at_start);
        let closed = close(&store, &run, &ending, own_cpu, elapsed);
        Ok((store, closed.map_or_else(|error| Ending::Failed(error.into()), |()| ending)))
    }

    fn rigs(&self) -> Result<Vec<Rig>, CampaignError> {
        let settings = rig_settings(self.launcher.clone(), self.recipe.timeout, self.limits);
        Ok(config::rigs(&self.wanted, &settings)?)
    }

    /// The setup, less its seed, its devices and its jobs; and the baseline's bundles.
    fn setup(&self) -> Result<(Setup, Vec<Finding>), CampaignError> {
        let (mut baseline, bundles): (Baseline, _) =
            self.baseline.as_deref().map(baseline::read).transpose()?.unwrap_or_default();
        let left_out = self.overrides.iter().filter(|own| own.settings.skip);
        baseline.skips.extend(left_out.map(|own| Skip { job: own.jobs.clone(), target: None, note: None }));
        let setup = Setup {
            isomer_version: env!("CARGO_PKG_VERSION").into(),
            campaign: self.name.clone(),
            seed: self.seed.unwrap_or_default(),
            budget: self.budget,
            shard: self.shard,
            generated: self.generated,
            recipe: self.recipe.clone(),
            overrides: BTreeMap::new(),
            limits: self.limits,
            through: self.through.as_ref().map(ToString::to_string),
            wanted: self.wanted.iter().map(ToString::to_string).collect(),
            on_fleet: self.fleet.is_some(),
            targets: Vec::new(),
            jobs: Vec::new(),
            jobs_hash: String::new(),
            baseline,
            baseline_file: self.baseline.as_deref().map(absolute),
        };
        Ok((setup, bundles))
    }

    /// Reads the jobs, and puts them into `setup`.
    fn load(&self, setup: &mut Setup, observe: Observer) -> Result<Inputs, CampaignError> {
        let mut inputs = match self.generated {
            Supply::Percent(100) => Inputs::default(),
            _ => Inputs::load(&self.inputs, setup.seed)?,
        };
        inputs.add_donors(&self.donors, setup.seed)?.iter().chain(&inputs.refused).for_each(|job| {
            observe(Event::Refused(job));
        });
        if inputs.subjects.is_empty() && !inputs.refused.is_empty() {
            let lacks_tool = inputs.refused.iter().all(|job| job.lacks_tool);
            return Err(CampaignError::AllRefused { lacks_tool });
        }
        setup.jobs = inputs.subjects.iter().map(|subject| subject.job.name.clone()).collect();
        setup.jobs_hash = inputs.hash();
        inputs.subjects.iter_mut().for_each(|subject| subject.keep_vetting_in(self.out.join("vetted")));

        let names = || setup.jobs.iter().map(String::as_str).chain([GENERATED]);
        for own in &self.overrides {
            let jobs: Vec<_> = names().filter(|job| matches(&own.jobs, job)).collect();
            let fits_refused = inputs.refused.iter().any(|refused| matches(&own.jobs, &refused.job));
            if jobs.is_empty() && !fits_refused && self.checks_overrides {
                return Err(self.no_such_job(&own.jobs, names()));
            }
            jobs.into_iter()
                .for_each(|job| own.apply(setup.overrides.entry(job.into()).or_insert(self.recipe.clone())));
        }
        Ok(inputs)
    }
}

pub(crate) fn rig_settings(launcher: Launcher, timeout: Duration, limits: Limits) -> RigSettings {
    let Limits { memory_bytes, runs_in_flight } = limits;
    RigSettings { launcher, through: None, timeout, memory_bytes, runs_in_flight }
}

fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or(path.into())
}

fn devices(rigs: &[Rig]) -> Vec<(String, Device)> {
    rigs.iter().map(|rig| (rig.target().name.clone(), rig.target().device.clone())).collect()
}

/// Whether two setups agree in all that is known before the jobs are read and a fleet is asked.
fn begins_alike(earlier: &Setup, now: &Setup) -> bool {
    let Setup { seed, jobs, jobs_hash, overrides, targets, .. } = earlier.clone();
    let targets = if now.on_fleet { targets } else { now.targets.clone() };
    *earlier == Setup { seed, jobs, jobs_hash, overrides, targets, ..now.clone() }
}

fn skipped(inputs: &Inputs, setup: &Setup) -> Vec<SkippedJob> {
    let pairs = inputs.refused.iter().flat_map(|job| setup.targets.iter().map(move |(target, _)| (job, target)));
    pairs
        .map(|(refused, target)| SkippedJob {
            job: refused.job.clone(),
            target: target.clone(),
            reason: refused.reason.clone(),
        })
        .collect()
}

/// Books the CPU time that no test accounts for, where this process ran them all, and marks a finished run.
fn close(
    store: &Store,
    begun: &RunRecord,
    ending: &Ending,
    cpu_seconds: Option<f64>,
    elapsed: Duration,
) -> Result<(), StoreError> {
    let total = |run: &RunRecord| run.tally.cpu_seconds().total;
    let booked = store.latest()?.as_ref().map_or(0.0, total) - total(begun);
    let rest = Tally { other: cpu_seconds.map_or(0.0, |seconds| (seconds - booked).max(0.0)), ..Tally::default() };
    store.spend(begun.number, &rest, elapsed)?;
    match ending {
        Ending::Finished => store.finish(begun.number),
        Ending::Interrupted | Ending::Failed(_) => Ok(()),
    }
}
