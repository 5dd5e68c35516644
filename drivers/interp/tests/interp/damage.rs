//! A damaged module gives a result or a failure, and never a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use isomer_interp::{Options, bound, run};
use isomer_job::Replacement;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::corpus;

#[test]
fn no_changed_word_makes_the_interpreter_panic() {
    let options = Options { step_limit: 5000, pixels: Some(vec![[100, 100]]), ..Options::default() };
    let mut panics = Vec::new();
    for job in corpus() {
        let shader = job.subjects().next().unwrap();
        for seed in 0..if crate::is_compute(&job) { 60 } else { 20 } {
            let (mut random, mut words) = (Pcg64::seed_from_u64(seed), job[shader].words.clone());
            let [at, from] = [(); 2].map(|()| random.random_range(5..words.len()));
            words[at] = [words[from], words[at] ^ 1 << random.random_range(0..32), words[at].wrapping_add(1)]
                [seed as usize % 3];
            let damaged = [Replacement { shader, words }];
            let interpret = || match seed % 2 {
                0 => run(job.view_with(&damaged), &options).is_ok(),
                _ => bound(job.view_with(&damaged), &options).is_ok(),
            };
            panics.extend(catch_unwind(AssertUnwindSafe(interpret)).err().map(|_| (job.name.clone(), seed)));
        }
    }
    assert_eq!(panics, []);
}
