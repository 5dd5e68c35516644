//! Faults planted with `--through` are found, shrunk and reproduced.

use isomer_fuzzcore::{Entry, Log};
use serde_json::Value;

use crate::sandbox::{LAVAPIPE, Sandbox, folder, planted};

/// No test job has this, and about a third of their classic variants do.
pub const TRIGGER: &str = "OpCopyMemory";

/// Finds the fault as `kind`, in a short log that shows it with the fault and not without.
#[track_caller]
fn find(sandbox: &Sandbox, fault: &str, kind: &str, arguments: &str) -> Value {
    let through = planted(fault, TRIGGER);
    let finding = sandbox.find_one(&format!("{arguments} {LAVAPIPE} {through}"));
    assert_eq!([&finding["kind"], &finding["culprit"]], [kind, "tool"]);

    let folder = folder(&finding);
    let description: Value = serde_json::from_str(&sandbox.text(&format!("{folder}/finding.json"))).unwrap();
    let log = Log::from_binary(&sandbox.bytes(&format!("{folder}/shrunk.transformations"))).unwrap();
    // How many types and constants a rewrite needs depends on where the seed put it.
    let declares = |entry: &&Entry| entry.name().starts_with("add_type") || entry.name().starts_with("add_constant");
    let rewrites = log.entries().iter().filter(|entry| !declares(entry)).count();
    assert!(
        (1..=3).contains(&rewrites) && description["minimal"] == true,
        "{:#?}",
        Vec::from_iter(log.entries().iter().map(Entry::name))
    );
    assert!(sandbox.text(&format!("{folder}/variant.spvasm")).contains(TRIGGER));
    sandbox.isomer(&format!("reproduce {folder} {through}")).exits(1).prints("the bug is there");
    sandbox.isomer(&format!("reproduce {folder} {LAVAPIPE}")).exits(0).prints("the bug is gone");
    finding
}

#[test]
fn a_wrong_buffer_is_one_finding_with_its_values() {
    let sandbox = Sandbox::new();
    let finding = find(&sandbox, "miscompile", "mismatch", "jobs/hash.json --variants 24");
    assert!(finding["occurrences"].as_u64().unwrap() > 1, "{finding:#}");

    // The first value starts as 0, which the wrong factor leaves alone.
    let row = |start: u32| {
        let [right, wrong] =
            [1_000_003u32, 1_000_002].map(|factor| start.wrapping_mul(factor).wrapping_mul(factor) + 1);
        format!("byte {}\t{right} ({right:#x})\t{wrong} ({wrong:#x})\n", 4 * start)
    };
    let table = sandbox.text(&format!("{}/difference.tsv", folder(&finding)));
    assert_eq!(table, format!("place\texpected\tactual\n{}{}{}", row(1), row(2), row(3)));
}

#[test]
fn a_wrong_image_is_shown_with_the_pixels_that_differ() {
    let sandbox = Sandbox::new();
    let folder = folder(&find(&sandbox, "miscompile", "mismatch", "jobs/square.json --variants 16"));
    let picture = |name| image::open(sandbox.path(format!("{folder}/{name}.png"))).unwrap().into_rgba8();
    let (expected, actual) = (picture("expected"), picture("actual"));
    for (x, y, pixel) in picture("difference").enumerate_pixels() {
        let in_square = (x / 8, y / 8) == (1, 2);
        assert_eq!(expected[(x, y)] != actual[(x, y)], in_square, "({x}, {y})");
        assert_eq!(pixel[0] != pixel[1], in_square, "({x}, {y})");
    }
}

#[test]
fn a_crash_is_signed_by_its_assertion_which_stays_text() {
    let sandbox = Sandbox::new();
    let finding = find(&sandbox, "crash", "crash", "jobs/hash.json jobs/square.json --variants 24");
    let signature = finding["signature"].as_str().unwrap();
    assert!(signature.ends_with("lower.c:42: Assertion `<script>size < N</script>' failed."), "{signature}");
    for page in ["out/index.html", "out/junit.xml", &format!("{}/index.html", folder(&finding))] {
        let text = sandbox.text(page);
        assert!(text.contains("&lt;script&gt;size") && !text.contains("<script>size"), "{page}");
    }
}

#[test]
fn a_hang_is_found_and_shrunk() {
    find(&Sandbox::new(), "hang", "hang", "jobs/hash.json --variants 16 --timeout 1s");
}

#[test]
fn a_hang_that_outlasts_the_budget_still_fails_the_run() {
    let arguments = format!("jobs/hash.json --time 1s --timeout 1s {LAVAPIPE} {}", planted("hang", "OpIMul"));
    assert_eq!(Sandbox::new().find_one(&arguments)["kind"], "hang");
}

#[test]
fn a_tools_invalid_output_is_a_compile_error() {
    find(&Sandbox::new(), "truncate", "compile_error", "jobs/hash.json --variants 16");
}

#[test]
fn a_fault_that_the_original_sets_off_is_a_finding_with_no_log() {
    let sandbox = Sandbox::new();
    let finding = sandbox.find_one(&format!("jobs/hash.json --variants 4 {LAVAPIPE} {}", planted("crash", "OpIMul")));
    assert_eq!(finding["log_entries"], 0);
}

#[test]
fn a_fault_that_nothing_sets_off_gives_no_finding() {
    let through = planted("crash", "OpTraceRayKHR");
    let ended = Sandbox::new().isomer(&format!("run jobs/hash.json --variants 8 --seed 1 {LAVAPIPE} {through}"));
    ended.exits(0).prints("8 tests of 8 variants").prints("No findings");
}
