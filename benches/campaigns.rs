//! Where a campaign's CPU time goes, and its tests per CPU second, on each target.
//!
//! Each row is one `isomer run` of the built-in and generated jobs with one worker, read from its `summary.json`.

use std::ffi::OsStr;
use std::process::Command;

use serde_json::Value;

use crate::peers::ISOMER;

/// The flags that pick each target and its budget.
const ROWS: [&str; 7] = [
    "--target radv:navi21 --time 6m",
    "--target vulkan:llvmpipe --variants 400",
    "--target vulkan:SwiftShader --variants 1000",
    "--target wgpu:vulkan:llvmpipe --variants 80",
    "--target wgpu:gl --variants 80",
    "--target reference --variants 200",
    "--target radv:navi21 --through spirv-opt --variants 80",
];

pub fn measure() {
    println!(
        "| Flags | Tests | Per CPU second | Without suspects | Driver | Tool | Generating | Sending and judging | Vetting | Start-up and store | Suspects, CPU s | Findings |"
    );
    println!("|---|{}", "--:|".repeat(11));
    for flags in ROWS {
        match run(&Vec::from_iter(flags.split(' ').map(OsStr::new))) {
            Ok(summary) => println!("| `{flags}` | {} |", row(&summary).join(" | ")),
            Err(error) => eprintln!("{flags} was not measured: {error}"),
        }
    }
    println!("\nThe shares are of the CPU time without suspects.");
}

/// The summary of a run with one worker.
pub fn run(arguments: &[&OsStr]) -> Result<Value, String> {
    let out = tempfile::tempdir().map_err(|error| error.to_string())?;
    let mut command = Command::new(ISOMER);
    command.arg("run").args(arguments);
    command.args("--json --seed 1 --jobs 1 --timeout 2s --out".split(' '));
    let output = command.arg(out.path()).output().map_err(|error| error.to_string())?;
    match output.status.code() {
        Some(0 | 1) => serde_json::from_slice(&output.stdout).map_err(|error| error.to_string()),
        _ => Err(String::from_utf8_lossy_owned(output.stderr)),
    }
}

pub fn number(summary: &Value, pointer: &str) -> f64 {
    summary.pointer(pointer).and_then(Value::as_f64).expect("summary.json has this number")
}

fn row(summary: &Value) -> Vec<String> {
    let [total, vet, generate, target, shrink] =
        ["total", "vet", "generate", "target", "shrink"].map(|part| number(summary, &format!("/cpu_seconds/{part}")));
    let [driver, tool, overhead] =
        ["driver", "tool", "overhead"].map(|part| number(summary, &format!("/targets/0/cpu_seconds/{part}")));
    let (tests, testing) = (number(summary, "/tests_run"), total - shrink);

    let mut cells = vec![tests.to_string(), format!("{:.1}", tests / total), format!("{:.1}", tests / testing)];
    let parts = [driver, tool, generate, overhead, vet, testing - vet - generate - target];
    cells.extend(parts.map(|seconds| format!("{:.1}%", 100.0 * seconds / testing)));
    cells.extend([format!("{shrink:.1}"), summary["findings"].as_array().map_or(0, Vec::len).to_string()]);
    cells
}
