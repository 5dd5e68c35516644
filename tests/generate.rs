//! `isomer generate`.

use isomer_fuzzcore::{Features, Profile};
use isomer_harness::Subject;
use isomer_job::{LoadOptions, discover, load};

use crate::sandbox::Sandbox;

#[test]
fn written_jobs_load_as_the_jobs_that_their_seeds_give() {
    let sandbox = Sandbox::new();
    sandbox.isomer("generate --seed 100 --count 30 --out new/jobs").exits(0).prints("30 jobs, from seed 100");
    // The copy of a shader is no part of its job.
    let copies = ["comp", "frag", "vert"].map(|stage| sandbox.path(format!("new/jobs/generated-100.{stage}.spv")));
    assert_eq!(copies.iter().filter(|copy| std::fs::remove_file(copy).is_ok()).count(), 1);
    let paths = discover(&sandbox.path("new/jobs"));
    assert_eq!(paths.len(), 30);
    for (seed, path) in (100..).zip(paths) {
        let wanted = Subject::generated(seed, Profile { features: Features::ALL, ..Profile::default() }).job;
        assert_eq!(load(&path.unwrap(), &LoadOptions::default()).unwrap(), *wanted);
    }
}

#[test]
fn variants_of_generated_jobs_are_valid_and_sound() {
    let sandbox = Sandbox::new();
    sandbox.isomer("generate --seed 0 --count 100 --out made").exits(0);
    sandbox.isomer("run made --target reference --variants 300 --seed 1 --jobs 1").exits(0);
    let summary = sandbox.summary("isomer-results");
    assert_eq!([&summary["tests_run"], &summary["invalid_variants"], &summary["unsound_variants"]], [300, 0, 0]);
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("taken", b"");
    sandbox.isomer("generate --out taken/jobs").exits(2).complains("taken/jobs: ");
}
