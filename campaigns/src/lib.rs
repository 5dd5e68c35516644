//! Many tests: jobs, seeds and targets under a budget, recorded as they are done.
//!
//! `schedule` decides the units, and `workshop` runs them. `local` and `fleet` carry units from one to the other.

mod baseline;
mod campaign;
pub mod config;
pub mod corpus;
mod error;
mod event;
pub mod fleet;
mod inputs;
mod local;
mod outage;
mod schedule;
mod stop;
mod workshop;

pub use baseline::{Acceptance, Change};
pub use campaign::{Campaign, Ending};
pub use error::CampaignError;
pub use event::{Event, Observer};
pub use inputs::Refused;
