//! The interpreter's CPU time on the built-in corpus, and how much of the outputs it pins down.

use std::collections::BTreeMap;

use isomer_campaigns::corpus;
use isomer_harness::cpu;
use isomer_interp::{Options, bound, run};
use isomer_job::Job;

const REPEATS: usize = 5;

/// The least time of several runs, in milliseconds.
fn fastest<T>(work: impl Fn() -> T) -> f64 {
    (0..REPEATS).map(|_| cpu::measure(&work).1 * 1e3).fold(f64::INFINITY, f64::min)
}

/// Steps, the three times, and the percentages of scalars that are exact and unstable.
fn figures(job: &Job) -> [f64; 6] {
    let (whole, one_pixel) = (Options::default(), Options { pixels: Some(vec![[16, 16]]), ..Options::default() });
    let done = bound(job.view(), &whole).expect("the corpus is well defined");
    let census = done.outputs.census(job);
    let share = |count| 100.0 * count as f64 / (census.exact + census.bounded + census.unstable) as f64;
    let [bounds, pixel] = [&whole, &one_pixel].map(|options| fastest(|| bound(job.view(), options)));
    let nearest = fastest(|| run(job.view(), &whole));
    [done.cost.steps as f64, nearest, bounds, pixel, share(census.exact), share(census.unstable)]
}

pub fn measure() {
    let mut by_size: BTreeMap<Option<[u32; 2]>, Vec<[f64; 6]>> = BTreeMap::new();
    for job in corpus::jobs() {
        let size = job.pipelines.iter().find_map(|pipeline| Some(pipeline.graphics.as_ref()?.size));
        by_size.entry(size).or_default().push(figures(&job));
    }
    println!("| Jobs | Steps | Nearest, ms | Bounds, ms | Bounds of one pixel, ms | Exact | Unstable |");
    println!("|---|{}", "--:|".repeat(6));
    for (size, jobs) in by_size {
        let [steps, nearest, bounds, pixel, exact, unstable] =
            std::array::from_fn(|index| jobs.iter().map(|job| job[index]).sum::<f64>() / jobs.len() as f64);
        let (sort, pixel) = match size {
            Some([width, height]) => (format!("pictures of {width}×{height}"), format!("{pixel:.1}")),
            None => ("compute jobs".into(), String::new()),
        };
        let count = jobs.len();
        println!(
            "| {count} {sort} | {steps:.0} | {nearest:.1} | {bounds:.1} | {pixel} | {exact:.0}% | {unstable:.0}% |"
        );
    }
}
