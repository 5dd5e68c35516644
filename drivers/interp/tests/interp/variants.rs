//! Variants compute what their originals do. `ISOMER_SEEDS=FIRST..END` runs other seeds, or more.

use std::ops::Range;

use isomer_fuzzcore::{Donors, FuzzOptions, Interest, Module, Original, Seed, ShrinkOptions, UniformFact, Variant};
use isomer_fuzzcore::{Features, Observations, Profile, fuzz, shrink};
use isomer_interp::{Bounds, Observed, Options, bound};
use isomer_job::{Job, OutputId, Replacement};

use crate::{corpus, is_compute};

fn seeds(usual: u64) -> Range<u64> {
    let given = std::env::var("ISOMER_SEEDS").ok();
    let ends = given.as_deref().map(|text| text.split_once("..").expect("seeds are given as FIRST..END"));
    ends.map_or(0..usual, |(first, end)| first.parse().unwrap()..end.parse().unwrap())
}

fn original(job: &Job) -> Original {
    let shader = job.subjects().next().unwrap();
    let mut original = Original::new(Module::from_words(&job[shader].words).unwrap());
    original.set_inputs_hash(1);
    for scalar in job.uniform_scalars(shader) {
        let (descriptor_set, binding, indices, words) =
            (scalar.descriptor_set, scalar.binding, scalar.indices, scalar.words);
        original.add_uniform_fact(&UniformFact { descriptor_set, binding, indices, words }).unwrap();
    }
    original
}

/// How a variant strays from its original. Losing a bound counts, since it would hide a driver's bug.
fn fault(job: &Job, before: &Bounds, variant: &Variant, options: &Options) -> Option<String> {
    let replacement = [Replacement { shader: job.subjects().next().unwrap(), words: variant.to_words() }];
    let after = match bound(job.view_with(&replacement), options) {
        Ok(done) => done.outputs,
        Err(failure) => return Some(failure.to_string()),
    };
    let outputs = (0..job.outputs.len()).map(OutputId);
    outputs.flat_map(|id| job[id].compared.components().map(move |component| (id, component))).find_map(
        |(id, component)| {
            let (old, new) = (before.allowed(id, component), after.allowed(id, component));
            let is_lost = new == isomer_interp::Allowed::Unstable && old != new;
            (is_lost || !before.overlaps(&after, id, component))
                .then(|| format!("byte {} was {old}, and is {new}", component.offset()))
        },
    )
}

fn check(is_wanted: fn(&Job) -> bool, seeds: Range<u64>) {
    let jobs = corpus();
    let modules = jobs.iter().map(|job| Module::from_words(&job[job.subjects().next().unwrap()].words).unwrap());
    let donors = Donors::new(modules.collect());
    // Some pictures have sides of 32 pixels, and some of 256.
    let grid = |step: u32| (0..9).map(move |index| [index % 3, index / 3].map(|cell| cell * step + step / 2));
    let pixels = grid(10).chain(grid(85)).collect();
    let options = Options { pixels: Some(pixels), ..Options::default() };
    let every_kind =
        FuzzOptions { profile: Profile { features: Features::ALL, ..Profile::default() }, ..FuzzOptions::default() };
    let mut faults = 0;
    for job in jobs.iter().filter(|job| is_wanted(job)) {
        let (original, mut done) = (original(job), bound(job.view(), &options).unwrap());
        let seen = done.observed.remove(&job.subjects().next().unwrap().0).filter(|_| !done.may_stray);
        let (before, loop_iterations) = (done.outputs, done.cost.loop_iterations);
        original.observe(|| seen.map(|Observed { entered, ranges }| Observations { entered, ranges, loop_iterations }));
        for seed in seeds.clone() {
            let variant = fuzz(&original, &donors, &every_kind, Seed(seed));
            let mut test = |variant: &Variant| match fault(job, &before, variant, &options) {
                Some(_) => Interest::Interesting,
                None => Interest::Boring,
            };
            if test(&variant) == Interest::Interesting {
                let shrunk =
                    shrink(&original, &variant.log, &ShrinkOptions { max_tests: 200 }, &mut test).unwrap().variant;
                eprintln!("{}, seed {seed}: {}", job.name, fault(job, &before, &shrunk, &options).unwrap());
                shrunk.log.entries().iter().for_each(|entry| eprintln!("    {:.300}", entry.to_string()));
                faults += 1;
            }
        }
    }
    assert_eq!(faults, 0);
}

#[test]
fn variants_of_compute_shaders_keep_their_meaning() {
    check(is_compute, seeds(20));
}

#[test]
fn variants_of_fragment_shaders_keep_their_meaning() {
    check(|job| !is_compute(job), seeds(8));
}
