//! A finding stands alone, and is only ever data.

use std::fs;

use serde_json::Value;

use crate::faults::TRIGGER;
use crate::sandbox::{LAVAPIPE, Sandbox, folder, planted};

fn crash(sandbox: &Sandbox) -> (String, String) {
    let through = planted("crash", TRIGGER);
    (folder(&sandbox.find_one(&format!("jobs/hash.json --variants 16 {LAVAPIPE} {through}"))), through)
}

#[test]
fn a_finding_has_its_files_and_its_zip_outlives_the_results_and_the_job() {
    let sandbox = Sandbox::new();
    let (folder, through) = crash(&sandbox);
    let files = "index.html report.md finding.json original.spv variant.spv shrunk.transformations \
        shrunk.transformations_json full.transformations job.json driver.log device.json original.spvasm";
    for file in files.split(' ') {
        assert!(!sandbox.bytes(&format!("{folder}/{file}")).is_empty(), "{file}");
    }

    fs::rename(sandbox.path(format!("{folder}.zip")), sandbox.path("bug.zip")).unwrap();
    for folder in ["out", "jobs"] {
        fs::remove_dir_all(sandbox.path(folder)).unwrap();
    }
    sandbox.isomer(&format!("reproduce bug.zip {through}")).exits(1);

    let whole = sandbox.bytes("bug.zip");
    sandbox.write("cut.zip", &whole[..whole.len() / 2]);
    sandbox.isomer("reproduce cut.zip").exits(2).complains("cut.zip").complains("whole zip archive");
}

#[test]
fn what_a_finding_names_is_shown_and_never_run_or_loaded() {
    let sandbox = Sandbox::new();
    let (folder, _) = crash(&sandbox);
    let reproduce_with = |through: Option<&str>, target: &str| {
        let file = format!("{folder}/finding.json");
        let mut description: Value = serde_json::from_str(&sandbox.text(&file)).unwrap();
        (description["through"], description["target"]) = (through.into(), target.into());
        sandbox.write(file, description.to_string());
        sandbox.isomer(&format!("reproduce {folder}")).exits(3)
    };
    reproduce_with(Some("cp {in} was-run"), "vulkan:llvmpipe").complains("--through 'cp {in} was-run'");
    assert!(!sandbox.path("was-run").exists());
    reproduce_with(None, "vulkan:theirs.json").complains("if you trust it, pass: --target vulkan:theirs.json");
    reproduce_with(None, "vulkan:Voodoo").complains("no device matches").complains("--target vulkan:Voodoo");
}

#[test]
fn the_report_is_rebuilt_from_the_database_alone() {
    let sandbox = Sandbox::new();
    let (folder, _) = crash(&sandbox);
    let files = [
        "out/index.html",
        "out/summary.json",
        "out/junit.xml",
        &format!("{folder}/index.html"),
        &format!("{folder}.zip"),
    ];
    let before = files.map(|file| sandbox.bytes(file));
    files.iter().for_each(|file| fs::remove_file(sandbox.path(file)).unwrap());
    fs::remove_dir_all(sandbox.path("out/findings")).unwrap();

    sandbox.isomer("report out").exits(0).prints("1 finding");
    for (file, before) in files.iter().zip(before) {
        assert!(sandbox.bytes(file) == before, "{file}");
    }
}
