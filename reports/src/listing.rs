//! The difference between two listings of a shader, side by side and as a patch.

use std::time::Duration;

use serde::Serialize;
use similar::{DiffTag, TextDiff};

const CONTEXT_LINES: usize = 4;
/// A longer difference is cut short. The whole listings are files of their own.
const MOST_ROWS: usize = 600;
/// After this the search settles for a difference that is not the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Serialize)]
pub(crate) struct Comparison {
    hunks: Vec<Vec<Row>>,
    is_cut_short: bool,
    patch: String,
}

#[derive(Debug, PartialEq, Serialize)]
struct Row {
    is_changed: bool,
    left: Option<String>,
    right: Option<String>,
}

impl Comparison {
    /// `None` if the listings are the same.
    pub fn of(left: &str, right: &str) -> Option<Self> {
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(left, right);
        let (left, right): (Vec<_>, Vec<_>) = (left.lines().collect(), right.lines().collect());
        let mut hunks = Vec::new();
        let (mut room, mut is_cut_short) = (MOST_ROWS, false);
        for group in diff.grouped_ops(CONTEXT_LINES) {
            let mut rows = group.iter().flat_map(|op| {
                let (tag, old, new) = op.as_tag_tuple();
                let (old, new) = (&left[old], &right[new]);
                (0..old.len().max(new.len())).map(move |at| Row {
                    is_changed: tag != DiffTag::Equal,
                    left: old.get(at).map(|&line| line.into()),
                    right: new.get(at).map(|&line| line.into()),
                })
            });
            let hunk: Vec<_> = rows.by_ref().take(room).collect();
            room -= hunk.len();
            is_cut_short |= rows.next().is_some();
            hunks.extend((!hunk.is_empty()).then_some(hunk));
        }
        let patch = diff.unified_diff().context_radius(2).to_string();
        (!hunks.is_empty()).then_some(Self { hunks, is_cut_short, patch })
    }
}

/// A disassembly less its header, whose bound differs between any two variants.
pub(crate) fn instructions(disassembly: &str) -> String {
    let lines = disassembly.lines().skip_while(|line| line.starts_with(';'));
    lines.flat_map(|line| [line.trim_start(), "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replaced_line_stands_beside_its_replacement() {
        let rows = Comparison::of("a\nb\n", "a\nc\nd\n").unwrap().hunks.remove(0);
        let seen: Vec<_> = rows.iter().map(|row| (row.is_changed, row.left.as_deref(), row.right.as_deref())).collect();
        assert_eq!(seen, [(false, Some("a"), Some("a")), (true, Some("b"), Some("c")), (true, None, Some("d"))]);
    }

    #[test]
    fn a_long_difference_is_cut_short_and_none_is_none() {
        let comparison = Comparison::of("", &"a\n".repeat(2 * MOST_ROWS)).unwrap();
        assert!(comparison.is_cut_short && comparison.hunks[0].len() == MOST_ROWS);
        assert!(Comparison::of("a\n", "a\n").is_none());
    }
}
