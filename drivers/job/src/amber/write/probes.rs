//! Checks the very values that were seen to be wrong, and leaves the rest of an output to the driver.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::buffers::Declaration;
use super::{Disagreement, Writer, Written, float, inexpressible};
use crate::{Component, Value};

const MOST_PROBES: usize = 16;

/// Tells any ordinary float from an infinity or a NaN.
const ANY_FINITE: f64 = 1e30;

impl Writer<'_> {
    /// Expects of every side the right values where the output was furthest from them.
    pub(super) fn probe(&mut self, seen: &Disagreement<'_>) -> Written {
        let output = &self.job[seen.output];
        let declared = self.declaration(output.resource);
        let mut wrong: Vec<_> = output.compared.components().filter(|&scalar| bits(scalar, seen.wrong) != 0).collect();
        wrong.sort_by_cached_key(|&scalar| Reverse(seen.error(scalar).to_bits()));
        let mut probed = BTreeSet::new();
        let distinct =
            wrong.into_iter().filter_map(|scalar| declared.probe(scalar, seen)).filter(|p| probed.insert(p.0));
        let mut probes: Vec<_> = distinct.take(MOST_PROBES).collect();
        if probes.is_empty() {
            return inexpressible(format!("the wrong values of `{}`", output.name));
        }
        probes.sort();
        for &side in self.sides {
            let name = self.names.resource(side, output.resource);
            probes.iter().for_each(|(offset, check)| emit!(self.text, "EXPECT {name} IDX {offset} {check}"));
        }
        Ok(())
    }
}

impl Disagreement<'_> {
    /// In the numbers of a script, where a normalised value is its stored integer.
    fn error(&self, scalar: Component) -> f64 {
        match [self.expected, self.actual].map(|bytes| scalar.read(bytes)) {
            [Value::Normalized { stored: a, .. }, Value::Normalized { stored: b, .. }] => a.abs_diff(b) as f64,
            [a, b] => (a.to_f64() - b.to_f64()).abs(),
        }
    }
}

impl Declaration {
    /// The offset of the element that holds `scalar`, and a check of it that fails on what was seen.
    fn probe(self, scalar: Component, seen: &Disagreement<'_>) -> Option<(usize, String)> {
        let (stride, channels) = (self.numbers.stride, self.numbers.format.channels());
        let span = |of: Component| {
            let start = 8 * of.element_offset + of.channel.shift as usize;
            start..start + of.channel.bits as usize
        };
        let own = span(scalar);
        let elements = own.start / 8 / stride..own.end.div_ceil(8 * stride).min(self.numbers.count);
        let numbers = elements
            .flat_map(|at| channels.iter().map(move |channel| Component { element_offset: at * stride, channel }));
        let shows_it = |&number: &Component| {
            let overlaps = span(number).start < own.end && own.start < span(number).end;
            overlaps && bits(number, seen.expected) != bits(number, seen.actual)
        };
        let number = numbers.rev().find(shows_it)?;

        // Amber checks an element from its first number on.
        let leading = |bytes: &[u8]| {
            let values = self.values(&bytes[number.element_offset..]);
            let count = 1 + channels.iter().take_while(|&channel| channel != number.channel).count();
            values.take(count).map(|value| self.number(value)).collect::<Vec<_>>().join(" ")
        };
        let has_own_type = span(number) == own && number.channel.numeric == scalar.channel.numeric;
        let check = match scalar.read(seen.expected) {
            Value::Integer(_) => format!("EQ {}", leading(seen.expected)),
            // A sound driver may round differently, so it gets half of the error that was seen.
            _ if has_own_type => {
                let allowed = Some(seen.error(scalar) / 2.0).filter(|half| half.is_finite()).unwrap_or(ANY_FINITE);
                format!("TOLERANCE {} EQ {}", float(allowed), leading(seen.expected))
            }
            // Amber sees only its bits, and all that is certain of those is that they were wrong.
            _ => format!("NE {}", leading(seen.actual)),
        };
        Some((number.element_offset / stride * self.element.stride, check))
    }
}

fn bits(scalar: Component, bytes: &[u8]) -> u64 {
    scalar.channel.read_bits(&bytes[scalar.element_offset..])
}
