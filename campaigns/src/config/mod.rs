//! What users write: flags, campaign files and workers' files.

mod campaign_file;
mod resolve;
mod settings;
mod starter;
mod targets;
pub(crate) mod toml_file;
pub mod values;

pub use resolve::DEFAULT_FOLDER;
pub(crate) use resolve::Override;
pub use resolve::is_campaign_file;
pub use settings::{Machine, Settings};
pub use starter::starter;
pub use targets::UnknownTarget;
pub(crate) use targets::{Wanted, rigs};
pub use toml_file::{FileError, Place};
