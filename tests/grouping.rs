//! Many faults at once come out as about as many findings, each small and able to stand alone.

use std::fs;

use serde_json::Value;

use crate::faults::TRIGGER;
use crate::sandbox::{LAVAPIPE, Sandbox, planted};

/// Each fault, and the opcode that sets it off. No test job has any of them. A module gets the first that it sets off,
/// so the common ones can hide the rare ones after them.
const FAULTS: [(&str, &str); 10] = [
    ("crash", "OpSMulExtended"),
    ("assert", "OpISubBorrow"),
    ("segfault", "OpUMulExtended"),
    ("segfault", "OpVectorInsertDynamic"),
    ("hang", "OpKill"),
    ("truncate", "OpBitFieldInsert"),
    ("refuse", "OpAny"),
    ("miscompile", "OpCopyMemory"),
    ("miscompile", "OpIAddCarry"),
    ("miscompile", "OpVectorExtractDynamic"),
];

fn kind_of(fault: &str) -> &str {
    match fault {
        "miscompile" => "mismatch",
        "truncate" | "refuse" => "compile_error",
        "hang" => "hang",
        _ => "crash",
    }
}

#[test]
fn ten_faults_are_ten_to_fifteen_findings_whose_bundles_stand_alone() {
    let sandbox = Sandbox::new();
    let faults = FAULTS.map(|(fault, opcode)| format!("{fault}:{opcode}")).join(" ");
    let flags = format!("{LAVAPIPE} --timeout 1s --through 'tools/faults {{in}} {{out}} {faults}'");
    let jobs = "jobs/hash.json jobs/square.json";
    sandbox.isomer(&format!("run {jobs} {flags} --kinds classic --variants 200 --seed 1 --out out")).exits(1);
    let summary = sandbox.summary("out");
    let findings = summary["findings"].as_array().unwrap();
    let signatures: Vec<_> = findings.iter().map(|finding| &finding["signature"]).collect();
    assert!((10..=15).contains(&findings.len()), "{signatures:#?}");

    let file = |finding: &Value, name| sandbox.text(&format!("out/{}/{name}", finding["dir"].as_str().unwrap()));
    for (fault, opcode) in FAULTS {
        let shows =
            |finding: &&Value| finding["kind"] == kind_of(fault) && file(finding, "variant.spvasm").contains(opcode);
        assert!(findings.iter().any(|finding| shows(&finding)), "{fault} with {opcode} is not in {signatures:#?}");
    }
    for crash in findings.iter().filter(|finding| finding["kind"] == "crash") {
        let description: Value = serde_json::from_str(&file(crash, "finding.json")).unwrap();
        assert!(description["reduced_instructions"].as_u64().unwrap() < 50, "{}", file(crash, "reduced.spvasm"));
    }

    let zips: Vec<String> = findings.iter().map(|finding| format!("{}.zip", finding["id"].as_str().unwrap())).collect();
    zips.iter().for_each(|zip| sandbox.write(zip, sandbox.bytes(&format!("out/findings/{zip}"))));
    for folder in ["out", "jobs"] {
        fs::remove_dir_all(sandbox.path(folder)).unwrap();
    }
    for zip in zips {
        sandbox.isomer(&format!("reproduce {zip} {flags}")).exits(1).prints("the bug is there");
    }
}

#[test]
fn a_run_that_backs_off_from_a_known_fault_does_not_depend_on_its_workers() {
    let sandbox = Sandbox::new();
    if !sandbox.has_target("radv:navi21") {
        return;
    }
    let flags = format!("--target radv:navi21 --kinds classic --entries 40 {}", planted("crash", TRIGGER));
    let [alone, together] = [1, 3].map(|workers| {
        let run = format!("run jobs/hash.json {flags} --variants 1200 --seed 1 --jobs {workers} --out {workers}");
        sandbox.isomer(&run).exits(1);
        sandbox.summary(&workers.to_string())["findings"][0]["occurrences"].as_u64().unwrap()
    });
    assert!(alone > 20 && alone == together, "{alone} and {together}");
}
