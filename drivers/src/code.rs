//! What a driver made of a shader, in its own notations.

use serde::{Deserialize, Serialize};

const HEADING: &str = "\n==== ";

/// A driver's IR, machine code and statistics for one shader, as one text with a heading for each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DriverCode(pub String);

impl DriverCode {
    pub(crate) fn push(&mut self, title: &str, text: &str) {
        self.0 += &format!("{HEADING}{title}\n{}\n", text.trim_end());
    }

    /// Each title with its text, in the driver's order.
    pub fn sections(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.split(HEADING).filter_map(|section| section.split_once('\n'))
    }
}
