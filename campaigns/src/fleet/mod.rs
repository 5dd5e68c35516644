//! Carries a run's units to workers on other machines, and their outcomes back, through NATS JetStream.

mod access;
mod channel;
mod coordinator;
mod protocol;
mod roster;
mod shift;
mod worker;

use std::fmt::Display;
use std::time::Duration;

pub use access::Server;
pub(crate) use access::{Access, mask_secrets};
pub(crate) use coordinator::Coordinator;
pub(crate) use protocol::Order;
pub use worker::Worker;

#[derive(Debug, thiserror::Error)]
pub enum FleetError {
    #[error("`{0}` is not a server's address; write one such as nats://host:4222 or tls://host")]
    Address(Server),
    #[error("cannot use {}: {cause}", .path.display())]
    File { path: std::path::PathBuf, cause: std::io::Error },
    #[error("cannot connect to {server}: {cause}")]
    Connect { server: Server, cause: String },
    #[error("{server} has no JetStream for this account ({cause}); start it as `nats-server -js`")]
    NoJetStream { server: Server, cause: String },
    #[error("no worker has had {targets} for {}", humantime::format_duration(*.waited))]
    NoWorker { targets: String, waited: Duration },
    #[error("the fleet's server failed: {0}")]
    Server(String),
}

fn failed(cause: impl Display) -> FleetError {
    FleetError::Server(cause.to_string())
}
