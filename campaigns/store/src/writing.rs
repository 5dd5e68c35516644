//! Records runs in the database.

use std::collections::BTreeMap;
use std::time::Duration;

use isomer_drivers::Device;
use rusqlite::{Connection, OptionalExtension, named_params, params};
use serde::Serialize;

use crate::reading::json;
use crate::{RunNumber, RunRecord, Setup, Sighted, Sighting, SkippedJob, Step, Store, StoreError, Tally, UnitId};

/// Each doubling of a run's time adds 2^7 rows of progress.
const PROGRESS_BITS: u32 = 7;

impl Store {
    /// Starts the next run.
    pub fn begin(&self, setup: &Setup) -> Result<RunRecord, StoreError> {
        if let Some(previous) = self.latest()? {
            self.shelve(previous.number)?;
        }
        self.transact(|db| {
            db.execute("INSERT INTO runs (setup, started) VALUES (?, unixepoch())", [to_json(setup)])?;
            db.execute("INSERT INTO states (run) VALUES (last_insert_rowid())", [])
        })?;
        Ok(self.latest()?.expect("a run has just been added"))
    }

    pub fn skip(&self, run: RunNumber, skipped: &[SkippedJob]) -> Result<(), StoreError> {
        self.transact(|db| skipped.iter().try_for_each(|job| skip(db, run, job)))
    }

    /// Keeps where planning has got to, and the units that it adds. They are on the disk when this returns, with all
    /// that was recorded before, so a machine that goes down knows afterwards what it may have been running.
    pub fn plan<U: Serialize>(
        &self,
        run: RunNumber,
        schedule: &impl Serialize,
        units: &[(UnitId, U)],
    ) -> Result<(), StoreError> {
        self.transact_durably(|db| {
            let sql = "UPDATE states SET schedule = ? WHERE run = ?";
            db.prepare_cached(sql)?.execute(params![to_json(schedule), run])?;
            let mut insert = db.prepare_cached("INSERT INTO units VALUES (?, ?, ?, ?)")?;
            units.iter().try_for_each(|(id, unit)| {
                insert.execute(params![run, id.position as i64, id.lane, to_json(unit)]).map(drop)
            })
        })
    }

    /// Records steps, done by `elapsed` into the run, in one transaction. Their units are then no longer open.
    pub fn record(&self, run: RunNumber, steps: &[Step], elapsed: Duration) -> Result<(), StoreError> {
        let mut epochs = BTreeMap::<u64, Tally>::new();
        let (mut jobs, mut workers) = (BTreeMap::<&str, [u64; 2]>::new(), BTreeMap::<&str, u64>::new());
        for step in steps.iter().filter(|step| !step.provisional) {
            *epochs.entry(step.epoch).or_default() += &step.tally;
            let [variants, tests] = jobs.entry(&step.job).or_default();
            *variants += step.tally.variants;
            *tests += step.tally.tests();
            step.worker.iter().for_each(|name| *workers.entry(name).or_default() += step.tally.tests());
        }
        self.transact(|db| {
            steps.iter().try_for_each(|step| record_step(db, run, step, elapsed))?;
            for (&epoch, tally) in &epochs {
                add_tally(db, run, epoch, tally, elapsed)?;
                add_progress(db, run, elapsed, tally.tests())?;
            }
            for (job, [variants, tests]) in jobs.into_iter().filter(|&(_, counts)| counts != [0, 0]) {
                let sql = "INSERT INTO jobs VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                    variants = variants + excluded.variants, tests = tests + excluded.tests";
                db.prepare_cached(sql)?.execute(params![run, job, variants as i64, tests as i64])?;
            }
            for (name, tests) in workers {
                let sql = "UPDATE workers SET tests = tests + ?, last = ? WHERE run = ? AND name = ?";
                db.prepare_cached(sql)?.execute(params![tests as i64, elapsed.as_secs_f64(), run, name])?;
            }
            Ok(())
        })
    }

    /// Notes that a worker with these targets has joined, `elapsed` into the run.
    pub fn enlist(
        &self,
        run: RunNumber,
        (name, slots): (&str, u32),
        targets: &[(String, Device)],
        elapsed: Duration,
    ) -> Result<(), StoreError> {
        let sql = "INSERT INTO workers VALUES (?1, ?2, ?3, ?4, 0, ?5, ?5)
            ON CONFLICT DO UPDATE SET slots = excluded.slots, targets = excluded.targets";
        let values = params![run, name, slots, to_json(&targets), elapsed.as_secs_f64()];
        self.transact(|db| db.execute(sql, values).map(drop))
    }

    /// Adds costs that belong to no unit.
    pub fn spend(&self, run: RunNumber, tally: &Tally, elapsed: Duration) -> Result<(), StoreError> {
        self.transact(|db| add_tally(db, run, 0, tally, elapsed))
    }

    /// Has the next command start another run. It follows the report, so that no kill or full disk can lose a verdict.
    pub fn seal(&self) -> Result<(), StoreError> {
        self.transact_durably(|db| db.execute("UPDATE states SET sealed = 1 WHERE NOT sealed", []).map(drop))
    }

