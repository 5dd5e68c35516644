//! The messages of a fleet. All are data: none has a worker run a command, load a driver or set a variable.

use isomer_drivers::{Device, TargetSpec};
use isomer_harness::{Finding, Rig};
use isomer_job::Job;
use isomer_store::{Setup, finding_files};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::Wanted;
use crate::schedule::{Outcome, Unit};
use crate::stop::Phase;

/// Seeds mean other variants in other versions, so both sides must have the same.
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Every coordinator sends its call here each second, and every worker answers with its offer.
pub(super) const CALLS: &str = "isomer.call";

/// A call or an offer. Whatever else changes between versions, this is JSON with these two keys.
#[derive(Serialize, Deserialize)]
pub(super) struct Greeting<T> {
    pub version: String,
    pub name: String,
    pub body: T,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Call {
    /// A run is about to begin.
    Muster,
    /// `order` names an object.
    Working {
        token: u64,
        order: String,
        phase: Phase,
    },
    Over {
        token: u64,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Offer {
    pub slots: u32,
    pub targets: Vec<Offered>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Offered {
    pub name: String,
    /// Its API and device. A target that has a name and a tool is picked only by that name.
    pub class: Option<TargetSpec>,
    /// Without its long lists.
    pub device: Device,
}

/// Which of a worker's targets may serve a lane. It is only ever compared with those.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Pick {
    pub name: String,
    device: Option<TargetSpec>,
}

/// All that a worker needs for the units of a run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(super) setup: Setup,
    /// For each of the setup's targets.
    pub(super) picks: Vec<Pick>,
    /// In the form that is checked as it is read.
    pub(super) jobs: Vec<String>,
    pub(super) donors: Vec<String>,
    pub(super) bundles: Vec<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ticket {
    pub unit: Unit,
    /// Names an object.
    pub lessons: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Outcome(Outcome),
    /// Names an object, which is a report too large for a message.
    Stored(String),
    Panic,
}

impl<T: Serialize + DeserializeOwned> Greeting<T> {
    pub fn encode(name: &str, body: T) -> Vec<u8> {
        json(&Self { version: VERSION.into(), name: name.into(), body })
    }

    /// The body is `None` if the sender has another version.
    pub fn decode(bytes: &[u8]) -> Option<Greeting<Option<T>>> {
        #[derive(Deserialize)]
        struct Head {
            version: String,
            name: String,
        }
        let Head { version, name } = serde_json::from_slice(bytes).ok()?;
        let whole = serde_json::from_slice::<Self>(bytes).ok().filter(|_| version == VERSION);
        Some(Greeting { version, name, body: whole.map(|whole| whole.body) })
    }
}

pub(super) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("messages have only text for keys")
}

impl Offered {
    pub fn of(rig: &Rig) -> Self {
        let target = rig.target();
        let (properties, features, extensions) = Default::default();
        Self {
            name: target.name.clone(),
            class: (target.spelling.is_none() || rig.settings.through.is_none()).then(|| target.class()),
            device: Device { properties, features, extensions, ..target.device.clone() },
        }
    }
}

impl Pick {
    pub fn of(Wanted { name, spec, through }: &Wanted) -> Self {
        let name = name.clone().or(spec.as_ref().map(ToString::to_string)).unwrap_or_default();
        Self { name, device: spec.clone().filter(|_| through.is_none()) }
    }

    /// Lower is a better fit.
    pub fn fit(&self, Offered { name, class, device }: &Offered) -> Option<u8> {
        let is_class = |class: &TargetSpec| class.to_string().eq_ignore_ascii_case(&self.name);
        let is_covered = |class| self.device.as_ref().is_some_and(|spec| spec.covers(class, device));
        let fits = [name.eq_ignore_ascii_case(&self.name), class.iter().any(is_class), class.iter().any(is_covered)];
        (0..).zip(fits).find_map(|(rank, fits)| fits.then_some(rank))
    }

    /// The index of the target that fits best.
    pub fn choose(&self, targets: &[Offered]) -> Option<usize> {
        let fits = targets.iter().enumerate().filter_map(|(index, target)| Some((self.fit(target)?, index)));
        fits.min().map(|(_, index)| index)
    }
}

impl Order {
    pub fn new<'a>(
        setup: &Setup,
        wanted: &[Wanted],
        jobs: impl Iterator<Item = &'a Job>,
        donors: &[Job],
        bundles: &[Finding],
    ) -> Self {
        // A lane that the muster named after a device is for that device alone.
        let pick = |(name, device): &(String, Device)| {
            let asked = wanted.iter().filter(|wanted| wanted.name.is_some() || device.name.is_empty());
            asked.map(Pick::of).find(|pick| pick.name == *name).unwrap_or(Pick { name: name.clone(), device: None })
        };
        Self {
            setup: Setup { wanted: Vec::new(), baseline_file: None, ..setup.clone() },
            picks: setup.targets.iter().map(pick).collect(),
            jobs: jobs.map(Job::to_json).collect(),
            donors: donors.iter().map(Job::to_json).collect(),
            bundles: bundles.iter().map(|finding| finding_files(finding).to_zip("")).collect(),
        }
    }
}
