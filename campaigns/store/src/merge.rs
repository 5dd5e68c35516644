//! Makes one run of the latest runs of several folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rusqlite::types::Value;
use rusqlite::{Connection, params, params_from_iter};

use crate::writing::add_tally;
use crate::{RunNumber, RunRecord, Setup, Shard, Store, StoreError};

/// The tables that are copied, and how a row is added to each.
const TABLES: [(&str, &str); 6] = [
    ("progress", "INSERT INTO progress VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tests = tests + excluded.tests"),
    (
        "jobs",
        "INSERT INTO jobs VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET variants = variants + excluded.variants, tests = tests + excluded.tests",
    ),
    ("skipped", "INSERT OR IGNORE INTO skipped VALUES (?, ?, ?, ?)"),
    (
        "replays",
        "INSERT INTO replays VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET outcome = excluded.outcome WHERE excluded.outcome LIKE '{\"present\"%'",
    ),
    (
        "workers",
        "INSERT INTO workers VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET tests = tests + excluded.tests, last = max(last, excluded.last)",
    ),
    // Every shard replays the baseline and vets the originals, and what that shows counts once.
    (
        "sightings",
        "INSERT INTO sightings SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17
        WHERE ?7 != 0 OR NOT EXISTS (SELECT 1 FROM sightings
            WHERE finding IS ?11 AND run = ?1 AND job = ?5 AND seed = 0 AND target = ?8)",
    ),
];

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("{} and {} are not parts of one run: their {what} differ", .folders[0].display(), .folders[1].display())]
    Unlike { folders: [PathBuf; 2], what: &'static str },
    #[error("{} and {} hold the same tests", .0[0].display(), .0[1].display())]
    Repeated([PathBuf; 2]),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Adds a run to the results in `out`, and gives the shards that it lacks or that are unfinished.
/// After a refusal nothing has been written.
pub fn merge(folders: &[PathBuf], out: &Path) -> Result<(Store, Vec<Shard>), MergeError> {
    let mut parts: Vec<(Store, RunRecord)> = Vec::new();
    for folder in folders {
        let is_same = |other: &&Path| other.canonicalize().ok() == folder.canonicalize().ok();
        if let Some(other) = parts.iter().map(|(store, _)| store.folder()).find(is_same) {
            return Err(MergeError::Repeated([other.into(), folder.clone()]));
        }
        let store = Store::open_existing(folder)?;
        let run = store.latest()?.ok_or_else(|| StoreError::NoResults(folder.clone()))?;
        for (other, earlier) in &parts {
            let folders = [other.folder().into(), folder.clone()];
            if let Some(what) = difference(&earlier.setup, &run.setup) {
                return Err(MergeError::Unlike { folders, what });
            } else if (earlier.setup.shard, earlier.setup.seed) == (run.setup.shard, run.setup.seed) {
                return Err(MergeError::Repeated(folders));
            }
        }
        parts.push((store, run));
    }
    let (_, first) = parts.first().ok_or_else(|| StoreError::NoResults(out.into()))?;
    let done: BTreeSet<_> =
        parts.iter().filter(|(_, run)| run.finished).filter_map(|(_, run)| run.setup.shard).collect();
    let of = first.setup.shard.map_or(0, |shard| shard.of);
    let missing: Vec<_> = (1..=of).map(|number| Shard { number, of }).filter(|shard| !done.contains(shard)).collect();

    Store::check_campaign(out, &first.setup.campaign)?;
    let merged = Store::create(out)?;
    merged.claim(&first.setup.campaign)?;
    let run = merged.begin(&Setup { shard: None, ..first.setup.clone() })?.number;
    merged.seal()?;
    for (store, part) in &parts {
        merged.transact(|db| {
            add_tally(db, run, 0, &part.tally, part.elapsed)?;
            copy(&store.connection(), part.number, db, run)
        })?;
    }
    if missing.is_empty() && parts.iter().all(|(_, run)| run.finished) {
        merged.finish(run)?;
    }
    Ok((merged, missing))
}

fn difference(a: &Setup, b: &Setup) -> Option<&'static str> {
    let names = |setup: &Setup| BTreeSet::from_iter(setup.targets.iter().map(|(name, _)| name.clone()));
    let agreements = [
        ("campaigns", a.campaign == b.campaign),
        ("versions of isomer", a.isomer_version == b.isomer_version),
        ("numbers of shards", a.shard.map(|shard| shard.of) == b.shard.map(|shard| shard.of)),
        ("budgets", a.budget == b.budget || a.shard.is_none()),
        ("targets", names(a) == names(b) && a.through == b.through),
        ("jobs", BTreeSet::from_iter(&a.jobs) == BTreeSet::from_iter(&b.jobs)),
        ("baselines", a.baseline == b.baseline),
    ];
    agreements.into_iter().find(|&(_, agrees)| !agrees).map(|(what, _)| what)
}

fn copy(from: &Connection, part: RunNumber, to: &Connection, run: RunNumber) -> rusqlite::Result<()> {
    for (table, insert) in TABLES {
        let mut select = from.prepare(&format!("SELECT * FROM {table} WHERE run = ?"))?;
        let (columns, mut insert) = (select.column_count(), to.prepare(insert)?);
        let mut rows = select.query(params![part])?;
        while let Some(row) = rows.next()? {
            let rest = (1..columns).map(|column| row.get(column)).collect::<Result<Vec<Value>, _>>()?;
            insert.execute(params_from_iter([run.into()].into_iter().chain(rest)))?;
        }
    }
    Ok(())
}
