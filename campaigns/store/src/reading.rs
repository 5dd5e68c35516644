//! Reads runs back from the database.

use std::cmp::Reverse;
use std::time::{Duration, UNIX_EPOCH};

use isomer_harness::{Description, Finding, FindingId, Known, Rejection};
use rusqlite::types::Type;
use rusqlite::{Params, Row, params};
use serde::de::DeserializeOwned;

use crate::bundle::finding_from;
use crate::{
    Admission, BundleError, Files, FindingRecord, JobRecord, RejectedRecord, RunNumber, RunRecord, SkippedJob, Store,
    StoreError, Tally, WorkerRecord,
};

/// What one shrink taught, and where.
#[derive(Clone, Debug)]
pub struct Lesson {
    pub epoch: u64,
    pub position: u64,
    pub target: String,
    pub known: Known,
}

impl Store {
    pub fn latest(&self) -> Result<Option<RunRecord>, StoreError> {
        Ok(self.runs(1)?.pop())
    }

    /// The latest run, unless it is sealed.
    pub fn resumable(&self) -> Result<Option<RunRecord>, StoreError> {
        let sealed =
            self.rows("SELECT sealed FROM states ORDER BY run DESC LIMIT 1", [], |row| row.get::<_, bool>(0))?;
        if sealed == [false] { self.latest() } else { Ok(None) }
    }

    /// The last `most` runs, the latest first.
    pub(crate) fn runs(&self, most: u32) -> Result<Vec<RunRecord>, StoreError> {
        let sql = "SELECT number, setup, started, seconds, finished FROM runs JOIN states ON run = number
            ORDER BY number DESC LIMIT ?";
        let mut runs = self.rows(sql, [most], |row| {
            Ok(RunRecord {
                number: row.get(0)?,
                setup: json(row, 1)?,
                started: UNIX_EPOCH + Duration::from_secs(count(row, 2)?),
                elapsed: duration(row, 3)?,
                finished: row.get(4)?,
                tally: Tally::default(),
            })
        })?;
        for run in &mut runs {
            self.epochs(run.number)?.iter().for_each(|(_, tally)| run.tally += tally);
        }
        Ok(runs)
    }

    /// What [`Self::plan`] was last given, and all its units that have not been recorded.
    pub fn schedule<S: DeserializeOwned, U: DeserializeOwned>(
        &self,
        run: RunNumber,
    ) -> Result<(Option<S>, Vec<U>), StoreError> {
        let sql = "SELECT schedule FROM states WHERE run = ? AND schedule IS NOT NULL";
        let schedule = self.rows(sql, [run], |row| json(row, 0))?.pop();
        Ok((schedule, self.rows("SELECT unit FROM units WHERE run = ?", [run], |row| json(row, 0))?))
    }

    pub fn epochs(&self, run: RunNumber) -> Result<Vec<(u64, Tally)>, StoreError> {
        let sql = "SELECT epoch, tally FROM epochs WHERE run = ? ORDER BY epoch";
        self.rows(sql, [run], |row| Ok((count(row, 0)?, json(row, 1)?)))
    }

    pub fn admissions(&self, run: RunNumber) -> Result<Vec<Admission>, StoreError> {
        let sql = "SELECT job, target, admitted FROM admissions WHERE run = ?";
        self.rows(sql, [run], |row| Ok(Admission { job: row.get(0)?, target: row.get(1)?, admitted: row.get(2)? }))
    }

    /// In the order in which they were recorded.
    pub fn lessons(&self, run: RunNumber) -> Result<Vec<Lesson>, StoreError> {
        let sql = "SELECT epoch, position, target, known FROM sightings
            WHERE run = ? AND known IS NOT NULL AND NOT provisional ORDER BY rowid";
        self.rows(sql, [run], |row| {
            Ok(Lesson { epoch: count(row, 0)?, position: count(row, 1)?, target: row.get(2)?, known: json(row, 3)? })
        })
    }

    /// A run's findings, the most frequent first.
    pub fn findings(&self, run: &RunRecord) -> Result<Vec<FindingRecord>, StoreError> {
        let sql = format!(
            "SELECT ({}), count(*), json_group_array(DISTINCT listed_as), min(seconds),
                (SELECT min(run) FROM sightings WHERE {MEMBERS})
            FROM sightings WHERE run = ?1 AND {MEMBERS}",
            best_example("description")
        );
        let (judge, mut findings) = (self.judge(run)?, Vec::new());
        for first in &judge.groups.firsts {
            findings.extend(self.rows(&sql, params![run.number, judge.groups.members(&first.id)], |row| {
                let description = named_after(first, json(row, 0)?);
                let (status, remark, known_as) = judge.of(&description);
                Ok(FindingRecord {
                    description,
                    occurrences: count(row, 1)?,
                    jobs: json(row, 2)?,
                    first_seen: duration(row, 3)?,
                    first_run: row.get(4)?,
                    status,
                    remark,
                    known_as,
                })
            })?);
        }
        findings.sort_by_cached_key(|finding| (Reverse(finding.occurrences), finding.description.id.clone()));
        Ok(findings)
    }

