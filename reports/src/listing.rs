//! Listings of a shader: the start of one, or the difference between two, side by side and as a patch.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex_lite::Regex;
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline, group_diff_ops};

const CONTEXT_LINES: usize = 4;
/// A page shows no more of a listing or a difference. The whole listings are files of their own.
const MOST_ROWS: usize = 400;
/// After this the search settles for a difference that is not the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// The numbers of values, blocks and registers, and an instruction's encoding.
static NUMBERING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:%|\b(?:ssa_|block_|BB|[bgrsv]))\d+|\b[sv]\[[\d:]+\]|\s*;[ 0-9a-f]+$").expect("it is a pattern")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    SpirV,
    Source,
    /// A driver's IR or machine code, in which one more instruction renumbers all that follow.
    Driver,
}

type Numbered<'a> = (usize, &'a str);

impl Notation {
    fn lines(self, text: &str) -> Vec<Numbered<'_>> {
        let lines = (1..).zip(text.trim_end().lines());
        match self {
            // The bound in the header differs between any two variants.
            Self::SpirV => {
                lines.skip_while(|(_, line)| line.starts_with(';')).map(|(n, line)| (n, line.trim())).collect()
            }
            Self::Source | Self::Driver => lines.collect(),
        }
    }

    /// Two lines count as equal if this is.
    fn essence(self, line: &str) -> Cow<'_, str> {
        match self {
            Self::Driver => NUMBERING.replace_all(line.trim(), ""),
            Self::SpirV | Self::Source => line.trim().into(),
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Excerpt {
    pub text: String,
    pub lines: usize,
    is_cut_short: bool,
}

impl Excerpt {
    pub fn of(text: &str, notation: Notation) -> Self {
        let lines = notation.lines(text);
        let text = lines.iter().take(MOST_ROWS).flat_map(|&(_, line)| [line, "\n"]).collect();
        Self { text, lines: lines.len(), is_cut_short: lines.len() > MOST_ROWS }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Comparison {
    hunks: Vec<Vec<Row>>,
    is_cut_short: bool,
}

#[derive(Debug, Serialize)]
struct Row {
    is_changed: bool,
    left: Option<Line>,
    right: Option<Line>,
}

/// A line, in three parts: `marked` has the words in which it differs from the one beside it.
#[derive(Debug, Serialize)]
struct Line {
    number: usize,
    start: String,
    marked: String,
    end: String,
}

impl Comparison {
    /// `None` if the listings are the same.
    pub fn of(left: &str, right: &str, notation: Notation) -> Option<Self> {
        let sides = [left, right].map(|text| notation.lines(text));
        let [old, new] =
            sides.each_ref().map(|side| side.iter().map(|(_, line)| notation.essence(line)).collect::<Vec<_>>());
        let steps = capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(Instant::now() + PATIENCE));
        let mut hunks = Vec::new();
        let (mut room, mut is_cut_short) = (MOST_ROWS, false);
        for group in group_diff_ops(steps, CONTEXT_LINES) {
            let mut rows = group.iter().flat_map(|step| {
                let (tag, old, new) = step.as_tag_tuple();
                let (old, new) = (&sides[0][old], &sides[1][new]);
                (0..old.len().max(new.len())).map(move |at| Row::of(tag != DiffTag::Equal, old.get(at), new.get(at)))
            });
            let hunk: Vec<_> = rows.by_ref().take(room).collect();
            room -= hunk.len();
            is_cut_short |= rows.next().is_some();
            hunks.extend((!hunk.is_empty()).then_some(hunk));
        }
        (!hunks.is_empty()).then_some(Self { hunks, is_cut_short })
    }

    /// The lines of a unified difference.
    pub fn patch(&self) -> Vec<String> {
        let show = |sign: char, line: &Option<Line>| {
            line.as_ref().map(|Line { start, marked, end, .. }| format!("{sign}{start}{marked}{end}"))
        };
        let mut lines = Vec::new();
        for hunk in &self.hunks {
            lines.push("@@".into());
            for rows in hunk.chunk_by(|a, b| a.is_changed == b.is_changed) {
                lines.extend(rows.iter().filter_map(|row| show(if row.is_changed { '-' } else { ' ' }, &row.left)));
                lines.extend(rows.iter().filter(|row| row.is_changed).filter_map(|row| show('+', &row.right)));
            }
        }
        lines
    }
}

impl Row {
    fn of(is_changed: bool, left: Option<&Numbered>, right: Option<&Numbered>) -> Self {
        let line = |own: Option<&Numbered>, other: Option<&Numbered>| {
            own.map(|&(number, text)| {
                Line::of(number, text, other.filter(|_| is_changed).map_or(text, |other| other.1))
            })
        };
        Self { is_changed, left: line(left, right), right: line(right, left) }
    }
}

impl Line {
    fn of(number: usize, text: &str, beside: &str) -> Self {
        let [own, other] = [text, beside].map(|line| line.split_inclusive([' ', '(', '[']).collect::<Vec<_>>());
        let leading = own.iter().zip(&other).take_while(|(a, b)| a.trim_end() == b.trim_end()).count();
        let trailing =
            own[leading..].iter().rev().zip(other[leading..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (start, rest) = own.split_at(leading);
        let (marked, end) = rest.split_at(rest.len() - trailing);
        match [start, marked, end].map(<[&str]>::concat) {
            // Lines with nothing in common are not two forms of one line.
            [start, _, end] if start.trim().is_empty() && end.is_empty() => {
                Self { number, start: text.into(), marked: end.clone(), end }
            }
            [start, marked, end] => Self { number, start, marked, end },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replaced_line_stands_beside_its_replacement_with_its_new_words_marked() {
        let [left, right] = ["; Bound: 9\n  a\n%8 = OpIAdd %5\n", "; Bound: 10\na\n%8 = OpISub %5\nd\n"];
        let comparison = Comparison::of(left, right, Notation::SpirV).unwrap();
        assert_eq!(comparison.patch(), ["@@", " a", "-%8 = OpIAdd %5", "+%8 = OpISub %5", "+d"]);
        let line = comparison.hunks[0][1].right.as_ref().unwrap();
        assert_eq!((line.number, line.marked.as_str()), (3, "OpISub "));
    }

    #[test]
    fn a_drivers_numbering_is_no_difference_and_its_constants_and_opcodes_are() {
        let line = "v_add_f32 v1, s[2:3], 0x10 ; 06020202";
        let differs = |other| Comparison::of(line, other, Notation::Driver).is_some();
        assert!(!differs("v_add_f32 v12, s[4:5], 0x10    ; 06180204"));
        assert!(differs("v_add_f32 v1, s[2:3], 0x11 ; 06020202") && differs("v_add_f16 v1, s[2:3], 0x10 ; 06020202"));
    }

    #[test]
    fn a_long_difference_is_cut_short_and_none_is_none() {
        let comparison = Comparison::of("", &"a\n".repeat(2 * MOST_ROWS), Notation::Source).unwrap();
        assert!(comparison.is_cut_short && comparison.hunks[0].len() == MOST_ROWS);
        assert!(Comparison::of("a\n", "a\n", Notation::Source).is_none());
    }
}
