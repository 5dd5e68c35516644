//! The interpreter's CPU time on each job of the built-in corpus, and how much of the outputs it pins down.

use isomer_campaigns::corpus;
use isomer_harness::cpu;
use isomer_interp::{Options, bound, run};

const REPEATS: usize = 5;

/// The least time of several runs, in milliseconds.
fn fastest<T>(work: impl Fn() -> T) -> f64 {
    (0..REPEATS).map(|_| cpu::measure(&work).1 * 1e3).fold(f64::INFINITY, f64::min)
}

pub fn measure() {
    println!("| Job | Steps | Nearest, ms | Bounds, ms | Ratio | Bounds of one pixel, ms | Exact | Unstable |");
    println!("|---|{}", "--:|".repeat(7));
    let (whole, one_pixel) = (Options::default(), Options { pixels: Some(vec![[128, 128]]), ..Options::default() });
    for job in corpus::jobs() {
        let done = bound(job.view(), &whole).expect("the corpus is well defined");
        let census = done.outputs.census(&job);
        let share = |count| 100.0 * count as f64 / (census.exact + census.bounded + census.unstable) as f64;
        let (nearest, bounds) = (fastest(|| run(job.view(), &whole)), fastest(|| bound(job.view(), &whole)));
        let draws = job.pipelines.iter().any(|pipeline| pipeline.graphics.is_some());
        let pixel = if draws { format!("{:.1}", fastest(|| bound(job.view(), &one_pixel))) } else { String::new() };
        println!(
            "| `{}` | {} | {nearest:.1} | {bounds:.1} | {:.1} | {pixel} | {:.0}% | {:.0}% |",
            job.name,
            done.cost.steps,
            bounds / nearest,
            share(census.exact),
            share(census.unstable)
        );
    }
}
