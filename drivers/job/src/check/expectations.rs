//! Checks a run's outputs against the job's expectations, by Amber's rules.

use std::cmp::Ordering;
use std::fmt;

use crate::{Channel, Check, Component, Field, Job, Layout, Metric, Outputs, Relation, Tolerance, Value};

/// What Amber allows between floats that it calls equal.
const FLOAT_EQUALITY: Tolerance = Tolerance::Percent(1e-6);

/// An expectation that does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmet {
    /// Its line in the job file.
    pub line: usize,
    /// The name of the buffer or image.
    pub resource: String,
    /// Where it first fails, and how.
    pub detail: String,
}

impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: `{}` {}", self.line, self.resource, self.detail)
    }
}

impl Job {
    /// The expectations that the outputs of a run of this job do not meet.
    pub fn check(&self, outputs: &Outputs) -> Vec<Unmet> {
        let unmet = self.expectations.iter().filter_map(|expectation| {
            let (resource, bytes) = (&self[self[expectation.output].resource], &outputs[expectation.output]);
            let detail = match &expectation.check {
                Check::Values { layout, relation, values } => check_values(bytes, layout, *relation, values),
                &Check::Pixels { texels, width, origin, size, ref color } => {
                    let rows = origin[1]..origin[1] + size[1];
                    let pixels = rows.flat_map(|y| (origin[0]..origin[0] + size[0]).map(move |x| [x, y]));
                    check_pixels(bytes, texels, width, pixels, color)
                }
                Check::Matches { other, layout, metric } => {
                    let name = &self[self[*other].resource].name;
                    let width = resource.image().map(|image| image.size[0] as usize);
                    let difference = compare(bytes, &outputs[*other], layout, width, *metric);
                    difference.map(|how| format!("differs from `{name}`{how}"))
                }
            }?;
            Some(Unmet { line: expectation.line, resource: resource.name.clone(), detail })
        });
        unmet.collect()
    }
}

