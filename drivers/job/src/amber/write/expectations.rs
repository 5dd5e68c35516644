//! Writes the comparison of the sides, and the job's own expectations.

use super::names::Side;
use super::{Disagreement, Goal, Writer, Written, float, inexpressible};
use crate::amber::script::RELATIONS;
use crate::check::root_mean_square;
use crate::{Check, Command, Expectation, Layout, Metric, OutputId, Relation, Tolerance};

fn tolerance(tolerance: Tolerance) -> String {
    match tolerance {
        Tolerance::Absolute(amount) => float(amount),
        Tolerance::Percent(percent) => float(percent) + "%",
    }
}

fn comparison(left: &str, metric: Metric, right: &str) -> String {
    let (form, allowed) = match metric {
        Metric::Bytes => return format!("EXPECT {left} EQ_BUFFER {right}"),
        Metric::RootMeanSquare(allowed) => ("RMSE_BUFFER", allowed),
        Metric::Histogram(allowed) => ("EQ_HISTOGRAM_EMD_BUFFER", allowed),
    };
    format!("EXPECT {left} {form} {right} TOLERANCE {}", float(allowed as f32))
}

fn outputs_of(expectation: &Expectation) -> [OutputId; 2] {
    match expectation.check {
        Check::Matches { other, .. } => [expectation.output, other],
        _ => [expectation.output; 2],
    }
}

impl<'a> Writer<'a> {
    /// For each output, the expectations that can be checked once it has been read.
    pub(super) fn expectations_by_output(&self) -> Vec<Vec<&'a Expectation>> {
        let mut read_at = vec![0; self.job.outputs.len()];
        for (index, command) in self.job.commands.iter().enumerate() {
            if let Command::Read(output) = command {
                read_at[output.0] = index;
            }
        }
        let mut all = vec![Vec::new(); read_at.len()];
        for expectation in &self.job.expectations {
            let [a, b] = outputs_of(expectation);
            all[std::cmp::max_by_key(a, b, |output| read_at[output.0]).0].push(expectation);
        }
        all
    }

    pub(super) fn expect(&mut self, output: OutputId, own: &[&Expectation]) -> Written {
        let [original, variant] =
            [Side::Original, Side::Variant].map(|side| self.names.resource(side, self.job[output].resource));
        let (listed, has_both) = match self.goal {
            Goal::Runs => (&[][..], false),
            Goal::Agrees(listed) => (listed, original != variant),
            Goal::Gives(listed) => (listed, false),
        };
        let seen = listed.iter().find(|seen| seen.output == output);
        let metric = seen.map_or(listed.is_empty().then_some(Metric::Bytes), |seen| self.metric(seen));
        match (metric.filter(|_| has_both && self.is_comparable(output, seen)), seen) {
            (Some(metric), _) => emit!(self.text, "{}", comparison(&variant, metric, &original)),
            (None, Some(seen)) => self.probe(seen)?,
            (None, None) => {}
        }
        for &side in self.sides {
            own.iter().try_for_each(|expectation| self.own_expectation(side, expectation))?;
        }
        Ok(())
    }

    /// Amber compares whole buffers. Where a script vouches for only part of one, and the rest was
    /// not seen to be steady, that would fail on a sound driver.
    fn is_comparable(&self, output: OutputId, seen: Option<&Disagreement<'_>>) -> bool {
        let (compared, whole) = (&self.job[output].compared, self.job[self.job[output].resource].layout());
        let rest_is_steady = |seen: &Disagreement<'_>| {
            let mut mended = seen.actual.to_vec();
            for component in compared.components() {
                let (at, channel) = (component.element_offset, component.channel);
                channel.write_bits(&mut mended[at..], channel.read_bits(&seen.expected[at..]));
            }
            mended == seen.expected
        };
        let is_vouched_for = self.job.expectations.is_empty() || *compared == whole || seen.is_some_and(rest_is_steady);
        !compared.fields.is_empty() && is_vouched_for
    }

    /// A variant may round differently on a sound driver, so inexact values get half of the error that was seen: the
    /// script fails with the fault, and passes without it. No metric does that for mixed types, or beside a NaN.
    fn metric(&self, seen: &Disagreement<'_>) -> Option<Metric> {
        let resource = self.job[seen.output].resource;
        let (numbers, layout) = (self.declaration(resource).numbers, self.job[resource].layout());
        if layout.fields.iter().all(|field| field.format.is_integer()) {
            return Some(Metric::Bytes);
        }
        let allowed = (root_mean_square(seen.expected, seen.actual, &Layout { fields: vec![numbers] }) / 2.0) as f32;
        (!numbers.format.is_integer() && allowed.is_normal()).then_some(Metric::RootMeanSquare(allowed.into()))
    }

    fn own_expectation(&mut self, side: Side, expectation: &Expectation) -> Written {
        let resources = outputs_of(expectation).map(|output| self.job[output].resource);
        let [name, other] = resources.map(|id| self.names.resource(side, id));
        let [declared, other_declared] = resources.map(|id| self.declaration(id));
        let unspelled = || inexpressible(format!("the expectation on line {}", expectation.line));
        match &expectation.check {
            Check::Values { layout, relation, values } => {
                let (all, [field]) = (declared.numbers, &layout.fields[..]) else { return unspelled() };
                if (field.format, field.stride, field.offset % all.stride) != (all.format, all.stride, 0) {
                    return unspelled();
                }
                let relation = match (relation, RELATIONS.iter().find(|(known, _)| known == relation)) {
                    (&Relation::Near(allowed), _) => format!("TOLERANCE {} EQ", tolerance(allowed)),
                    (_, found) => found.expect("every other relation is listed").1.into(),
                };
                let values: Vec<String> = values.iter().map(|&value| declared.number(value)).collect();
                let offset = field.offset / all.stride * declared.element.stride;
                emit!(self.text, "EXPECT {name} IDX {offset} {relation} {}", values.join(" "));
            }
            &Check::Pixels { origin: [x, y], size: [width, height], ref color, .. } => {
                let form = if color.len() == 4 { "EQ_RGBA" } else { "EQ_RGB" };
                let levels: Vec<String> = color.iter().map(|(value, _)| (value * 255.0).round().to_string()).collect();
                let mut allowed: Vec<String> = color.iter().map(|&(_, allowed)| tolerance(allowed)).collect();
                if allowed.iter().all(|other| *other == allowed[0]) {
                    allowed.truncate(1);
                }
                let (levels, allowed) = (levels.join(" "), allowed.join(" "));
                emit!(self.text, "EXPECT {name} IDX {x} {y} SIZE {width} {height} {form} {levels} TOLERANCE {allowed}");
            }
            Check::Matches { .. } if declared.element != other_declared.element => return unspelled(),
            Check::Matches { metric, .. } => emit!(self.text, "{}", comparison(&name, *metric, &other)),
        }
        Ok(())
    }
}
