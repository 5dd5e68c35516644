//! A finding's folder and its zip: its data, and the pages and listings made from that.

use std::fs;
use std::path::Path;

use isomer_harness::{Description, Finding, FindingId};
use isomer_job::{Origin, disassemble};
use isomer_store::{Files, RunRecord, Store, StoreError, finding_files};
use serde::Serialize;

use crate::listing::{self, Comparison};
use crate::outputs::{self, Differing};
use crate::script::{SCRIPT, script};
use crate::{INDEX, reproduce_command, templates};

pub(crate) const FOLDER: &str = "findings";

/// A longer log is one that could not be shrunk. Its file has all of it.
const ENTRIES_SHOWN: usize = 100;
const LOG_LINES_SHOWN: usize = 200;

#[derive(Serialize)]
struct Page<'a> {
    finding: &'a Description,
    isomer_version: &'a str,
    command: String,
    shader: &'a str,

    outputs: Vec<Differing>,
    entries: Vec<Entry>,
    /// The file of the passing shader that `comparison` has on its left.
    passing: &'static str,
    comparison: Option<Comparison>,
    driver_log: String,
    /// Why a file that a finding usually has is missing.
    omissions: Vec<String>,
    files: Vec<String>,
    /// Whether the run's overview is two folders up.
    has_overview: bool,
}

#[derive(Serialize)]
struct Entry {
    kind: &'static str,
    fields: String,
}

/// The finding's folder, within the results folder.
pub fn finding_folder(id: &FindingId) -> String {
    format!("{FOLDER}/{id}")
}

/// Writes the best example of a finding as a folder and as a zip.
pub fn write_finding(store: &Store, run: &RunRecord, id: &FindingId) -> Result<(), StoreError> {
    let finding = store.example(run.number, id)?;
    let mut files = finding_files(&finding);
    let mut page = Page::of(&finding, run, &mut files);
    page.files = files.names().map(String::from).collect();
    files.add("report.md", templates::render("report.md", &page));
    files.add(INDEX, templates::render("finding.html", &page));

    let folder = store.folder().join(finding_folder(id));
    let archive = files.to_zip(&format!("{id}/"));
    page.has_overview = true;
    files.add(INDEX, templates::render("finding.html", &page));
    files.write(&folder)?;
    let zip = folder.with_extension("zip");
    fs::write(&zip, archive).map_err(StoreError::at(&zip))
}

impl<'a> Page<'a> {
    /// Adds to `files` all that the page links to.
    fn of(Finding { description, evidence }: &'a Finding, run: &'a RunRecord, files: &mut Files) -> Self {
        let shader = &evidence.job[description.shader];
        if let Origin::Source(source) = &shader.origin {
            files.add("original-source.txt", source.as_str());
        }
        let mut omissions = Vec::new();
        let mut list = |name: &str, words: &[u32]| match disassemble(words) {
            Ok(text) => {
                files.add(name, text.as_str());
                Some(listing::instructions(&text))
            }
            Err(error) => {
                omissions.push(format!("There is no {name}: {error}."));
                None
            }
        };
        let original = list("original.spvasm", &shader.words);
        let variant = list("variant.spvasm", &evidence.variant);
        let (passing, left) = match &evidence.twin {
            Some(twin) if description.log_entries > 1 => ("twin.spv", list("twin.spvasm", twin)),
            _ => ("original.spv", original),
        };
        evidence.tool_output.as_ref().and_then(|words| list("tool-output.spvasm", words));

        match script(description, evidence) {
            Ok(text) => files.add(SCRIPT, text),
            Err(error) => omissions.push(format!("There is no {SCRIPT}: {error}.")),
        }

        let log: Vec<_> = evidence.driver_log.trim().lines().collect();
        Self {
            finding: description,
            isomer_version: &run.setup.isomer_version,
            command: reproduce_command(Path::new(&format!("{}.zip", description.id)), description),
            shader: &shader.name,

            outputs: outputs::describe(evidence, files),
            entries: evidence.shrunk_log.entries().iter().take(ENTRIES_SHOWN).map(Entry::of).collect(),
            passing,
            comparison: left.zip(variant).and_then(|(left, right)| Comparison::of(&left, &right)),
            driver_log: log[log.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n"),
            omissions,
            files: Vec::new(),
            has_overview: false,
        }
    }
}

impl Entry {
    fn of(entry: &isomer_fuzzcore::Entry) -> Self {
        Self { kind: entry.name(), fields: entry.to_string().trim_start_matches(entry.name()).trim().into() }
    }
}
