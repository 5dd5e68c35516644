//! spirv-fuzz replays our logs as we do. These tests need its binary in `SPIRV_FUZZ`.

use std::fs;
use std::process::Command;

use isomer_fuzzcore::{FuzzOptions, Kinds, Log, Module, Seed, Strictness, fuzz, replay};

use crate::golden::is_same_up_to_order;
use crate::properties::thinned;
use crate::shaders::{DONORS, SHADERS, Shader};
use crate::{read_module, seeds};

fn assert_agreement(edit: impl Fn(&Shader, Log, Seed) -> Log) {
    let Some(peer) = std::env::var_os("SPIRV_FUZZ") else {
        return eprintln!("skipped: SPIRV_FUZZ is not set");
    };
    let readable = SHADERS.iter().filter(|shader| matches!(shader.environment, "vulkan1.0" | "vulkan1.1"));
    let folder = tempfile::tempdir().unwrap();
    let agrees = |shader: &Shader, log: &Log| {
        fs::copy(&shader.path, folder.path().join("in.spv")).unwrap();
        fs::write(folder.path().join("in.facts"), &shader.facts).unwrap();
        fs::write(folder.path().join("log"), log.to_binary()).unwrap();
        // Its dominance test takes exponential time on some functions.
        let mut command = Command::new("timeout");
        command.arg("120").arg(&peer).args(["in.spv", "-o", "out.spv", "--replay=log"]).current_dir(&folder);
        let status = command.status().unwrap();
        let ours = Module::from_words(&replay(&shader.original, log, Strictness::Faithful).variant.to_words()).unwrap();
        let theirs = status.success().then(|| read_module(&folder.path().join("out.spv")));
        theirs.is_some_and(|theirs| {
            ours.to_words() == theirs.to_words()
                || (ours.bound() == theirs.bound() && is_same_up_to_order(&ours, &theirs, &shader.original, log))
        })
    };
    let options = FuzzOptions { kinds: Kinds::Classic, ..FuzzOptions::default() };
    let disagreements = seeds(100).zip(readable.cycle()).filter_map(|(seed, shader)| {
        let log = edit(shader, fuzz(&shader.original, &DONORS, &options, seed).log, seed);
        (!agrees(shader, &log)).then(|| {
            let lengths: Vec<usize> = (1..=log.len()).collect();
            let first = lengths.partition_point(|&length| agrees(shader, &log.prefix(length)));
            let kept = shader.path.with_extension(format!("{}.transformations", seed.0));
            fs::write(&kept, log.prefix(first + 1).to_binary()).unwrap();
            fs::write(shader.path.with_extension("facts"), &shader.facts).unwrap();
            format!("{seed:?}, {}, the end of {}: {}", shader.name, kept.display(), log.entries()[first])
        })
    });
    let disagreements: Vec<String> = disagreements.take(8).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn spirv_fuzz_replays_classic_logs_to_our_variants() {
    assert_agreement(|_, log, _| log);
}

#[test]
fn spirv_fuzz_replays_parts_of_classic_logs_as_we_do() {
    assert_agreement(|shader, log, seed| {
        replay(&shader.original, &thinned(&log, seed), Strictness::Strict).variant.log
    });
}
