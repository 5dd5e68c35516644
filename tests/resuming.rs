//! A run that is stopped in any way ends with the results of one that is not.

use std::process::Command;
use std::time::Instant;

use nix::sys::signal::Signal;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::faults::TRIGGER;
use crate::runs::{ONE, SMALL, results};
use crate::sandbox::{Ended, LAVAPIPE, Sandbox, planted};

fn troubled_run(variants: u32) -> String {
    format!(
        "run jobs/hash.json jobs/square.frag {SMALL} --variants {variants} {LAVAPIPE} {}",
        planted("crash", TRIGGER)
    )
}

/// How often the planted outage has struck.
pub fn outages(sandbox: &Sandbox) -> usize {
    std::fs::read_to_string(sandbox.path("outages")).map_or(0, |text| text.lines().count())
}

#[test]
fn twenty_kills_at_random_moments_change_nothing() {
    let (sandbox, run) = (Sandbox::new(), troubled_run(64));
    let started = Instant::now();
    sandbox.isomer(&format!("{run} --jobs 1 --out calm")).exits(1);
    let (whole, calm) = (started.elapsed(), results(&sandbox.summary("calm")));

    let (mut random, mut kills, mut resumed) = (StdRng::seed_from_u64(1), 0, 0);
    let run = |workers: u32| format!("{run} --jobs {workers} --out troubled");
    while kills < 20 {
        let moment = Instant::now() + whole.mul_f64(random.random_range(0.0..0.25));
        let mut process = sandbox.start(&run(random.random_range(1..=3)));
        let ended = if process.runs_until(|| Instant::now() >= moment) { process.kill() } else { process.end() };
        resumed += u32::from(ended.stderr.contains("resuming"));
        if ended.code.is_none() {
            kills += 1;
        } else {
            // It was quicker than the kill, so the next starts another run.
            ended.exits(1);
            assert_eq!(results(&sandbox.summary("troubled")), calm);
        }
    }
    sandbox.isomer(&run(2)).exits(1);
    assert_eq!(results(&sandbox.summary("troubled")), calm);
    assert!(resumed > 0);
}

#[test]
fn an_interrupt_or_a_full_disk_loses_nothing() {
    let (sandbox, run) = (Sandbox::new(), troubled_run(64) + " --jobs 1");
    sandbox.isomer(&format!("{run} --out calm")).exits(1);

    let run = format!("{run} --out troubled");
    let mut process = sandbox.start(&run);
    process.await_line("finding");
    process.signal(Signal::SIGINT).exits(130);
    let summary = sandbox.summary("troubled");
    assert_eq!(json!([summary["finished"], summary["findings"][0]["kind"]]), json!([false, "crash"]));

    // The database's log cannot grow past 128 KiB, as on a disk that has only that much left.
    let isomer = sandbox.command(&run);
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 256; exec \"$@\"", "sh"]).arg(isomer.get_program());
    let output = limited.args(isomer.get_args()).current_dir(sandbox.path("")).output().unwrap();
    Ended::from(output).exits(3).complains("resuming run 1").complains("the same command resumes");

    // Nor is a run over while its report cannot be written.
    std::fs::remove_file(sandbox.path("troubled/summary.json")).unwrap();
    sandbox.write("troubled/summary.json/obstacle", "");
    sandbox.isomer(&run).exits(2).complains("the same command resumes");
    std::fs::remove_dir_all(sandbox.path("troubled/summary.json")).unwrap();

    sandbox.isomer(&run).exits(1).complains("resuming run 1");
    assert_eq!(results(&sandbox.summary("troubled")), results(&sandbox.summary("calm")));
}

#[test]
fn a_test_that_takes_the_machine_down_is_retried_once_and_then_reported() {
    let sandbox = Sandbox::new();
    let through = planted("outage", TRIGGER);
    let run = format!("run jobs/hash.json {ONE} --out out {LAVAPIPE} {through}");
    let go_down = |reboots: bool| {
        let (mut process, before) = (sandbox.start(&run), outages(&sandbox));
        assert!(process.runs_until(|| outages(&sandbox) > before), "it did not run the test");
        let ended = process.kill();
        let sql = "UPDATE states SET schedule = json_set(schedule, '$.watch.boot', 'an earlier boot') WHERE ?";
        Connection::open(sandbox.path("out/isomer.sqlite")).unwrap().execute(sql, [reboots]).unwrap();
        ended
    };
    go_down(true);
    // A kill alone convicts nothing.
    go_down(false).complains("the machine went down");
    go_down(true);

    let before = outages(&sandbox);
    sandbox.isomer(&run).exits(1).prints("device_lost on vulkan:llvmpipe: the machine went down in hash");
    assert_eq!((outages(&sandbox), &sandbox.summary("out")["tests_run"]), (before, &Value::from(1)));
}
