//! Who is in the fleet, as their answers to the coordinator's calls tell.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use isomer_drivers::Device;

use super::protocol::{Greeting, Offer, Offered, Pick, VERSION};
use crate::Event;
use crate::config::Wanted;
use crate::event::Observer;

/// A worker that has not answered for this long has left.
const ABSENCE: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(super) struct Roster {
    workers: BTreeMap<String, (Offer, Instant)>,
    refused: BTreeSet<String>,
}

impl Roster {
    /// Takes in an answer, and gives the worker's name if it is new.
    pub fn hear(&mut self, answer: &[u8], observe: Observer) -> Option<String> {
        let Greeting { version, name, body } = Greeting::<Offer>::decode(answer)?;
        let Some(offer) = body else {
            if self.refused.insert(name.clone()) {
                observe(Event::Warning(format!(
                    "the worker {name} is refused: it runs isomer {version}, and this is {VERSION}; install the same on both"
                )));
            }
            return None;
        };
        let is_new = self.workers.get(&name).is_none_or(|(known, _)| known.targets != offer.targets);
        if is_new {
            let targets = Vec::from_iter(offer.targets.iter().map(|own| format!("{} ({})", own.name, own.device.name)));
            observe(Event::Fleet(format!("{name} joins, with {} at once on {}", offer.slots, targets.join(", "))));
        }
        self.workers.insert(name.clone(), (offer, Instant::now()));
        is_new.then_some(name)
    }

    pub fn drop_absent(&mut self, observe: Observer) {
        for (name, _) in self.workers.extract_if(.., |_, (_, heard)| heard.elapsed() > ABSENCE) {
            observe(Event::Fleet(format!("{name} has left")));
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.workers.keys().cloned().collect()
    }

    fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.workers.values().map(|(offer, _)| offer)
    }

    /// How many units the fleet can run at once in a lane.
    pub fn slots(&self, pick: &Pick) -> usize {
        self.offers().filter(|offer| pick.choose(&offer.targets).is_some()).map(|offer| offer.slots as usize).sum()
    }

    /// A worker's slots, and its device for each lane that it serves.
    pub fn service(&self, name: &str, picks: &[Pick]) -> Option<(u32, Vec<(String, Device)>)> {
        let (Offer { slots, targets }, _) = self.workers.get(name)?;
        let served = |pick: &Pick| Some((pick.name.clone(), targets[pick.choose(targets)?].device.clone()));
        Some((*slots, picks.iter().filter_map(served).collect())).filter(|(_, lanes): &(_, Vec<_>)| !lanes.is_empty())
    }

    /// The targets that `wanted` stands for: itself if it has a name, and otherwise each device that it picks.
    pub fn lanes(&self, wanted: &Wanted) -> BTreeMap<String, Device> {
        let pick = Pick::of(wanted);
        let fitting = self.offers().flat_map(|offer| &offer.targets).filter_map(|own| Some((pick.fit(own)?, own)));
        let lane = |(fit, own): (u8, &Offered)| match &own.class {
            _ if wanted.name.is_some() => (pick.name.clone(), own.device.clone()),
            Some(class) if fit > 0 => (class.to_string(), own.device.clone()),
            _ => (own.name.clone(), own.device.clone()),
        };
        fitting.map(lane).collect()
    }

    /// Says that no worker has `target`, and what they do have.
    pub fn lack(&self, target: &str) -> String {
        let offered = BTreeSet::from_iter(self.offers().flat_map(|offer| &offer.targets).map(|own| own.name.as_str()));
        match Vec::from_iter(offered).join(", ") {
            others if others.is_empty() => format!("no worker has {target}: none has answered; start `isomer worker`"),
            others => format!("no worker has {target}; the fleet has {others}"),
        }
    }
}
