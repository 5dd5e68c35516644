//! Reads runs back from the database.

use std::time::{Duration, UNIX_EPOCH};

use isomer_harness::{Finding, FindingId, Known, Rejection};
use rusqlite::types::Type;
use rusqlite::{Params, Row, params};
use serde::de::DeserializeOwned;

use crate::bundle::finding_from;
use crate::{
    Files, FindingRecord, JobRecord, RejectedRecord, RunNumber, RunRecord, SkippedJob, Store, StoreError, Unit,
};

impl Store {
    pub fn latest(&self) -> Result<Option<RunRecord>, StoreError> {
        let sql = "SELECT number, setup, started, seconds, finished, tally FROM runs
            ORDER BY number DESC LIMIT 1";
        let mut runs = self.rows(sql, [], |row| {
            Ok(RunRecord {
                number: row.get(0)?,
                setup: json(row, 1)?,
                started: UNIX_EPOCH + Duration::from_secs(count(row, 2)?),
                elapsed: duration(row, 3)?,
                finished: row.get(4)?,
                tally: json(row, 5)?,
            })
        })?;
        Ok(runs.pop())
    }

    /// Each unit that has been worked on, with how many of its seeds are done.
    pub fn units(&self, run: RunNumber) -> Result<Vec<(Unit, u32)>, StoreError> {
        let sql = "SELECT round, job, variants FROM units WHERE run = ?";
        self.rows(sql, [run], |row| Ok((unit(row)?, row.get(2)?)))
    }

    /// What each finished shrink of a variant taught, in the order of the units.
    pub fn known(&self, run: RunNumber) -> Result<Vec<(Unit, Known)>, StoreError> {
        let sql = "SELECT round, job, known FROM sightings
            WHERE run = ? AND round >= 0 AND known IS NOT NULL AND NOT provisional
            ORDER BY round, job, rowid";
        self.rows(sql, [run], |row| Ok((unit(row)?, json(row, 2)?)))
    }

    /// A run's findings, the most frequent first.
    pub fn findings(&self, run: &RunRecord) -> Result<Vec<FindingRecord>, StoreError> {
        let sql = format!(
            "SELECT ({}) AS example, count(*), json_group_array(DISTINCT job), min(seconds),
                (SELECT min(run) FROM sightings WHERE finding = seen.finding)
            FROM sightings AS seen WHERE run = ?1 AND finding IS NOT NULL
            GROUP BY finding HAVING example IS NOT NULL ORDER BY count(*) DESC, finding",
            best_example("description", "seen.finding")
        );
        self.rows(&sql, [run.number], |row| {
            Ok(FindingRecord {
                description: json(row, 0)?,
                occurrences: count(row, 1)?,
                jobs: json::<Vec<u32>>(row, 2)?.into_iter().map(|job| job_name(run, job)).collect(),
                first_seen: duration(row, 3)?,
                first_run: row.get(4)?,
            })
        })
    }

    /// A finding's best example, as its bundle holds it.
    pub fn example(&self, run: RunNumber, id: &FindingId) -> Result<Finding, StoreError> {
        let sql = best_example("files", "?2");
        let zip: Vec<u8> = self.transact(|db| db.query_row(&sql, params![run, id.0], |row| row.get(0)))?;
        Ok(finding_from(&Files::from_zip(&zip)?)?)
    }

    pub fn skipped(&self, run: RunNumber) -> Result<Vec<SkippedJob>, StoreError> {
        let sql = "SELECT job, target, reason FROM skipped WHERE run = ? ORDER BY job, target";
        self.rows(sql, [run], |row| Ok(SkippedJob { job: row.get(0)?, target: row.get(1)?, reason: row.get(2)? }))
    }

    /// How many variants were rejected in this way, on any target.
    pub fn rejected_count(&self, run: RunNumber, rejection: Rejection) -> Result<u64, StoreError> {
        let sql = "SELECT count(*) FROM
            (SELECT DISTINCT job, seed FROM sightings WHERE run = ? AND rejection = ?)";
        let values = params![run, rejection.to_string()];
        self.transact(|db| db.query_row(sql, values, |row| count(row, 0)))
    }

    /// The first `most` variants that were rejected in this way.
    pub fn rejected(
        &self,
        run: &RunRecord,
        rejection: Rejection,
        most: u32,
    ) -> Result<Vec<RejectedRecord>, StoreError> {
        let sql = "SELECT job, seed, min(target), reason, files FROM sightings
            WHERE run = ? AND rejection = ? GROUP BY job, seed ORDER BY round, job, seed LIMIT ?";
        let rows = self.rows(sql, params![run.number, rejection.to_string(), most], |row| {
            Ok((job_name(run, row.get(0)?), count(row, 1)?, row.get(2)?, row.get(3)?, row.get(4)?))
        })?;
        let record = |(job, seed, target, reason, zip): (_, _, _, _, Vec<u8>)| {
            let files = Files::from_zip(&zip)?;
            Ok(RejectedRecord { rejection, job, seed, target, reason, files })
        };
        rows.into_iter().map(record).collect()
    }

    /// The jobs that have had a turn, by name.
    pub fn jobs(&self, run: &RunRecord) -> Result<Vec<JobRecord>, StoreError> {
        let sql = "SELECT job, sum(variants), sum(tests) FROM units WHERE run = ? GROUP BY job";
        let mut jobs = self.rows(sql, [run.number], |row| {
            Ok(JobRecord { job: job_name(run, row.get(0)?), variants: count(row, 1)?, tests: count(row, 2)? })
        })?;
        jobs.sort_by(|a, b| a.job.cmp(&b.job));
        Ok(jobs)
    }

    /// The tests done by the end of each stretch of `step` in which a unit ended.
    pub fn progress(&self, run: RunNumber, step: Duration) -> Result<Vec<(Duration, u64)>, StoreError> {
        let sql = "SELECT max(seconds), sum(sum(tests)) OVER (ORDER BY max(seconds)) FROM units
            WHERE run = ? GROUP BY CAST(seconds / ? AS INTEGER) ORDER BY 1";
        let values = params![run, step.as_secs_f64()];
        self.rows(sql, values, |row| Ok((duration(row, 0)?, count(row, 1)?)))
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, StoreError> {
        self.transact(|db| db.prepare(sql)?.query_map(values, read)?.collect())
    }
}

/// Selects `column` of the best example of `finding` in run `?1`. Timing has no say in which that is.
fn best_example(column: &str, finding: &str) -> String {
    format!(
        "SELECT {column} FROM sightings WHERE finding = {finding} AND run = ?1 AND rank IS NOT NULL
        ORDER BY rank, round, job, seed, rowid LIMIT 1"
    )
}

pub(crate) fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}

fn job_name(run: &RunRecord, job: u32) -> String {
    run.setup.jobs.get(job as usize).cloned().unwrap_or_default()
}

fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn duration(row: &Row, column: usize) -> rusqlite::Result<Duration> {
    Ok(Duration::try_from_secs_f64(row.get(column)?).unwrap_or_default())
}

fn unit(row: &Row) -> rusqlite::Result<Unit> {
    Ok(Unit { round: row.get(0)?, job: row.get(1)? })
}
