//! A run's throughput and its findings over time, as coordinates from 0 to 100.

use std::time::Duration;

use serde::Serialize;

use crate::{FindingSummary, Summary};

/// How many stretches a run's time is cut into, at most.
pub(crate) const STRETCHES: u32 = 48;
/// More marks would only hide the curve.
const MOST_MARKS: usize = 100;

/// A value that changes in steps.
#[derive(Serialize)]
pub(crate) struct Plot<'a> {
    /// As an SVG polyline takes them, with y running down.
    curve: String,
    /// The values at the top, in the middle and at the foot.
    scale: [String; 3],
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
    /// Tests per second. `progress` has the tests done by each of some times.
    pub fn throughput(progress: &[(Duration, u64)], seconds: f64) -> Option<Self> {
        let mut steps = Vec::new();
        let (mut start, mut done_before) = (0.0, 0);
        // Units end at any time, and the rate over a very short stretch would be noise.
        let shortest = seconds / f64::from(2 * STRETCHES);
        for (end, done) in progress.iter().map(|&(end, done)| (end.as_secs_f64(), done)) {
            if end - start > shortest {
                steps.push((start, (done - done_before) as f64 / (end - start)));
                (start, done_before) = (end, done);
            }
        }
        Some(Self::of(&steps, seconds)?.0)
    }

    /// How many distinct findings there were by each time.
    pub fn findings(summary: &'a Summary) -> Option<Self> {
        let mut findings: Vec<_> = summary.findings.iter().collect();
        findings.sort_by(|a, b| a.first_seen_seconds.total_cmp(&b.first_seen_seconds));
        let met = findings.iter().zip(1..).map(|(finding, count)| (finding.first_seen_seconds, f64::from(count)));
        let steps: Vec<_> = [(0.0, 0.0)].into_iter().chain(met).collect();
        let (mut plot, corners) = Self::of(&steps, summary.elapsed_seconds)?;
        if findings.len() <= MOST_MARKS {
            plot.marks =
                findings.into_iter().zip(&corners[1..]).map(|(finding, &(x, y))| Mark { x, y, finding }).collect();
        }
        Some(plot)
    }

    /// Each step is a time, and the value from then on. Also gives where each is drawn. Nothing has no plot.
    fn of(steps: &[(f64, f64)], seconds: f64) -> Option<(Self, Vec<(f64, f64)>)> {
        let most = steps.iter().map(|&(_, value)| value).fold(0.0, f64::max);
        let top = (most > 0.0 && seconds > 0.0).then(|| round_up(most))?;
        let place = |&(time, value): &(f64, f64)| ((100.0 * time / seconds).min(100.0), 100.0 - 100.0 * value / top);
        let corners: Vec<_> = steps.iter().map(place).collect();
        let ends = corners.iter().skip(1).map(|&(x, _)| x).chain([100.0]);
        let curve = corners.iter().zip(ends).map(|((x, y), end)| format!("{x:.2},{y:.2} {end:.2},{y:.2} ")).collect();
        let scale = [top, top / 2.0, 0.0].map(|value| (value as f32).to_string());
        Some((Self { curve, scale, marks: Vec::new() }, corners))
    }
}

/// The next number that is round, and whose half is too.
fn round_up(value: f64) -> f64 {
    let unit = 10_f64.powf(value.log10().floor());
    2.0 * unit * (value / unit / 2.0).ceil()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scale_ends_on_a_round_number() {
        assert_eq!([1.0, 2.0, 7.0, 10.0, 13.0, 950.0].map(round_up), [2.0, 2.0, 8.0, 20.0, 20.0, 1000.0]);
    }

    #[test]
    fn throughput_is_the_rate_of_each_stretch_and_a_burst_joins_the_next() {
        let progress = [(5.0, 100), (5.01, 110), (10.0, 150)].map(|(end, done)| (Duration::from_secs_f64(end), done));
        let plot = Plot::throughput(&progress, 10.0).unwrap();
        assert_eq!(plot.scale, ["20", "10", "0"]);
        assert_eq!(plot.curve, "0.00,0.00 50.00,0.00 50.00,50.00 100.00,50.00 ");
        assert!(Plot::throughput(&[], 10.0).is_none());
    }
}
