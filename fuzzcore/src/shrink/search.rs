//! Chooses which entries to try without.

use std::collections::{BTreeSet, VecDeque};
use std::iter::from_fn;

use super::Stopped;
use super::candidate::{Candidate, Step};
use super::judge::Judge;
use super::odds::odds;
use crate::log::Entry;
use crate::original::Original;

/// Positions in the log that shrinking began with.
pub(super) type Positions = BTreeSet<usize>;

/// Goes on until no single entry can go.
pub(super) fn remove_spare_entries(judge: &mut Judge) -> Result<(), Stopped> {
    while remove_single_entries(judge)? {}
    Ok(())
}

/// Finds the entries that the failure needs, last first, until they and their support are enough.
pub(super) fn isolate_needed_entries(judge: &mut Judge, needed: &mut Positions) -> Result<(), Stopped> {
    let odds = odds(judge.original, &Vec::from_iter(judge.best().steps()));
    loop {
        let best = judge.best();
        let steps: Vec<Step> = best.steps().collect();
        needed.retain(|&position| steps.iter().any(|step| step.position == position));
        let kept = support(judge.original, &steps, needed);
        let optional: Vec<usize> =
            steps.iter().map(|step| step.position).filter(|position| !kept.contains(position)).collect();
        let with_first = |count: usize| -> Vec<Step> {
            let end = optional.get(count).copied().unwrap_or(usize::MAX);
            steps.iter().copied().filter(|step| step.position < end || kept.contains(&step.position)).collect()
        };
        // The original itself is seldom interesting, so the bisection is left to find that out.
        if optional.is_empty() || (!needed.is_empty() && judge.accepts(&with_first(0))?) {
            return Ok(());
        }
        let odds: Vec<f64> = optional.iter().map(|position| odds[position]).collect();
        let (mut too_few, mut enough) = (0, optional.len());
        while enough - too_few > 1 {
            let middle = midpoint(&odds, too_few, enough);
            let is_enough = judge.accepts_first(midpoints(&odds, too_few, enough).map(with_first))?;
            *if is_enough { &mut enough } else { &mut too_few } = middle;
        }
        needed.insert(optional[enough - 1]);
    }
}

/// The point strictly between two ends that divides the odds most evenly.
fn midpoint(odds: &[f64], low: usize, high: usize) -> usize {
    let (half, mut before) = (odds[low..high].iter().sum::<f64>() / 2.0, 0.0);
    let is_in_first_half = |&&each: &&f64| {
        before += each;
        before - each / 2.0 < half
    };
    (low + odds[low..high].iter().take_while(is_in_first_half).count()).clamp(low + 1, high - 1)
}

/// The points that a bisection between two ends may come to, the nearest steps first.
fn midpoints(odds: &[f64], low: usize, high: usize) -> impl Iterator<Item = usize> {
    let mut ranges = VecDeque::from([(low, high)]);
    from_fn(move || {
        let (low, high) = ranges.pop_front()?;
        let middle = midpoint(odds, low, high);
        ranges.extend([(low, middle), (middle, high)].into_iter().filter(|(low, high)| high - low > 1));
        Some(middle)
    })
}

/// The steps with `entries` in place of their own, less any at `dropped` and all that `needed` can then do without.
/// `None` if one of `needed` no longer applies.
pub(super) fn rewritten<'a>(
    original: &Original,
    best: &'a Candidate,
    entries: impl Fn(usize) -> Option<&'a Entry>,
    dropped: Option<usize>,
    needed: &Positions,
) -> Option<Vec<Step<'a>>> {
    let others = best.steps().filter(|step| Some(step.position) != dropped);
    let mut steps =
        Vec::from_iter(others.map(|step| Step { entry: entries(step.position).unwrap_or(step.entry), ..step }));
    let still_applying: Positions = Candidate::replay(original, &steps).steps().map(|step| step.position).collect();
    if best.steps().any(|step| needed.contains(&step.position) && !still_applying.contains(&step.position)) {
        return None;
    }
    steps.retain(|step| still_applying.contains(&step.position));
    let kept = support(original, &steps, needed);
    steps.retain(|step| kept.contains(&step.position));
    Some(steps)
}

/// `needed`, and few enough other steps that all of `needed` still applies. This runs no test.
pub(super) fn support(original: &Original, steps: &[Step], needed: &Positions) -> Positions {
    let end = steps.iter().rposition(|step| needed.contains(&step.position)).map_or(0, |last| last + 1);
    let start = original.state.for_replay_of(steps.iter().map(|step| step.entry));
    let mut kept = steps[..end].to_vec();
    let mut chunk = end.div_ceil(2);
    while chunk > 0 {
        // Going forward, the state before the chunk is a checkpoint that need not be replayed again.
        let (mut checkpoint, mut done) = (start.clone(), 0);
        while done < kept.len() {
            let chunk_end = kept.len().min(done + chunk);
            let survivors = kept[done..chunk_end].iter().filter(|step| needed.contains(&step.position));
            let mut state = checkpoint.clone();
            let mut applied = Vec::new();
            let holds = survivors.chain(&kept[chunk_end..]).all(|&step| {
                let applies = step.entry.apply_to(&mut state, step.allowed).is_ok();
                applied.extend(applies.then_some(step));
                applies || !needed.contains(&step.position)
            });
            let last_position = kept[chunk_end - 1].position;
            if holds {
                kept.splice(done.., applied);
            }
            while let Some(step) = kept.get(done).filter(|step| step.position <= last_position) {
                _ = step.entry.apply_to(&mut checkpoint, step.allowed);
                done += 1;
            }
        }
        chunk = if chunk == 1 { 0 } else { chunk.min(kept.len()).div_ceil(2) };
    }
    kept.iter().map(|step| step.position).chain(needed.iter().copied()).collect()
}

/// Tries the log without each entry, last first, and tells whether any could go.
fn remove_single_entries(judge: &mut Judge) -> Result<bool, Stopped> {
    let mut end = usize::MAX;
    let mut any_removed = false;
    loop {
        let best = judge.best();
        let positions: Vec<usize> = best.steps().map(|step| step.position).filter(|&position| position < end).collect();
        let Some(&last) = positions.last() else {
            return Ok(any_removed);
        };
        let without = |&position: &usize| best.steps().filter(|step| step.position != position).collect();
        any_removed |= judge.accepts_first(positions.iter().rev().map(without))?;
        end = last;
    }
}