    /// A finding's best example, as its bundle holds it.
    pub fn example(&self, run: RunNumber, id: &FindingId) -> Result<Finding, StoreError> {
        self.examples(run)?(id)
    }

    /// [`Self::example`] for many findings, with the run's findings grouped only once.
    pub fn examples(&self, run: RunNumber) -> Result<impl Fn(&FindingId) -> Result<Finding, StoreError>, StoreError> {
        let groups = self.groups(run)?;
        Ok(move |id: &FindingId| {
            let values = params![run, groups.members(id)];
            let zip: Vec<u8> = self.transact(|db| db.query_row(&best_example("files"), values, |row| row.get(0)))?;
            let Finding { description, evidence } = finding_from_zip(&zip)?;
            let description = match groups.firsts.iter().find(|first| first.id == *id && description.id != *id) {
                Some(first) => named_after(first, description),
                None => description,
            };
            Ok(Finding { description, evidence })
        })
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
        let sql = "SELECT job, seed, target, reason, files FROM sightings WHERE rowid IN
            (SELECT min(rowid) FROM sightings WHERE run = ? AND rejection = ?
                GROUP BY job, seed ORDER BY min(position), seed LIMIT ?)
            ORDER BY position, seed";
        let rows = self.rows(sql, params![run.number, rejection.to_string(), most], |row| {
            Ok((row.get(0)?, count(row, 1)?, row.get(2)?, row.get(3)?, row.get(4)?))
        })?;
        let record = |(job, seed, target, reason, zip): (_, _, _, _, Vec<u8>)| {
            let files = Files::from_zip(&zip)?;
            Ok(RejectedRecord { rejection, job, seed, target, reason, files })
        };
        rows.into_iter().map(record).collect()
    }

    /// The jobs that have had a turn, by name.
    pub fn jobs(&self, run: &RunRecord) -> Result<Vec<JobRecord>, StoreError> {
        self.rows("SELECT job, variants, tests FROM jobs WHERE run = ? ORDER BY job", [run.number], |row| {
            Ok(JobRecord { job: row.get(0)?, variants: count(row, 1)?, tests: count(row, 2)? })
        })
    }

    /// The tests done by the end of each stretch of `step` in which a unit ended.
    pub fn progress(&self, run: RunNumber, step: Duration) -> Result<Vec<(Duration, u64)>, StoreError> {
        let sql = "SELECT max(milliseconds) / 1e3, sum(sum(tests)) OVER (ORDER BY max(milliseconds)) FROM progress
            WHERE run = ? GROUP BY CAST(milliseconds / 1e3 / ? AS INTEGER) ORDER BY 1";
        let values = params![run, step.as_secs_f64()];
        self.rows(sql, values, |row| Ok((duration(row, 0)?, count(row, 1)?)))
    }

    /// The workers of a run on a fleet, by name.
    pub fn workers(&self, run: RunNumber) -> Result<Vec<WorkerRecord>, StoreError> {
        let sql = "SELECT name, slots, targets, tests, last - first FROM workers WHERE run = ? ORDER BY name";
        self.rows(sql, [run], |row| {
            Ok(WorkerRecord {
                name: row.get(0)?,
                slots: row.get(1)?,
                targets: json(row, 2)?,
                tests: count(row, 3)?,
                seconds: row.get(4)?,
            })
        })
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, StoreError> {
        self.transact(|db| db.prepare(sql)?.query_map(values, read)?.collect())
    }
}

/// Picks the sightings of the finding whose members are `?2`.
const MEMBERS: &str = "finding IN (SELECT value FROM json_each(?2))";

/// Selects `column` of that finding's best example in run `?1`. Timing has no say in which that is.
fn best_example(column: &str) -> String {
    format!(
        "SELECT {column} FROM sightings WHERE {MEMBERS} AND run = ?1 AND rank IS NOT NULL
        ORDER BY rank, position, seed, target, rowid LIMIT 1"
    )
}

fn named_after(first: &Known, description: Description) -> Description {
    Description { id: first.id.clone(), signature: first.signature.clone(), ..description }
}

pub fn finding_from_zip(bytes: &[u8]) -> Result<Finding, BundleError> {
    finding_from(&Files::from_zip(bytes)?)
}

pub(crate) fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}

fn count(row: &Row, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn duration(row: &Row, column: usize) -> rusqlite::Result<Duration> {
    Ok(Duration::try_from_secs_f64(row.get(column)?).unwrap_or_default())
}
