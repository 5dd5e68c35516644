//! Records runs in the database.

use std::time::Duration;

use isomer_harness::{Conclusion, Rejected};
use isomer_job::reflect::words_to_bytes;
use rusqlite::{Connection, named_params, params};
use serde::Serialize;

use crate::reading::json;
use crate::{
    Files, RunNumber, RunRecord, Setup, Sighting, SkippedJob, Source, Step, Store, StoreError, Tally, finding_files,
};

/// The round under which a job's originals are recorded.
const ORIGINALS: i64 = -1;

impl Store {
    /// Starts the next run.
    pub fn begin(&self, setup: &Setup) -> Result<RunRecord, StoreError> {
        if let Some(previous) = self.latest()? {
            self.shelve(previous.number)?;
        }
        let sql = "INSERT INTO runs (setup, started) VALUES (?, unixepoch())";
        self.transact(|db| db.execute(sql, [to_json(setup)]))?;
        Ok(self.latest()?.expect("a run has just been added"))
    }

    pub fn skip(&self, run: RunNumber, skipped: &[SkippedJob]) -> Result<(), StoreError> {
        self.transact(|db| skipped.iter().try_for_each(|job| skip(db, run, job)))
    }

    /// Records a step of work on the job named `job_name`, done by `elapsed` into the run.
    pub fn record(&self, run: RunNumber, job_name: &str, step: &Step, elapsed: Duration) -> Result<(), StoreError> {
        let (round, job) = match step.source {
            Source::Originals(job) => (ORIGINALS, job),
            Source::Unit(unit) => (unit.round.into(), unit.job),
        };
        let seconds = elapsed.as_secs_f64();
        // Archives are made before the database is taken from the other workers.
        let rows: Vec<_> = step.sightings.iter().map(Row::of).collect();
        self.transact(|db| {
            add_tally(db, run, &step.tally, elapsed)?;
            if round != ORIGINALS {
                let sql = "INSERT INTO units VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                    variants = variants + excluded.variants, tests = tests + excluded.tests,
                    seconds = excluded.seconds";
                let values = params![run, round, job, step.seeds, step.tally.tests() as i64, seconds];
                db.prepare_cached(sql)?.execute(values)?;
            }
            // What an interrupted test left gives way to its repeat, but not to a second interruption.
            let is_cut_short = step.sightings.iter().any(|sighting| sighting.provisional);
            let found = rows.iter().any(|row| row.description.is_some());
            if step.seeds > 0 || found || round == ORIGINALS && !is_cut_short && !rows.is_empty() {
                let sql = "DELETE FROM sightings WHERE run = ? AND round = ? AND job = ?
                    AND (provisional OR round < 0)";
                db.prepare_cached(sql)?.execute(params![run, round, job])?;
            }
            for (sighting, row) in step.sightings.iter().zip(&rows) {
                let target = &sighting.target;
                if let Conclusion::SetAside(reason) = &sighting.conclusion {
                    let [job, target, reason] = [job_name, target, reason].map(String::from);
                    skip(db, run, &SkippedJob { job, target, reason })?;
                    continue;
                }
                let sql = "INSERT INTO sightings VALUES (:run, :round, :job, :seed, :target, :seconds,
                    :provisional, :finding, :known, :description, :rank, :rejection, :reason, :files)";
                db.prepare_cached(sql)?.execute(named_params! {
                    ":run": run, ":round": round, ":job": job, ":seed": sighting.seed as i64,
                    ":target": target, ":seconds": seconds, ":provisional": sighting.provisional,
                    ":finding": row.finding, ":known": row.known, ":description": row.description,
                    ":rank": row.rank, ":rejection": row.rejection, ":reason": row.reason,
                    ":files": row.files,
                })?;
            }
            Ok(())
        })
    }

    /// Adds costs that belong to no job.
    pub fn spend(&self, run: RunNumber, tally: &Tally, elapsed: Duration) -> Result<(), StoreError> {
        self.transact(|db| add_tally(db, run, tally, elapsed))
    }

    /// Marks a run as one that is not to be resumed.
    pub fn finish(&self, run: RunNumber) -> Result<(), StoreError> {
        let sql = "UPDATE runs SET finished = 1 WHERE number = ?";
        self.transact(|db| db.execute(sql, [run]).map(drop))
    }
}

/// The columns of a sighting that depend on its conclusion.
#[derive(Default)]
struct Row {
    finding: Option<String>,
    known: Option<String>,
    description: Option<String>,
    rank: Option<i64>,
    rejection: Option<String>,
    reason: Option<String>,
    files: Option<Vec<u8>>,
}

impl Row {
    fn of(sighting: &Sighting) -> Self {
        match &sighting.conclusion {
            Conclusion::Found(finding, known) => Self {
                finding: Some(known.id.to_string()),
                known: Some(to_json(known)),
                description: Some(to_json(&finding.description)),
                rank: Some(finding.rank()),
                files: Some(finding_files(finding).to_zip("")),
                ..Self::default()
            },
            Conclusion::Duplicate(id) => Self { finding: Some(id.to_string()), ..Self::default() },
            Conclusion::Rejected(rejected) => Self {
                rejection: Some(rejected.rejection.to_string()),
                reason: Some(rejected.reason.clone()),
                files: Some(rejected_files(rejected).to_zip("")),
                ..Self::default()
            },
            Conclusion::SetAside(_) | Conclusion::Unsorted => Self::default(),
        }
    }
}

fn rejected_files(rejected: &Rejected) -> Files {
    let mut files = Files::default();
    files.add("original.spv", words_to_bytes(&rejected.original));
    files.add("variant.spv", words_to_bytes(&rejected.variant));
    files.add("variant.transformations", rejected.log.to_binary());
    files.add("reason.txt", format!("{}\n", rejected.reason));
    files
}

fn skip(db: &Connection, run: RunNumber, skipped: &SkippedJob) -> rusqlite::Result<()> {
    let values = params![run, skipped.job, skipped.target, skipped.reason];
    db.prepare_cached("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, ?)")?.execute(values).map(drop)
}

fn add_tally(db: &Connection, run: RunNumber, more: &Tally, elapsed: Duration) -> rusqlite::Result<()> {
    let mut select = db.prepare_cached("SELECT tally FROM runs WHERE number = ?")?;
    let mut tally: Tally = select.query_row([run], |row| json(row, 0))?;
    tally += more;
    let sql = "UPDATE runs SET tally = ?, seconds = max(seconds, ?) WHERE number = ?";
    let values = params![to_json(&tally), elapsed.as_secs_f64(), run];
    db.prepare_cached(sql)?.execute(values).map(drop)
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the store's records have only text for keys")
}
