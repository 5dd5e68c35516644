//! A finding as files that stand alone.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::sync::Arc;

use isomer_drivers::DriverCode;
use isomer_fuzzcore::Log;
use isomer_harness::{Description, Evidence, Finding, words};
use isomer_job::reflect::words_to_bytes;
use isomer_job::{Job, OutputId, Outputs};
use serde::{Deserialize, Serialize};

use crate::Files;
use crate::privacy::Identity;

const FORMAT: u32 = 1;

const DESCRIPTION: &str = "finding.json";
const JOB: &str = "job.json";
const VARIANT: &str = "variant.spv";
const TWIN: &str = "twin.spv";
const TOOL_OUTPUT: &str = "tool-output.spv";
const SHRUNK_LOG: &str = "shrunk.transformations";
const FULL_LOG: &str = "full.transformations";
const DRIVER_LOG: &str = "driver.log";
const DRIVER_CODE: [&str; 2] = ["twin-code.txt", "variant-code.txt"];

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is neither a finding's folder nor a whole zip archive ({0})")]
    Zip(#[from] zip::result::ZipError),
    #[error("it unpacks to more than 1 GiB")]
    TooLarge,
    #[error("it has no {0}")]
    Missing(&'static str),
    #[error("its {file} is damaged: {cause}")]
    Damaged { file: &'static str, cause: String },
    #[error("it has format {0}, and this isomer reads up to {FORMAT}; use a newer one")]
    Newer(u32),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

/// The data of a finding, with nothing that says whose machine it was found on.
pub fn finding_files(finding: &Finding) -> Files {
    let Finding { description, evidence } = Identity::of_this_user().remove_from(finding.clone());
    let mut files = Files::default();
    files.add("device.json", pretty(&description.device));
    files.add("original.spv", words_to_bytes(&evidence.job[description.shader].words));
    files.add(DESCRIPTION, pretty(&Versioned { format: FORMAT, contents: description }));
    files.add(JOB, evidence.job.to_json());
    files.add(SHRUNK_LOG, evidence.shrunk_log.to_binary());
    files.add("shrunk.transformations_json", evidence.shrunk_log.to_json());
    files.add(FULL_LOG, evidence.full_log.to_binary());
    files.add(DRIVER_LOG, evidence.driver_log);
    for (name, code) in DRIVER_CODE.into_iter().zip(evidence.driver_code).filter(|(_, code)| !code.0.is_empty()) {
        files.add(name, code.0);
    }
    let modules = [Some(evidence.variant), evidence.twin, evidence.tool_output];
    for (name, module) in [VARIANT, TWIN, TOOL_OUTPUT].into_iter().zip(modules) {
        module.inspect(|module| files.add(name, words_to_bytes(module)));
    }
    for (side, outputs) in [("expected", evidence.expected), ("actual", evidence.actual), ("wrong", evidence.wrong)] {
        for (id, bytes) in outputs.iter().flat_map(Outputs::iter) {
            files.add(format!("{}.bin", output_stem(&evidence.job, side, id)), bytes);
        }
    }
    files
}

/// Names the file of one `side` of an output. Outputs are numbered only where there are several.
pub fn output_stem(job: &Job, side: &str, output: OutputId) -> String {
    match job.outputs.len() {
        1 => side.into(),
        _ => format!("{side}-{}", output.0),
    }
}

/// Reads a finding's folder or its zip. Nothing in it is run or loaded.
pub fn read_finding(path: &Path) -> Result<Finding, BundleError> {
    finding_from(&Files::read(path)?)
}

pub(crate) fn finding_from(files: &Files) -> Result<Finding, BundleError> {
    let version: Versioned<()> = parse(files, DESCRIPTION, serde_json::from_slice)?;
    if version.format > FORMAT {
        return Err(BundleError::Newer(version.format));
    }
    let description: Description = parse(files, DESCRIPTION, serde_json::from_slice)?;
    let job = parse(files, JOB, |bytes| Job::from_json(&String::from_utf8_lossy(bytes)))?;
    if !job.subjects().any(|shader| shader == description.shader) {
        let cause = "it names a shader that the job lacks".into();
        return Err(BundleError::Damaged { file: DESCRIPTION, cause });
    }

    let module = |name| files.get(name).map(words::from_bytes);
    let text = |name| String::from_utf8_lossy(files.get(name).unwrap_or_default()).into_owned();
    let outputs = |side| -> Option<Outputs> {
        let read = |id| {
            let bytes = files.get(&format!("{}.bin", output_stem(&job, side, id)))?;
            (bytes.len() == job[job[id].resource].bytes.len()).then(|| bytes.to_vec())
        };
        (0..job.outputs.len()).map(OutputId).map(read).collect()
    };
    let evidence = Evidence {
        shrunk_log: parse(files, SHRUNK_LOG, Log::from_binary)?,
        full_log: parse(files, FULL_LOG, Log::from_binary)?,
        variant: module(VARIANT).ok_or(BundleError::Missing(VARIANT))?,
        reduced: None,
        twin: module(TWIN),
        tool_output: module(TOOL_OUTPUT),
        expected: outputs("expected"),
        actual: outputs("actual"),
        wrong: outputs("wrong"),
        driver_log: text(DRIVER_LOG),
        driver_code: DRIVER_CODE.map(text).map(DriverCode),
        job: Arc::new(job),
    };
    Ok(Finding { description, evidence })
}

fn parse<'a, T, E: Display>(
    files: &'a Files,
    file: &'static str,
    read: impl FnOnce(&'a [u8]) -> Result<T, E>,
) -> Result<T, BundleError> {
    read(files.get(file).ok_or(BundleError::Missing(file))?).map_err(|cause| {
        let cause = cause.to_string();
        BundleError::Damaged { file, cause }
    })
}

fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a description has only text for keys") + "\n"
}