impl Tolerance {
    pub fn allows(self, value: f64, base: f64) -> bool {
        let allowed = match self {
            Self::Absolute(amount) => amount,
            Self::Percent(percent) => percent / 100.0 * base.abs(),
        };
        value == base || (value - base).abs() <= allowed || (value.is_nan() && base.is_nan())
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absolute(amount) => write!(f, "{amount}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Channel {
    /// One of the values of a [`Check::Values`], at the precision at which it is compared.
    pub fn expected(&self, value: u64) -> Value {
        match (self.is_float(), self.bits) {
            (true, ..=32) => Value::Float { value: (f64::from_bits(value) as f32).into(), fraction_bits: 23 },
            _ => self.decode(value),
        }
    }
}

/// The number as it is written in a script, where normalised values are their stored integers.
fn raw(value: Value) -> Value {
    match value {
        Value::Normalized { stored, .. } => Value::Integer(stored.into()),
        other => other,
    }
}

fn holds(actual: Value, relation: Relation, expected: Value) -> bool {
    let (actual, expected) = (raw(actual), raw(expected));
    let (a, e) = (actual.to_f64(), expected.to_f64());
    let (equal, order) = match (actual, expected) {
        (Value::Integer(a), Value::Integer(e)) => (a == e, Some(a.cmp(&e))),
        _ => (FLOAT_EQUALITY.allows(a, e), a.partial_cmp(&e)),
    };
    match relation {
        Relation::Equal => equal,
        Relation::Near(tolerance) => tolerance.allows(a, e),
        Relation::NotEqual => !equal,
        Relation::Less => order.is_none_or(Ordering::is_lt),
        Relation::LessOrEqual => order.is_none_or(Ordering::is_le),
        Relation::Greater => order.is_none_or(Ordering::is_gt),
        Relation::GreaterOrEqual => order.is_none_or(Ordering::is_ge),
    }
}

fn check_values(bytes: &[u8], layout: &Layout, relation: Relation, values: &[u64]) -> Option<String> {
    let expected = layout.components().zip(values).map(|(c, &value)| (c, c.channel.expected(value)));
    let mut wrong = expected.filter(|(component, value)| !holds(component.read(bytes), relation, *value));
    let (component, value) = wrong.next()?;
    let wanted = match relation {
        Relation::Equal => String::new(),
        Relation::Near(tolerance) => format!("within {tolerance} of "),
        Relation::NotEqual => "anything but ".into(),
        Relation::Less => "less than ".into(),
        Relation::LessOrEqual => "at most ".into(),
        Relation::Greater => "more than ".into(),
        Relation::GreaterOrEqual => "at least ".into(),
    };
    let (offset, actual, count) = (component.offset(), component.read(bytes), wrong.count() + 1);
    Some(format!("has {actual} at byte {offset}, expected {wanted}{value} ({count} of {} values wrong)", values.len()))
}

fn check_pixels(
    bytes: &[u8],
    texels: Field,
    width: u32,
    pixels: impl Iterator<Item = [u32; 2]>,
    color: &[(f64, Tolerance)],
) -> Option<String> {
    let texel = |[x, y]: [u32; 2]| &bytes[texels.offset + (y as usize * width as usize + x as usize) * texels.stride..];
    // Channels that the format lacks are not checked, and nor are depth and stencil.
    let checked: Vec<_> =
        texels.format.channels().iter().filter_map(|c| Some((c, color.get(c.name as usize)?))).collect();
    let mut wrong = pixels.filter(|&at| {
        checked
            .iter()
            .any(|&(channel, &(expected, tolerance))| !tolerance.allows(expected, channel.read_linear(texel(at))))
    });
    let [x, y] = wrong.next()?;
    let levels = |values: &mut dyn Iterator<Item = f64>| {
        let levels: Vec<String> = values.map(|value| ((value * 25_500.0).round() / 100.0).to_string()).collect();
        levels[..color.len()].join(", ")
    };
    let actual = levels(&mut texels.format.read_rgba(texel([x, y])).into_iter());
    let expected = levels(&mut color.iter().map(|(value, _)| *value));
    Some(format!("has ({actual}) at pixel ({x}, {y}), expected ({expected}) ({} pixel(s) wrong)", wrong.count() + 1))
}

/// How `left` and `right` differ. `width` is that of an image.
fn compare(left: &[u8], right: &[u8], layout: &Layout, width: Option<usize>, metric: Metric) -> Option<String> {
    let (name, distance, allowed) = match metric {
        _ if left == right => return None,
        Metric::Bytes => return first_difference(left, right, layout, width),
        Metric::RootMeanSquare(allowed) => ("root mean square error", root_mean_square(left, right, layout), allowed),
        Metric::Histogram(allowed) => ("histogram distance", histogram_distance(left, right, layout), allowed),
    };
    let (shown, limit) = (distance as f32, allowed as f32);
    (distance > allowed).then(|| format!(": the {name} is {shown}, and at most {limit} is allowed"))
}

fn first_difference(left: &[u8], right: &[u8], layout: &Layout, width: Option<usize>) -> Option<String> {
    let bits = |component: &Component, bytes: &[u8]| component.channel.read_bits(&bytes[component.element_offset..]);
    let mut different = layout.components().filter(|component| bits(component, left) != bits(component, right));
    let Some(first) = different.next() else {
        let end = layout.fields.iter().map(|field| field.count * field.stride).max()?;
        let offset = left.iter().zip(right).take(end).position(|(a, b)| a != b)?;
        return Some(format!(" in the padding at byte {offset}"));
    };
    let place = match (width, layout.fields.as_slice()) {
        (Some(width), [texels]) => {
            let index = first.element_offset / texels.stride;
            format!("pixel ({}, {}), in {:?}", index % width, index / width, first.channel.name).to_lowercase()
        }
        _ => format!("byte {}", first.offset()),
    };
    let count = different.count() + 1;
    Some(format!(" at {place}: {} against {} ({count} value(s) differ)", first.read(left), first.read(right)))
}

pub fn root_mean_square(left: &[u8], right: &[u8], layout: &Layout) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0);
    for component in layout.components() {
        sum += (raw(component.read(left)).to_f64() - raw(component.read(right)).to_f64()).powi(2);
        count += 1.0;
    }
    f64::sqrt(sum / count)
}

fn histogram_distance(left: &[u8], right: &[u8], layout: &Layout) -> f64 {
    const BINS: usize = 256;
    let mut surplus = [[0_i64; BINS]; 4];
    for Component { element_offset, channel } in layout.components() {
        for (bytes, change) in [(left, 1), (right, -1)] {
            surplus[channel.name.index()][channel.read_bits(&bytes[element_offset..]) as usize % BINS] += change;
        }
    }
    let moved = surplus.map(|bins| {
        let carried = bins.iter().scan(0, |carried, bin| {
            *carried += bin;
            Some(i64::abs(*carried))
        });
        carried.sum::<i64>()
    });
    let pixels: usize = layout.fields.iter().map(|field| field.count).sum();
    moved.into_iter().fold(0, i64::max) as f64 / (pixels * BINS) as f64
}
