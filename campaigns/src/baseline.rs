//! The baseline file: read for a run, and rewritten when a run's findings are accepted.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use isomer_harness::{Finding, FindingId, FindingKind};
use isomer_store::{
    Accepted, Baseline, FindingRecord, Flake, Remark, RunRecord, Skip, Status, Store, StoreError, finding_files,
    read_finding,
};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use crate::CampaignError;
use crate::config::FileError;
use crate::config::toml_file::TomlFile;

const FORMAT: u32 = 1;
const HEADING: &str =
    "# Known findings, flakes and skips. `isomer accept` adds to this file, and keeps what you write.\n";

#[derive(Deserialize)]
struct Header {
    format: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Contents {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    finding: Vec<Accepted>,
    flake: Vec<Flake>,
    skip: Vec<Skip>,
}

/// A file that is not there yet is an empty baseline.
fn open(path: &Path) -> Result<(TomlFile, Baseline), FileError> {
    let file = match path.try_exists() {
        Ok(false) => TomlFile { path: path.into(), text: format!("{HEADING}format = {FORMAT}\n") },
        _ => TomlFile::read(path)?,
    };
    if let Some(format) = file.parse::<Header>()?.format.filter(|&format| format > FORMAT) {
        let message = format!("it has format {format}, and this isomer reads up to {FORMAT}; use a newer one");
        return Err(file.fault_at(&["format"], message, None));
    }
    let Contents { finding, flake, skip, .. } = file.parse()?;
    Ok((file, Baseline { findings: finding, flakes: flake, skips: skip }))
}

/// The baseline, and the bundle of each of its findings.
pub(crate) fn read(path: &Path) -> Result<(Baseline, Vec<Finding>), FileError> {
    let (file, baseline) = open(path)?;
    let bundle = |(index, known): (usize, &Accepted)| {
        read_finding(&file.folder().join(&known.bundle)).map_err(|error| {
            let message = format!("cannot use the bundle of {}: {error}", known.id);
            file.fault_at(&["finding", &index.to_string(), "bundle"], message, None)
        })
    };
    let bundles = baseline.findings.iter().enumerate().map(bundle).collect::<Result<_, _>>()?;
    Ok((baseline, bundles))
}

/// What to take from a run into a baseline.
pub struct Acceptance {
    /// With none, the one that the run used.
    pub baseline: Option<PathBuf>,
    /// With none, all of them.
    pub only: Vec<FindingId>,
    pub remark: Remark,
}

/// What became of one finding in the baseline.
pub struct Change {
    pub id: FindingId,
    pub was: Status,
    pub signature: String,
}

struct Editor<'a> {
    store: &'a Store,
    run: RunRecord,
    file: TomlFile,
    document: DocumentMut,
    remark: &'a Remark,
}

impl Acceptance {
    /// Adds the latest run's findings, and marks the known ones that it found fixed. Gives the baseline's path too.
    pub fn apply(&self, store: &Store) -> Result<(PathBuf, Vec<Change>), CampaignError> {
        let run = store.latest()?.ok_or_else(|| StoreError::NoResults(store.folder().into()))?;
        let path = self.baseline.clone().or(run.setup.baseline_file.clone()).ok_or(CampaignError::NoBaseline)?;
        let (mut findings, mut absent) = (store.findings(&run)?, store.absent(&run)?);
        let ids = || findings.iter().map(|met| &met.description.id).chain(absent.iter().map(|other| &other.id));
        if let Some(id) = self.only.iter().find(|&id| !ids().any(|other| other == id)) {
            return Err(CampaignError::NoSuchFinding(id.clone()));
        }
        let is_chosen = |id: &FindingId| self.only.is_empty() || self.only.contains(id);
        findings.retain(|finding| is_chosen(&finding.description.id));
        absent.retain(|known| is_chosen(&known.id) && known.status == Status::Fixed && run.finished);

        let (file, _) = open(&path)?;
        let document = file.text.parse().map_err(|error| FileError::new(&path, error))?;
        let mut editor = Editor { store, run, file, document, remark: &self.remark };
        let mut changes = Vec::new();
        for finding in findings {
            if editor.accept(&finding, !self.only.is_empty())? {
                let FindingRecord { description, status, .. } = finding;
                changes.push(Change { id: description.id, was: status, signature: description.signature });
            }
        }
        for known in absent {
            if let Some(table) = editor.entry("finding", &known.id)?.filter(|table| !is_fixed(table)) {
                table["fixed"] = value(true);
                changes.push(Change { id: known.id, was: Status::Fixed, signature: known.signature });
            }
        }
        write_whole(&path, editor.document.to_string().as_bytes())?;
        Ok((path, changes))
    }
}

