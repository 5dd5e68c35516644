//! The reference interpreter: what a job computes, whether that is defined, and how far a correct
//! driver may stray from it.
//!
//! [`run`] rounds every float to nearest and gives bytes, as a driver does. [`bound`] runs the same
//! engine on intervals, and gives the values that Vulkan allows for each element of the outputs.
//!
//! A module is indexed by `module`. `lower` turns each block, when it is first reached, into steps on
//! scalar registers. A `wave` runs those steps for 64 invocations at once, `stage` feeds waves from
//! dispatches and draws, and `world` holds what invocations share.

mod bounds;
mod commands;
mod failure;
mod lower;
mod memory;
mod module;
mod observe;
mod register;
mod sample;
mod span;
mod stage;
mod value;
mod wave;
mod world;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use isomer_job::{JobView, Outputs};
use serde::{Deserialize, Serialize};

pub use bounds::{Allowed, Bounds, Census};
pub use failure::{Failure, Hazard, Sink, Site, UndefinedBehaviour};
pub use observe::Observed;

use memory::Hindsight;
use world::Mode;

#[derive(Clone, Debug)]
pub struct Options {
    /// A power of two up to 64. A stage that requires a size gets that one.
    pub subgroup_size: u32,
    /// The most [`Cost::steps`] for the whole job.
    pub step_limit: u64,
    /// The most for one wave. A wave that takes more has most likely met an endless loop.
    pub wave_step_limit: u64,
    /// Shade only the 4 by 4 blocks that hold these pixels, given as `[x, y]`, in draws whose only effect is on an
    /// output image. The other pixels are then unstable in [`bound`], and unwritten in [`run`].
    pub pixels: Option<Vec<[u32; 2]>>,
    /// Once this is set, the job ends as if it were too long.
    pub interrupt: Arc<AtomicBool>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            subgroup_size: 32,
            step_limit: 1 << 27,
            wave_step_limit: 1 << 23,
            pixels: None,
            interrupt: Arc::default(),
        }
    }
}

/// A job that ran to its end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interpreted<T> {
    pub outputs: T,
    pub cost: Cost,
    /// The outputs may depend on the size of subgroups, and on how a driver forms them.
    pub uses_subgroups: bool,
    /// An access may have been out of bounds. The outputs allow for that, but it could still crash a driver.
    pub may_stray: bool,
    /// From [`bound`] alone: what each shader did, by its position in the job.
    pub observed: BTreeMap<usize, Observed>,
}

/// The work that a job took. It is the same on every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// A step is one scalar operation for a wave of up to 64 invocations.
    pub steps: u64,
    /// The most loop iterations of one wave, for a driver that runs both sides of every branch under a mask. So an
    /// iteration also counts each loop within its own, whether or not that is reached.
    pub loop_iterations: u64,
}

/// Runs a job with every float rounded to nearest.
pub fn run(job: JobView, options: &Options) -> Result<Interpreted<Outputs>, Failure> {
    let done = commands::execute(job, options, Mode::Nearest, &mut Hindsight::default())?;
    Ok(done.map(|outputs| outputs.into_iter().map(|m| m.into_bytes()).collect()))
}

/// Finds every result that Vulkan's precision rules and the order of invocations allow.
///
/// Undefined behaviour on a path that only some roundings take makes values unstable here, and is
/// not a failure.
pub fn bound(job: JobView, options: &Options) -> Result<Interpreted<Bounds>, Failure> {
    const MOST_PASSES: usize = 6;
    let mut hindsight = Hindsight::default();
    for _ in 0..MOST_PASSES {
        let done = commands::execute(job, options, Mode::Bounds, &mut hindsight)?;
        if !hindsight.take_news() {
            return Ok(done.map(Bounds::new));
        }
    }
    Err(Failure::Unsupported("a long chain of accesses whose order is not fixed".into()))
}

impl<T> Interpreted<T> {
    fn map<U>(self, convert: impl FnOnce(T) -> U) -> Interpreted<U> {
        let Self { outputs, cost, uses_subgroups, may_stray, observed } = self;
        Interpreted { outputs: convert(outputs), cost, uses_subgroups, may_stray, observed }
    }
}
