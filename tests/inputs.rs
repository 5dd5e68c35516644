//! Bad input, and a machine that lacks something, get a message with the cause.

use crate::sandbox::{Ended, LAVAPIPE, Sandbox};

const MODULE: &[u8] = include_bytes!("../campaigns/corpus/bitonic_sort.comp.spv");

/// Its entry block is the target of a branch.
const INVALID: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %1 "main"
OpExecutionMode %1 LocalSize 1 1 1
%2 = OpTypeVoid
%3 = OpTypeFunction %2
%1 = OpFunction %2 None %3
%4 = OpLabel
OpBranch %4
OpFunctionEnd
"#;

/// Writes bad jobs into `jobs`. Gives the file to name for each, and a word of the cause.
fn spoil(sandbox: &Sandbox) -> [(&'static str, &'static str); 4] {
    sandbox.write("jobs/cut.spv", &MODULE[..1002]);
    sandbox.write("jobs/invalid.spvasm", INVALID);
    sandbox.write("jobs/typo.comp", "#version 450\nvoid main() { oops; }\n");
    sandbox.write("jobs/unbound.comp", sandbox.bytes("jobs/hash.comp"));
    sandbox.write("jobs/unbound.json", sandbox.text("jobs/hash.json").replace("\"binding\": 1", "\"binding\": 7"));
    [
        ("jobs/cut.spv", "truncated"),
        ("jobs/invalid.spvasm", "not valid SPIR-V"),
        ("jobs/typo.comp", "oops"),
        ("jobs/unbound.json", "binding 1"),
    ]
}

#[test]
fn a_bad_job_is_named_with_its_cause() {
    let sandbox = Sandbox::new();
    for (file, cause) in spoil(&sandbox) {
        for command in ["exec", "run"] {
            sandbox.isomer(&format!("{command} {file} {LAVAPIPE}")).exits(2).complains(file).complains(cause);
        }
    }
    assert!(!sandbox.path("isomer-results").exists());
}

#[test]
fn bad_jobs_do_not_stop_the_others() {
    let sandbox = Sandbox::new();
    let bad = spoil(&sandbox);
    sandbox.isomer(&format!("run jobs --variants 4 --seed 1 --out out {LAVAPIPE}")).exits(0).prints("4 tests");
    let summary = sandbox.summary("out");
    let skipped = summary["skipped_jobs"].as_array().unwrap();
    assert_eq!(skipped.len(), bad.len(), "{skipped:#?}");
    for (file, cause) in bad {
        let reasons = skipped.iter().map(|job| job["reason"].as_str().unwrap());
        assert_eq!(reasons.filter(|reason| reason.contains(file) && reason.contains(cause)).count(), 1, "{file}");
    }
}

#[test]
fn wrong_arguments_exit_2_and_write_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/notes.txt", "");
    for (arguments, cause) in [
        ("run nowhere", "cannot read nowhere"),
        ("run empty", "empty holds no job"),
        ("run --variants 0", "--variants"),
        ("run --variants 5 --time 1m", "cannot be used with"),
        ("run --time soon", "--time"),
        ("run --timeout 0s", "above zero"),
        ("run --jobs 0", "--jobs"),
        ("run --kinds some", "classic"),
        ("run --target vulcan", "`vulcan` is not a target"),
        ("run --through cat", "{in}"),
        ("run --out jobs/hash.json", "jobs/hash.json"),
        ("exec nowhere.amber", "nowhere.amber"),
        ("reproduce nowhere.zip", "nowhere.zip"),
        ("reproduce jobs", "it has no finding.json"),
        ("report nowhere", "nowhere"),
    ] {
        sandbox.isomer(arguments).exits(2).complains(cause);
    }
    assert!(!sandbox.path("isomer-results").exists() && !sandbox.path("nowhere").exists());
}

#[test]
fn a_machine_with_no_driver_is_told_what_to_install() {
    let sandbox = Sandbox::new();
    for (arguments, code) in [("run", 3), ("exec jobs/hash.json", 3), ("devices", 0)] {
        let output = sandbox.command(arguments).env("VK_DRIVER_FILES", sandbox.path("none.json")).output();
        Ended::from(output.unwrap()).exits(code).complains("mesa-vulkan-drivers");
    }
}

#[test]
fn a_missing_device_or_tool_exits_3() {
    let sandbox = Sandbox::new();
    sandbox.isomer("run --target vulkan:Voodoo").exits(3).complains("vulkan:llvmpipe");
    sandbox.isomer("run --through 'no-such-tool {in} {out}'").exits(3).complains("no-such-tool");
    let output = sandbox.command(&format!("run {LAVAPIPE}")).env("PATH", sandbox.path("jobs")).output();
    Ended::from(output.unwrap()).exits(3).complains("spirv-tools");
}

#[test]
fn a_run_in_which_nothing_could_be_tested_is_no_success() {
    let ended = Sandbox::new().isomer(&format!("run jobs/hash.json {LAVAPIPE} --through 'false {{in}}'"));
    ended.exits(3).complains("false failed (exit code 1)").complains("no test was run");
}
