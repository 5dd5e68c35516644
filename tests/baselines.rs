//! Known findings are replayed each night, and only what is new or back again fails a run.

use serde_json::{Value, json};

use crate::faults::TRIGGER;
use crate::runs::SMALL;
use crate::sandbox::{LAVAPIPE, Sandbox, planted};

/// A campaign whose tool is rebuilt from night to night.
fn nightly(sandbox: &Sandbox, fault: &str) {
    let campaign = format!(
        "inputs = '../jobs/hash.json'\nvariants = 4\njobs = 1\nout = 'out'\nbaseline = 'known.toml'\n\
         [targets.build]\ntarget = 'vulkan:llvmpipe'\nthrough = '../tools/faulty {fault} {{in}} {{out}}'\n"
    );
    sandbox.write("ci/nightly.toml", campaign);
}

/// The status of each of the latest run's findings, and then of each absent one. All three reports must agree on it.
fn statuses(sandbox: &Sandbox, out: &str) -> Value {
    let summary = sandbox.summary(out);
    let [page, junit] = ["index.html", "junit.xml"].map(|file| sandbox.text(&format!("{out}/{file}")));
    let entries = || ["findings", "absent"].iter().flat_map(|list| summary[list].as_array().unwrap());
    for entry in entries() {
        let status = entry["status"].as_str().unwrap();
        assert!(page.contains(&format!("class=\"status {status}\"")) && junit.contains(&status.replace('_', " ")));
        assert_eq!(junit.contains("<failure"), ["new", "back_again"].contains(&status), "{junit}");
        assert_eq!([&page, &junit].map(|text| text.contains("tracker.example")), [entry["ticket"].is_string(); 2]);
    }
    entries().map(|entry| entry["status"].clone()).collect()
}

#[test]
fn a_finding_is_new_still_there_fixed_and_back_again() {
    let sandbox = Sandbox::new();
    let night = |fault: &str, flags: &str, code, status: &str| {
        nightly(&sandbox, fault);
        sandbox.isomer(&format!("run ci/nightly.toml {flags}")).exits(code);
        assert_eq!(statuses(&sandbox, "ci/out"), json!([status]));
    };
    let (broken, mended) = (&format!("miscompile {TRIGGER}"), "miscompile OpNone");
    // With these flags the night's own variants cannot meet the bug.
    let blind = "--seed 3 --entries 5 --include-kinds add_synonym";
    night(broken, SMALL, 1, "new");
    sandbox.write("ci/known.toml", "# Ask the compiler team.\nformat = 1\n");
    sandbox.isomer("accept ci/nightly.toml --ticket https://tracker.example/7").exits(0).prints("1 change");
    sandbox.isomer("accept ci/out").exits(0).prints("0 changes");
    let known = sandbox.text("ci/known.toml");
    assert!(known.starts_with("# Ask the compiler team.") && known.contains("tracker.example/7"), "{known}");

    // Another build of a driver may give a finding another id.
    let id = sandbox.summary("ci/out")["findings"][0]["id"].to_string();
    sandbox.write("ci/known.toml", known.replace(&format!("id = {id}"), "id = \"0ld1d\""));
    night(broken, &SMALL.replace("--seed 2", "--seed 9"), 0, "still_there");
    assert!(sandbox.summary("ci/out")["findings"][0]["occurrences"].as_u64().unwrap() > 1);
    night(mended, blind, 0, "fixed");
    night(broken, blind, 1, "back_again");
    sandbox.isomer("accept ci/out").exits(0).prints("1 change");
    night(broken, blind, 0, "still_there");
    night(mended, blind, 0, "fixed");
    let trend = sandbox.summary("ci/out")["trend"].take();
    let nights = |status| Value::from_iter(trend.as_array().unwrap().iter().map(|night| night[status].clone()));
    assert_eq!([nights("fixed"), nights("back_again")], [json!([0, 0, 1, 0, 0, 1]), json!([0, 0, 0, 1, 0, 0])]);
    assert!(sandbox.text("ci/out/index.html").contains("Findings in the last 6 runs"));

    // Once the file says that it is fixed, a folder with no history knows too.
    sandbox.isomer("accept ci/out").exits(0).prints("marked fixed");
    std::fs::remove_dir_all(sandbox.path("ci/out")).unwrap();
    night(broken, blind, 1, "back_again");
    night(broken, &format!("{blind} --target reference"), 0, "not_checked");
}

#[test]
fn flakes_and_skips_fail_no_run() {
    let sandbox = Sandbox::new();
    let baseline = "[[flake]]\njob = 'ha*'\n\n[[skip]]\njob = 'square'\ntarget = 'vulkan:*'\nnote = 'too slow'\n";
    sandbox.write("known.toml", baseline);
    let run =
        format!("run jobs/hash.json jobs/square.frag {SMALL} --variants 8 --jobs 1 --baseline known.toml --out out");
    sandbox.isomer(&format!("{run} {LAVAPIPE} {}", planted("flaky", TRIGGER))).exits(0).complains("too slow");
    assert_eq!(statuses(&sandbox, "out"), json!(["flake"]));
    assert_eq!(sandbox.summary("out")["skipped_jobs"][0]["job"], "square");
}

#[test]
fn a_bad_baseline_is_shown_at_its_line() {
    let sandbox = Sandbox::new();
    let entry = "[[finding]]\nid = 'a'\ntarget = 't'\nkind = 'crash'\nsignature = 's'\nbundle = 'gone.zip'\n";
    for (text, line, cause) in [
        (entry.to_string(), 6, "cannot use the bundle of a"),
        (format!("{entry}tiket = 'x'\n"), 7, "did you mean `ticket`?"),
        ("format = 2\n[[novelty]]\n".into(), 1, "use a newer one"),
    ] {
        sandbox.write("known.toml", text);
        sandbox.isomer("run --baseline known.toml").exits(2).complains(&format!("known.toml:{line}:")).complains(cause);
    }
}
