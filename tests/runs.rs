//! Budgets, seeds, resuming and the results folder.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::faults::TRIGGER;
use crate::sandbox::{Ended, LAVAPIPE, Sandbox, planted};

/// What must not depend on timing.
fn results(summary: &Value) -> Value {
    let finding =
        |finding: &Value| json!(["id", "job", "occurrences", "log_entries", "shrink_runs"].map(|key| &finding[key]));
    let findings: Vec<_> = summary["findings"].as_array().unwrap().iter().map(finding).collect();
    json!([summary["variants_run"], summary["tests_run"], findings])
}

#[test]
fn a_clean_run_counts_its_tests_and_its_time() {
    let sandbox = Sandbox::new();
    let ended = sandbox.isomer(&format!("run jobs/hash.json jobs/square.frag --variants 9 --seed 1 --json {LAVAPIPE}"));
    let summary = sandbox.summary("isomer-results");
    assert_eq!(serde_json::from_str::<Value>(&ended.exits(0).complains("--seed 1").stdout).unwrap(), summary);
    assert_eq!(results(&summary), json!([9, 9, []]));
    assert_eq!([&summary["format"], &summary["invalid_variants"], &summary["unsound_variants"]], [1, 0, 0]);

    let [total, vet, generate, target, shrink] =
        ["total", "vet", "generate", "target", "shrink"].map(|part| summary["cpu_seconds"][part].as_f64().unwrap());
    assert!(vet > 0.0 && generate > 0.0 && target > 0.0 && vet + generate + target + shrink <= total);
    assert!(sandbox.text("isomer-results/junit.xml").contains(r#"tests="2" failures="0""#));
}

#[test]
fn with_no_input_the_built_in_corpus_runs_until_the_time_is_up() {
    let sandbox = Sandbox::new();
    let ended =
        sandbox.isomer(&format!("run --time 1s --jobs 1 {LAVAPIPE}")).complains("20 jobs on vulkan:llvmpipe, for 1s");
    let summary = sandbox.summary("isomer-results");
    assert!(summary["finished"] == true && summary["elapsed_seconds"].as_f64().unwrap() >= 1.0);
    ended.prints("isomer-results/index.html");
}

#[test]
fn neither_workers_nor_interruptions_change_the_results() {
    let sandbox = Sandbox::new();
    let run = format!("run jobs/hash.json --variants 40 --seed 2 {LAVAPIPE} {}", planted("crash", TRIGGER));
    sandbox.isomer(&format!("{run} --jobs 3 --out calm")).exits(1);

    let run = format!("{run} --jobs 1 --out troubled");
    let signal_at = |word: &str, signal| -> Ended {
        let mut child = sandbox.command(&run).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().starts_with(word)), "it never said {word}");
        kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        child.wait_with_output().unwrap().into()
    };
    signal_at("finding", Signal::SIGINT).exits(130).prints("1 finding");
    assert_eq!(sandbox.summary("troubled")["finished"], false);
    assert_eq!(signal_at("resuming", Signal::SIGKILL).code, None);
    sandbox.isomer(&run).exits(1).complains("resuming run 1");
    assert_eq!(results(&sandbox.summary("troubled")), results(&sandbox.summary("calm")));
}

#[test]
fn a_finished_run_is_kept_when_the_next_starts() {
    let sandbox = Sandbox::new();
    let run = format!("run jobs/hash.json --variants 2 --out out {LAVAPIPE}");
    sandbox.isomer(&format!("{run} --seed 1")).exits(0).complains("starting run 1");
    sandbox.isomer(&format!("{run} --seed 2")).exits(0).complains("starting run 2");
    assert_eq!([&sandbox.summary("out/runs/1")["seed"], &sandbox.summary("out")["seed"]], [1, 2]);
}

#[test]
fn a_folder_of_other_files_is_left_untouched() {
    let sandbox = Sandbox::new();
    sandbox.write("site/index.html", "mine");
    sandbox.isomer("run --variants 1 --out site").exits(2).complains("site holds files that are not isomer's");
    sandbox.isomer("report site").exits(2).complains("site is not a results folder");
    assert_eq!(sandbox.text("site/index.html"), "mine");
    assert_eq!(sandbox.path("site").read_dir().unwrap().count(), 1);
}
