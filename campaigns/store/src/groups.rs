//! Joins the findings that are one bug, but were shrunk by units or shards that could not learn from each other.

use std::collections::BTreeMap;

use isomer_harness::{FindingId, Known};

use crate::reading::json;
use crate::{RunNumber, Store, StoreError};

/// A run's findings, each under the id and signature of its earliest example in the order of the units.
pub(crate) struct Groups {
    pub firsts: Vec<Known>,
    /// For each id that a test was given, its finding's.
    ids: BTreeMap<FindingId, FindingId>,
}

impl Groups {
    pub fn finding_of<'a>(&'a self, id: &'a FindingId) -> &'a FindingId {
        self.ids.get(id).unwrap_or(id)
    }

    /// All the ids that tests were given for a finding, as JSON.
    pub fn members(&self, finding: &FindingId) -> String {
        let members = self.ids.iter().filter(|(_, other)| *other == finding).map(|(id, _)| id.0.as_str());
        serde_json::Value::from_iter(members).to_string()
    }
}

impl Store {
    pub(crate) fn groups(&self, run: RunNumber) -> Result<Groups, StoreError> {
        let sql = "SELECT known FROM sightings WHERE run = ? AND known IS NOT NULL ORDER BY position, target, rowid";
        let mut groups = Groups { firsts: Vec::new(), ids: BTreeMap::new() };
        for known in self.rows(sql, [run], |row| json::<Known>(row, 0))? {
            if !groups.ids.contains_key(&known.id) {
                let first = groups.firsts.iter().find(|first| first.resembles(&known));
                groups.ids.insert(known.id.clone(), first.unwrap_or(&known).id.clone());
                if first.is_none() {
                    groups.firsts.push(known);
                }
            }
        }
        Ok(groups)
    }
}
