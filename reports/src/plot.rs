//! The tests and findings of a run over time, as coordinates from 0 to 100.

use std::time::Duration;

use serde::Serialize;

use crate::{FindingSummary, Summary};

/// How many points the curve has, at most.
pub(crate) const POINTS: u32 = 120;

#[derive(Serialize)]
pub(crate) struct Plot<'a> {
    /// As an SVG polyline takes them, with y running down.
    curve: String,
    marks: Vec<Mark<'a>>,
}

/// Where a finding was first met.
#[derive(Serialize)]
struct Mark<'a> {
    x: f64,
    y: f64,
    finding: &'a FindingSummary,
}

impl<'a> Plot<'a> {
    /// `progress` has the tests done by each of some times. There is no plot of no tests.
    pub fn of(summary: &'a Summary, progress: &[(Duration, u64)]) -> Option<Self> {
        let (seconds, tests) = (summary.elapsed_seconds, summary.tests_run as f64);
        if seconds == 0.0 || tests == 0.0 {
            return None;
        }
        let place = |&(time, done): &(Duration, u64)| {
            (100.0 * time.as_secs_f64() / seconds, 100.0 - 100.0 * done as f64 / tests)
        };
        let points: Vec<_> =
            [(0.0, 100.0)].into_iter().chain(progress.iter().map(place)).chain([(100.0, 0.0)]).collect();
        let mark = |finding: &'a FindingSummary| {
            let x = 100.0 * finding.first_seen_seconds / seconds;
            Mark { x, y: height_at(&points, x), finding }
        };
        Some(Self {
            curve: points.iter().map(|(x, y)| format!("{x:.2},{y:.2} ")).collect(),
            marks: summary.findings.iter().map(mark).collect(),
        })
    }
}

fn height_at(points: &[(f64, f64)], x: f64) -> f64 {
    match points.windows(2).find(|pair| x < pair[1].0) {
        Some(&[(x0, y0), (x1, y1)]) => y0 + (y1 - y0) * (x - x0) / (x1 - x0),
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_lies_on_the_curve() {
        let points = [(0.0, 100.0), (50.0, 20.0), (100.0, 0.0), (100.0, 0.0)];
        assert_eq!([0.0, 25.0, 50.0, 100.0].map(|x| height_at(&points, x)), [100.0, 60.0, 20.0, 0.0]);
    }
}
