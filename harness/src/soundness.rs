//! Tests that variants of generated jobs are valid and compute what their originals do, and so do parts of their logs.
//! `ISOMER_SEEDS=FIRST..END` runs other seeds, or more.

use isomer_fuzzcore::{
    Donors, Features, FuzzOptions, Interest, Log, Profile, Reader, Seed, ShrinkOptions, Strictness, Variant, fuzz,
    replay, shrink,
};
use isomer_interp::{Options, bound};
use isomer_job::{OutputId, Replacement};

use crate::Subject;
use crate::generated::tests::seeds;
use crate::subject::complaint;

/// Generated jobs have one right answer, so a variant has to have exactly that.
fn fault(subject: &Subject, variant: &Variant, validates: bool) -> Option<String> {
    let (job, words) = (&subject.job, variant.to_words());
    if let Some(complaint) = validates.then(|| complaint(&words).unwrap()).flatten() {
        return Some(complaint);
    }
    let reference = subject.references.get(job, &Options::default()).unwrap();
    let before = &reference.result.as_ref().unwrap().outputs;
    let after = match bound(job.view_with(&[Replacement { shader: subject.shader(0), words }]), &Options::default()) {
        Ok(done) => done.outputs,
        Err(failure) => return Some(failure.to_string()),
    };
    let mut places =
        (0..job.outputs.len()).map(OutputId).flat_map(|id| job[id].compared.components().map(move |at| (id, at)));
    places.find_map(|(id, at)| {
        let (old, new) = (before.allowed(id, at), after.allowed(id, at));
        (old != new).then(|| format!("byte {} of {} was {old}, and is {new}", at.offset(), job[id].name))
    })
}

#[test]
fn variants_of_generated_jobs_are_valid_and_keep_their_meaning() {
    let profile = Profile { reader: Reader::SpirV, features: Features::ALL };
    let module_of = |subject: &Subject| subject.original(subject.shader(0)).module().clone();
    let donors = Donors::new((0..8).map(|seed| module_of(&Subject::generated(seed, profile))).collect());
    let options = FuzzOptions { profile, ..FuzzOptions::default() };
    let mut faults = Vec::new();
    for seed in seeds(0..300) {
        let subject = Subject::generated(seed, profile);
        let original = subject.original(subject.shader(0));
        original.observe(|| subject.references.observations(&subject.job, subject.shader(0)));
        let whole = fuzz(original, &donors, &options, Seed(seed));
        let kept = whole.log.entries().iter().zip(seed..).filter(|(_, number)| number % (3 + seed % 20) != 0);
        let part: Log = kept.map(|(entry, _)| entry.clone()).collect();
        let part = replay(original, &part, Strictness::Strict).variant;
        // The validator takes longer than all the rest.
        for (variant, validates) in [(whole, seed % 2 == 0), (part, seed % 2 == 1)] {
            let mut test = |variant: &Variant| match fault(&subject, variant, validates) {
                Some(_) => Interest::Interesting,
                None => Interest::Boring,
            };
            if let Ok(shrunk) = shrink(original, &variant.log, &ShrinkOptions { max_tests: 100 }, &mut test) {
                let log: String = shrunk
                    .variant
                    .log
                    .entries()
                    .iter()
                    .map(|entry| format!("\n    {:.300}", entry.to_string()))
                    .collect();
                faults.push(format!("seed {seed}: {}{log}", fault(&subject, &shrunk.variant, validates).unwrap()));
            }
        }
        assert!(faults.len() < 8, "{}", faults.join("\n"));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
