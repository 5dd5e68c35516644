//! Offers this machine's targets to a fleet, and takes a shift in each run that wants one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, process};

use async_nats::Client;
use futures_util::StreamExt;
use isomer_drivers::{Launcher, PoolError};
use isomer_harness::{DEFAULT_TIMEOUT, Rig};
use isomer_store::Limits;
use tokio::runtime;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinHandle;
use tokio::time::{interval, timeout};

use super::protocol::{CALLS, Call, Greeting, Offer, Offered, VERSION};
use super::{Access, failed, shift};
use crate::campaign::rig_settings;
use crate::config::{self, Wanted};
use crate::outage::boot_id;
use crate::stop::Phase;
use crate::{CampaignError, Event};

/// A shift ends when its coordinator has not called for this long. By then its queue is empty.
const ABANDONED: Duration = Duration::from_secs(300);
const LOOK_AROUND: Duration = Duration::from_millis(250);
/// How long a worker that leaves spends on handing its units back.
const PARTING: Duration = Duration::from_secs(5);

/// [`crate::config::Machine`] makes one.
pub struct Worker {
    access: Access,
    name: String,
    slots: u32,
    /// These run nothing. Each shift has copies, with its own names and limits.
    rigs: Vec<Rig>,
}

/// What a worker's shifts share.
pub(super) struct Post {
    pub client: Client,
    pub name: String,
    pub rigs: Vec<Rig>,
    pub offer: Offer,
    pub free_slots: Arc<Semaphore>,
    pub observe: fn(Event),
    interrupt: Arc<AtomicBool>,
    /// A target that can no longer be used ends the worker.
    pub breakdown: OnceLock<PoolError>,
}

struct Engagement {
    /// The shift ends when this is dropped.
    phase: watch::Sender<Phase>,
    shift: JoinHandle<()>,
    called: Instant,
}

/// Any worker answers here for as long as its machine has this boot id.
pub(super) fn pulse_subject(boot: &str) -> String {
    format!("isomer.up.{}", blake3::hash(boot.as_bytes()))
}

impl Worker {
    pub(crate) fn new(
        access: Access,
        name: Option<String>,
        slots: usize,
        wanted: &[Wanted],
        launcher: Launcher,
    ) -> Result<Self, CampaignError> {
        let host = || fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or("worker".into());
        let name = name.unwrap_or_else(|| format!("{}-{}", host().trim(), process::id()));
        let rigs = config::rigs(wanted, &rig_settings(launcher, DEFAULT_TIMEOUT, Limits::default()))?;
        Ok(Self { access, name, slots: slots as u32, rigs })
    }

    /// Works until `interrupt` is set.
    pub fn serve(self, interrupt: Arc<AtomicBool>, observe: fn(Event)) -> Result<(), CampaignError> {
        let Self { access, name, slots, rigs } = self;
        let runtime = runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        runtime.block_on(async {
            let client = access.connect().await?;
            let offer = Offer { slots, targets: rigs.iter().map(Offered::of).collect() };
            let targets = Vec::from_iter(offer.targets.iter().map(|target| target.name.as_str())).join(", ");
            observe(Event::Fleet(format!("{name} offers {targets} at {}, {slots} at once", access.server)));
            let free_slots = Arc::new(Semaphore::new(slots as usize));
            let post = Post { client, name, rigs, offer, free_slots, observe, interrupt, breakdown: OnceLock::new() };
            Arc::new(post).attend().await
        })
    }
}

impl Post {
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    async fn attend(self: Arc<Self>) -> Result<(), CampaignError> {
        let mut calls = self.client.subscribe(CALLS).await.map_err(failed)?;
        let mut pulses = self.client.subscribe(pulse_subject(&boot_id())).await.map_err(failed)?;
        let offer = Greeting::encode(&self.name, self.offer.clone());
        let (mut engagements, mut strangers) = (BTreeMap::<u64, Engagement>::new(), BTreeSet::new());
        let mut ticks = interval(LOOK_AROUND);
        while !self.is_interrupted() && self.breakdown.get().is_none() {
            let message = tokio::select! {
                Some(message) = calls.next() => message,
                Some(message) = pulses.next() => message,
                _ = ticks.tick() => {
                    engagements.retain(|_, engagement| engagement.called.elapsed() < ABANDONED);
                    continue;
                }
            };
            if let Some(reply) = message.reply {
                _ = self.client.publish(reply, offer.clone().into()).await;
            }
            match Greeting::<Call>::decode(&message.payload) {
                Some(Greeting { body: Some(call), .. }) => self.answer(call, &mut engagements),
                Some(Greeting { version, .. }) if strangers.insert(version.clone()) => {
                    (self.observe)(Event::Warning(format!(
                        "a coordinator runs isomer {version}, and this is {VERSION}, so it refuses this worker; install the same on both"
                    )))
                }
                _ => {}
            }
        }
        let shifts: Vec<_> = engagements.into_values().map(|engagement| engagement.shift).collect();
        _ = timeout(PARTING, async {
            futures_util::future::join_all(shifts).await;
            self.client.flush().await
        })
        .await;
        match self.breakdown.get().filter(|_| !self.is_interrupted()) {
            Some(error) => Err(error.clone().into()),
            None => Ok(()),
        }
    }

    fn answer(self: &Arc<Self>, call: Call, engagements: &mut BTreeMap<u64, Engagement>) {
        match call {
            Call::Muster => {}
            Call::Over { token } => drop(engagements.remove(&token)),
            Call::Working { token, order, phase } => {
                // A shift cannot go back to testing, as a coordinator that is started again may.
                if engagements.get(&token).is_some_and(|engagement| *engagement.phase.borrow() > phase) {
                    engagements.remove(&token);
                }
                let engagement = engagements.entry(token).or_insert_with(|| {
                    let (phase, phases) = watch::channel(phase);
                    let shift = tokio::spawn(shift::work(self.clone(), token, order, phases));
                    Engagement { phase, shift, called: Instant::now() }
                });
                engagement.called = Instant::now();
                engagement.phase.send_if_modified(|current| std::mem::replace(current, phase) != phase);
            }
        }
    }
}
