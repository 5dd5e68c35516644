//! Shader jobs and their outcomes, and the readers of job files.
//!
//! Every kind of job file is lowered to one [`Job`]. A target runs a [`JobView`] of it and gives an
//! [`Outcome`].

mod model;

pub use model::*;