impl Editor<'_> {
    /// Says whether anything changed. A known finding takes the remark only if it was picked by its id.
    fn accept(&mut self, finding: &FindingRecord, is_picked: bool) -> Result<bool, CampaignError> {
        let FindingRecord { description, status, known_as, .. } = finding;
        let is_flake = description.kind == FindingKind::Flaky && known_as.is_none() || *status == Status::Flake;
        let (key, id) = (if is_flake { "flake" } else { "finding" }, known_as.as_ref().unwrap_or(&description.id));
        let is_settled = match self.entry(key, id)? {
            Some(table) => *status != Status::BackAgain && !is_fixed(table),
            None => *status == Status::Flake,
        };
        if is_settled && !is_picked {
            return Ok(false);
        }
        let mut fields = vec![("target", description.target.clone()), ("signature", description.signature.clone())];
        if !is_flake && !is_settled {
            let accepted = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
            let bundle = self.keep_bundle(&description.id, id)?;
            fields.extend([("kind", description.kind.to_string()), ("bundle", bundle), ("accepted", accepted)]);
        }
        let Remark { note, ticket } = self.remark.clone();
        fields.extend(note.map(|note| ("note", note)).into_iter().chain(ticket.map(|ticket| ("ticket", ticket))));
        if self.entry(key, id)?.is_none() {
            self.tables(key)?.push(Table::from_iter([("id", id.0.as_str())]));
        }
        let table = self.entry(key, id)?.expect("it has been added");
        fields.into_iter().for_each(|(field, text)| table[field] = value(text));
        table.remove("fixed");
        Ok(true)
    }

    /// Bundles go into a folder that is named after the file. Gives the path from the file's own folder.
    fn keep_bundle(&self, today: &FindingId, id: &FindingId) -> Result<String, StoreError> {
        let folder = self.file.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{folder}-bundles/{}.zip", id.0.replace(|c: char| !c.is_alphanumeric(), "_"));
        let zip = finding_files(&self.store.example(self.run.number, today)?).to_zip("");
        write_whole(&self.file.folder().join(&name), &zip).map(|()| name)
    }

    fn tables(&mut self, key: &str) -> Result<&mut ArrayOfTables, FileError> {
        let item = self.document.entry(key).or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        let message = format!("write each entry as a `[[{key}]]` table, so that more can be added");
        item.as_array_of_tables_mut().ok_or_else(|| self.file.fault_at(&[key], message, None))
    }

    fn entry(&mut self, key: &str, id: &FindingId) -> Result<Option<&mut Table>, FileError> {
        Ok(self.tables(key)?.iter_mut().find(|table| table.get("id").and_then(Item::as_str) == Some(&id.0)))
    }
}

fn is_fixed(table: &Table) -> bool {
    table.get("fixed").and_then(Item::as_bool) == Some(true)
}

/// A full disk or a kill leaves the old file as it was.
fn write_whole(path: &Path, contents: &[u8]) -> Result<(), StoreError> {
    let path = &path.canonicalize().unwrap_or(path.into());
    let draft = path.with_added_extension("draft");
    let write = || {
        path.parent().map(fs::create_dir_all).transpose()?;
        let mut file = fs::File::create(&draft)?;
        file.write_all(contents).and_then(|()| file.sync_all())?;
        fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft))).map_err(StoreError::at(path))
}
