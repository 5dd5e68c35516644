//! Budgets, seeds, shards and the results folder.

use serde_json::{Value, json};

use crate::faults::TRIGGER;
use crate::sandbox::{LAVAPIPE, Sandbox, planted};

/// Cheap variants, of which most have the trigger.
pub const SMALL: &str = "--seed 2 --entries 80 --include-kinds add_copy_memory --exclude-kinds split_block";
/// One variant, which is all but sure to have it.
pub const ONE: &str = "--seed 2 --entries 2000 --include-kinds add_copy_memory --variants 1";

/// What must not depend on timing.
pub fn results(summary: &Value) -> Value {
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
    let ended = sandbox
        .isomer(&format!("run --time 1s --jobs 1 {LAVAPIPE}"))
        .complains("jobs and generated ones (40%) on vulkan:llvmpipe, for 1s");
    let summary = sandbox.summary("isomer-results");
    assert!(summary["finished"] == true && summary["elapsed_seconds"].as_f64().unwrap() >= 1.0);
    ended.prints("isomer-results/index.html");
}

#[test]
fn in_a_run_by_time_a_slow_target_does_not_hold_back_a_fast_one() {
    let sandbox = Sandbox::new();
    sandbox.write("tool", "echo $PACE >> paces; sleep $PACE");
    let targets = ["0.01", "0.3"].map(|pace| format!("--target 'PACE={pace} vulkan:llvmpipe'")).join(" ");
    let mut run =
        sandbox.start(&format!("run jobs/hash.json {SMALL} --time 9m -j1 {targets} --through 'sh tool {{in}}'"));
    let paces = || std::fs::read_to_string(sandbox.path("paces")).unwrap_or_default();
    let tests = |pace| paces().lines().filter(|&line| line == pace).count();
    let is_ahead = || tests("0.3") > 8 && tests("0.01") > tests("0.3") + 24;
    assert!(run.runs_until(|| is_ahead() || tests("0.3") > 200));
    assert!(tests("0.3") <= 200, "they kept in step");
}

#[test]
fn generated_jobs_are_tests_themselves_and_are_listed_as_one() {
    let sandbox = Sandbox::new();
    let run = format!("run --variants 5 --seed 1 --entries 20 --jobs 1 {LAVAPIPE} --through 'cp {{in}} {{out}}'");
    for (supply, generated) in [("jobs/hash.json --generated 7", 7), ("--generated 100%", 40)] {
        sandbox.isomer(&format!("{run} {supply}"));
        let summary = sandbox.summary("isomer-results");
        let tried = ["tests_run", "unsupported_variants"].map(|key| summary["targets"][0][key].as_u64().unwrap());
        assert_eq!((&summary["variants_run"], tried[0] + tried[1]), (&json!(5), 5 + generated));
        assert!(tried[0] >= generated && summary["skipped_jobs"] == json!([]));
    }
}

#[test]
fn shards_merge_into_the_whole_run() {
    let sandbox = Sandbox::new();
    let run = format!("run jobs/hash.json {SMALL} --variants 36 {LAVAPIPE} {}", planted("crash", TRIGGER));
    sandbox.isomer(&format!("{run} --out whole")).exits(1);
    for shard in [1, 2] {
        sandbox.isomer(&format!("{run} --shard {shard}/2 --out part{shard}")).exits(1);
    }
    sandbox.isomer("merge part1 --out some").exits(1).complains("missing or unfinished: 2/2");
    sandbox.isomer("merge part1 ./part1 --out none").exits(2).complains("hold the same tests");
    sandbox.isomer("merge part1 whole --out none").exits(2).complains("numbers of shards differ");
    assert!(!sandbox.path("none").exists());

    sandbox.isomer("merge part1 part2 --out merged").exits(1);
    let totals = |out| {
        let summary = sandbox.summary(out);
        let finding = &summary["findings"][0];
        json!([summary["finished"], summary["tests_run"], finding["id"], finding["occurrences"]])
    };
    assert_eq!(totals("merged"), totals("whole"));
    assert_eq!(sandbox.summary("part1")["tests_run"], 20);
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

#[test]
fn a_folder_of_another_campaign_or_in_use_is_left_untouched() {
    let sandbox = Sandbox::new();
    let mut first = sandbox.start(&format!("run jobs/hash.json --time 5m --jobs 1 --out out {LAVAPIPE}"));
    first.await_line("starting run 1");
    sandbox.isomer(&format!("run jobs/hash.json --variants 1 --out out {LAVAPIPE}")).exits(2).complains("in use");
    first.kill();

    let contents = || {
        let files = sandbox.path("out").read_dir().unwrap().map(|entry| entry.unwrap().path());
        std::collections::BTreeMap::from_iter(files.map(|path| (path.clone(), std::fs::read(path).ok())))
    };
    let before = contents();
    sandbox.write("other.toml", "inputs = 'jobs/hash.json'");
    for other in ["other.toml", "jobs/square.frag"] {
        sandbox
            .isomer(&format!("run {other} --out out"))
            .exits(2)
            .complains("another campaign (the jobs of hash.json)");
    }
    assert!(contents() == before);
}
