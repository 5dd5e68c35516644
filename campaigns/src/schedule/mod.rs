//! Decides which units a run has and what each may learn from, on one machine and on a fleet alike.

mod history;
mod ledger;
mod planner;
mod prices;
mod quota;
mod rota;
mod steering;
mod unit;

pub(crate) use history::Lessons;
pub(crate) use ledger::{Assignment, Ledger, Outcome};
pub(crate) use unit::{Task, Test, Unit, offsets_of};
