//! Asks the interpreter about an original once, and keeps the answer.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use isomer_fuzzcore::Observations;
use isomer_interp::{Bounds, Failure, Interpreted, Observed, Options};
use isomer_job::{Job, JobView, Outputs, ShaderId};
use serde::{Deserialize, Serialize};

use crate::cache::Cache;

/// The limits for an original: a few seconds at worst.
const STEPS: u64 = 1 << 23;
const WAVE_STEPS: u64 = 1 << 22;

/// A picture that takes more steps is interpreted at this many places along each side.
const SAMPLES: u32 = 16;

/// An answer that took fewer steps is quicker to work out again than to read.
const WORTH_KEEPING: u64 = 100_000;

/// What the interpreter says of an original.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Reference {
    pub result: Result<Interpreted<Bounds>, Failure>,
    pub subgroup_size: u32,
    /// The only pixels that were interpreted, where the whole picture takes too long.
    pub sample: Option<Vec<[u32; 2]>>,
}

/// A job's references, one for each size of subgroup that makes a difference.
#[derive(Default)]
pub(crate) struct References {
    known: Mutex<Vec<Arc<Reference>>>,
    pub folder: Option<PathBuf>,
}

impl References {
    /// Gives `None` if `options.interrupt` was set meanwhile.
    pub fn get(&self, job: &Job, options: &Options) -> Option<Arc<Reference>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(reference) = known.iter().find(|reference| reference.holds_for(options.subgroup_size)) {
            return Some(reference.clone());
        }
        let cache = self.folder.as_deref().map(|folder| Cache::of(folder, job, options.subgroup_size));
        let reference = cache.as_ref().and_then(Cache::read).or_else(|| {
            let reference = Reference::work_out(job, options)?;
            cache.filter(|_| reference.steps() > WORTH_KEEPING).inspect(|cache| cache.write(&reference));
            Some(reference)
        })?;
        Some(known.push_mut(Arc::new(reference)).clone())
    }

    /// What a shader does on the job's inputs, if that is the same on every device.
    pub fn observations(&self, job: &Job, shader: ShaderId) -> Option<Observations> {
        // Any size of subgroup will do: a job to which it matters has no observations.
        let known = self.known.lock().unwrap_or_else(PoisonError::into_inner).first().cloned();
        let reference = known.or_else(|| self.get(job, &Options::default()))?;
        let is_certain =
            |done: &&Interpreted<Bounds>| reference.sample.is_none() && !done.uses_subgroups && !done.may_stray;
        let done = reference.result.as_ref().ok().filter(is_certain)?;
        let Observed { entered, ranges } = done.observed.get(&shader.0)?.clone();
        Some(Observations { entered, ranges, loop_iterations: done.cost.loop_iterations })
    }
}

impl Reference {
    fn work_out(job: &Job, options: &Options) -> Option<Self> {
        let mut options = Options { step_limit: STEPS, wave_step_limit: WAVE_STEPS, ..options.clone() };
        let mut result = bound(job.view(), &options);
        if let (Err(Failure::TooLong { in_one_wave: false, .. }), Some(pixels)) = (&result, grid(job, SAMPLES)) {
            options.pixels = Some(pixels);
            result = bound(job.view(), &options);
        }
        // Bounds pass over what only some roundings do. A write out of bounds is too dangerous for that.
        if result.as_ref().is_ok_and(|done| done.may_stray)
            && let Err(undefined @ Failure::Undefined(_)) = run(job.view(), &options)
        {
            result = Err(undefined);
        }
        let is_whole = !options.interrupt.load(std::sync::atomic::Ordering::Relaxed);
        is_whole.then_some(Self { result, subgroup_size: options.subgroup_size, sample: options.pixels })
    }

    fn holds_for(&self, subgroup_size: u32) -> bool {
        let may_depend = match &self.result {
            Ok(done) => done.uses_subgroups,
            Err(failure) => !matches!(failure, Failure::TooLong { .. }),
        };
        self.subgroup_size == subgroup_size || !may_depend
    }

    fn steps(&self) -> u64 {
        match &self.result {
            _ if self.sample.is_some() => STEPS,
            Ok(Interpreted { cost, .. }) | Err(Failure::TooLong { cost, .. }) => cost.steps,
            Err(_) => 0,
        }
    }

    /// For the job's variants. Their limits are wider, so one that passes them has changed its meaning.
    pub fn options(&self, pixels: Option<Vec<[u32; 2]>>) -> Options {
        let (step_limit, wave_step_limit) = (8 * STEPS, 8 * WAVE_STEPS);
        Options { subgroup_size: self.subgroup_size, step_limit, wave_step_limit, pixels, ..Options::default() }
    }
}

/// Pixels spread over a job's picture, `count` along each side.
pub(crate) fn grid(job: &Job, count: u32) -> Option<Vec<[u32; 2]>> {
    let [width, height] = job.pipelines.iter().filter_map(|pipeline| Some(pipeline.graphics.as_ref()?.size)).max()?;
    let along = |side: u32| (0..count).map(move |index| side * (2 * index + 1) / (2 * count));
    Some(along(height).flat_map(|y| along(width).map(move |x| [x, y])).collect())
}

pub(crate) fn bound(view: JobView, options: &Options) -> Result<Interpreted<Bounds>, Failure> {
    guarded(|| isomer_interp::bound(view, options))
}

pub(crate) fn run(view: JobView, options: &Options) -> Result<Interpreted<Outputs>, Failure> {
    guarded(|| isomer_interp::run(view, options))
}

/// A bug in the interpreter costs one opinion, and not the campaign.
fn guarded<T>(interpret: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(interpret))
        .unwrap_or_else(|_| Err(Failure::Unsupported("this job, on which it panicked".into())))
}
