//! Sets a run's findings beside its baseline and the runs before it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use isomer_harness::{Description, FindingId};
use serde::Serialize;

use crate::groups::Groups;
use crate::reading::json;
use crate::{AbsentRecord, Accepted, Baseline, FindingRecord, Night, Remark, Replayed, RunRecord, Store, StoreError};

/// How many runs the trend goes back.
const NIGHTS: u32 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    New,
    /// It is in the baseline, has since been fixed, and is there now.
    BackAgain,
    StillThere,
    /// The baseline lists it as a flake.
    Flake,
    Fixed,
    /// It is in the baseline, and could not be replayed.
    NotChecked,
}

impl Status {
    /// Whether a finding with this status fails the run.
    pub fn fails(self) -> bool {
        matches!(self, Self::New | Self::BackAgain)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::New => "new",
            Self::BackAgain => "back again",
            Self::StillThere => "still there",
            Self::Flake => "known flake",
            Self::Fixed => "fixed",
            Self::NotChecked => "not checked",
        })
    }
}

/// All that decides the statuses of one run.
pub(crate) struct Judge<'a> {
    baseline: &'a Baseline,
    pub groups: Groups,
    replays: BTreeMap<FindingId, Replayed>,
    /// The findings that an earlier run found fixed, each with the stamp that it then had.
    fixed_before: BTreeSet<(FindingId, String)>,
}

impl Judge<'_> {
    /// Also gives the finding's id in the baseline.
    pub fn of(&self, finding: &Description) -> (Status, Remark, Option<FindingId>) {
        if let Some(flake) = self.baseline.flakes.iter().find(|flake| flake.covers(finding)) {
            return (Status::Flake, Remark { note: flake.note.clone(), ticket: flake.ticket.clone() }, None);
        }
        let was_fixed =
            |known: &Accepted| known.fixed || self.fixed_before.contains(&(known.id.clone(), known.accepted.clone()));
        let entries = self.baseline.findings.iter().filter(|known| self.is(known, &finding.id));
        match entries.min_by_key(|known| was_fixed(known)) {
            None => (Status::New, Remark::default(), None),
            Some(known) if was_fixed(known) => (Status::BackAgain, known.remark(), Some(known.id.clone())),
            Some(known) => (Status::StillThere, known.remark(), Some(known.id.clone())),
        }
    }

    fn is(&self, known: &Accepted, id: &FindingId) -> bool {
        let is_it = |other| self.groups.finding_of(other) == id;
        is_it(&known.id) || matches!(self.replays.get(&known.id), Some(Replayed::Present(today)) if is_it(today))
    }

    fn absent(&self, findings: &[FindingRecord]) -> Vec<AbsentRecord> {
        let is_met = |known| findings.iter().any(|finding| self.is(known, &finding.description.id));
        let record = |known: &Accepted| {
            let (status, reason) = match self.replays.get(&known.id) {
                Some(Replayed::Gone) => (Status::Fixed, None),
                Some(Replayed::Untestable(reason)) => (Status::NotChecked, Some(reason.clone())),
                _ => (Status::NotChecked, Some(format!("it was not replayed on {} in this run", known.target))),
            };
            let Accepted { id, target, kind, signature, .. } = known.clone();
            AbsentRecord { id, target, kind, signature, remark: known.remark(), status, reason }
        };
        self.baseline.findings.iter().filter(|known| !is_met(known)).map(record).collect()
    }
}

impl Store {
    pub(crate) fn judge<'a>(&self, run: &'a RunRecord) -> Result<Judge<'a>, StoreError> {
        let sql = "SELECT finding, outcome FROM replays WHERE run = ?";
        let replays = self.rows(sql, [run.number], |row| Ok((FindingId(row.get(0)?), json(row, 1)?)))?;
        // An unfinished run might yet have met the finding in another shader.
        let sql = r#"SELECT DISTINCT finding, accepted FROM replays JOIN states USING (run)
            WHERE run < ? AND finished AND outcome = '"gone"'
            AND NOT EXISTS (SELECT 1 FROM sightings WHERE finding = replays.finding AND run = replays.run)"#;
        let fixed = self.rows(sql, [run.number], |row| Ok((FindingId(row.get(0)?), row.get(1)?)))?;
        Ok(Judge {
            baseline: &run.setup.baseline,
            groups: self.groups(run.number)?,
            replays: replays.into_iter().collect(),
            fixed_before: fixed.into_iter().collect(),
        })
    }

    /// Gives `None` if the example belongs to a finding with another id.
    pub fn status(&self, run: &RunRecord, example: &Description) -> Result<Option<Status>, StoreError> {
        let judge = self.judge(run)?;
        Ok((*judge.groups.finding_of(&example.id) == example.id).then(|| judge.of(example).0))
    }

    /// The baseline's findings that the run did not meet.
    pub fn absent(&self, run: &RunRecord) -> Result<Vec<AbsentRecord>, StoreError> {
        Ok(self.judge(run)?.absent(&self.findings(run)?))
    }

    /// The last runs, the oldest first.
    pub fn trend(&self) -> Result<Vec<Night>, StoreError> {
        let night = |run: RunRecord| {
            let findings = self.findings(&run)?;
            let absent = self.judge(&run)?.absent(&findings);
            let statuses = || findings.iter().map(|met| met.status).chain(absent.iter().map(|other| other.status));
            let count = |wanted: Status| statuses().filter(|&status| status == wanted).count();
            Ok(Night {
                run: run.number,
                started: run.started,
                finished: run.finished,
                tests: run.tally.tests(),
                new: count(Status::New),
                back_again: count(Status::BackAgain),
                still_there: count(Status::StillThere) + count(Status::Flake),
                fixed: count(Status::Fixed),
            })
        };
        self.runs(NIGHTS)?.into_iter().rev().map(night).collect()
    }
}
