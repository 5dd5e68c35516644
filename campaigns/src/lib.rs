//! Many tests: jobs, seeds and targets under a budget, recorded as they are done.

mod campaign;
pub mod corpus;
mod event;
mod inputs;
mod lessons;
mod plan;
mod rota;
mod stop;
mod worker;

pub use campaign::{Campaign, CampaignError, Ending};
pub use event::Event;
pub use inputs::Refused;