    /// Notes that a run's budget is spent.
    pub fn finish(&self, run: RunNumber) -> Result<(), StoreError> {
        self.transact_durably(|db| {
            db.execute("DELETE FROM units WHERE run = ?", [run])?;
            db.execute("UPDATE states SET finished = 1 WHERE run = ?", [run]).map(drop)
        })
    }
}

fn record_step(db: &Connection, run: RunNumber, step: &Step, elapsed: Duration) -> rusqlite::Result<()> {
    let unit = params![run, step.unit.position as i64, step.unit.lane];
    // What an interrupted unit left gives way to its repeat, unless that is interrupted with no finding.
    let has_example = step.sightings.iter().any(|sighting| matches!(sighting.sighted, Sighted::Example(_)));
    if !step.provisional || has_example {
        let sql = "DELETE FROM sightings WHERE run = ? AND position = ? AND lane = ? AND provisional";
        db.prepare_cached(sql)?.execute(unit)?;
        step.sightings.iter().try_for_each(|sighting| add_sighting(db, run, step, sighting, elapsed))?;
    }
    if step.provisional {
        return Ok(());
    }
    db.prepare_cached("DELETE FROM units WHERE run = ? AND position = ? AND lane = ?")?.execute(unit)?;
    for admission in &step.admissions {
        let values = params![run, admission.job, admission.target, admission.admitted];
        db.prepare_cached("INSERT OR REPLACE INTO admissions VALUES (?, ?, ?, ?)")?.execute(values)?;
    }
    if let Some(replay) = &step.replay {
        let values = params![run, replay.id.0, replay.accepted, to_json(&replay.outcome)];
        db.execute("INSERT OR REPLACE INTO replays VALUES (?, ?, ?, ?)", values)?;
    }
    Ok(())
}

fn add_sighting(
    db: &Connection,
    run: RunNumber,
    step: &Step,
    Sighting { job, seed, target, sighted }: &Sighting,
    elapsed: Duration,
) -> rusqlite::Result<()> {
    let (finding, example, rejected) = match sighted {
        Sighted::Example(example) => (Some(&example.known.id.0), Some(example), None),
        Sighted::Duplicate(id) => (Some(&id.0), None, None),
        Sighted::Rejected { rejection, reason, zip } => (None, None, Some((rejection, reason, zip))),
        Sighted::SetAside(_) if step.provisional => return Ok(()),
        Sighted::SetAside(reason) => {
            let [job, target, reason] = [job, target, reason].map(String::from);
            return skip(db, run, &SkippedJob { job, target, reason });
        }
    };
    let sql = "INSERT INTO sightings VALUES (:run, :position, :lane, :epoch, :job, :listed_as, :seed, :target,
        :seconds, :provisional, :finding, :known, :description, :rank, :rejection, :reason, :files)";
    let values = named_params! {
        ":run": run, ":position": step.unit.position as i64, ":lane": step.unit.lane, ":epoch": step.epoch as i64,
        ":job": job, ":listed_as": step.job, ":seed": *seed as i64, ":target": target,
        ":seconds": elapsed.as_secs_f64(), ":provisional": step.provisional, ":finding": finding,
        ":known": example.map(|example| to_json(&example.known)),
        ":description": example.map(|example| to_json(&example.description)),
        ":rank": example.map(|example| example.rank),
        ":rejection": rejected.map(|(rejection, ..)| rejection.to_string()),
        ":reason": rejected.map(|(_, reason, _)| reason),
        ":files": example.map(|example| &example.zip).or(rejected.map(|(.., zip)| zip)),
    };
    db.prepare_cached(sql)?.execute(values).map(drop)
}

fn skip(db: &Connection, run: RunNumber, skipped: &SkippedJob) -> rusqlite::Result<()> {
    let values = params![run, skipped.job, skipped.target, skipped.reason];
    db.prepare_cached("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, ?)")?.execute(values).map(drop)
}

pub(crate) fn add_tally(
    db: &Connection,
    run: RunNumber,
    epoch: u64,
    more: &Tally,
    elapsed: Duration,
) -> rusqlite::Result<()> {
    let mut select = db.prepare_cached("SELECT tally FROM epochs WHERE run = ? AND epoch = ?")?;
    let earlier = select.query_row(params![run, epoch as i64], |row| json(row, 0)).optional()?;
    let mut tally: Tally = earlier.unwrap_or_default();
    tally += more;
    let sql = "INSERT INTO epochs VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tally = excluded.tally";
    db.prepare_cached(sql)?.execute(params![run, epoch as i64, to_json(&tally)])?;
    let sql = "UPDATE states SET seconds = max(seconds, ?) WHERE run = ?";
    db.prepare_cached(sql)?.execute(params![elapsed.as_secs_f64(), run]).map(drop)
}

fn add_progress(db: &Connection, run: RunNumber, elapsed: Duration, tests: u64) -> rusqlite::Result<()> {
    let milliseconds = elapsed.as_millis() as i64;
    let coarseness = (milliseconds | 1).ilog2().saturating_sub(PROGRESS_BITS);
    let sql = "INSERT INTO progress VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tests = tests + excluded.tests";
    db.prepare_cached(sql)?.execute(params![run, milliseconds >> coarseness << coarseness, tests as i64]).map(drop)
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the store's records have only text for keys")
}
