//! Checks of a job: against itself, against its shaders, and against its outputs.

mod bindings;
mod consistency;
mod expectations;

pub use bindings::Mismatch;
pub use consistency::Inconsistency;
pub use expectations::Unmet;
pub(crate) use expectations::root_mean_square;
