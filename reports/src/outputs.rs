//! How a finding's outputs differ, as a table of typed values.

use std::fmt::Write;

use isomer_harness::Place;
use isomer_job::{Channel, Job, Numeric, Outputs, Value};
use isomer_store::{Files, output_stem};
use serde::Serialize;

use crate::pictures::Pictures;

const ROWS_ON_PAGE: usize = 32;
const ROWS_IN_FILE: usize = 10_000;

/// The outputs of a shader that gave a wrong result.
pub(crate) struct Seen<'a> {
    /// What the names of its files start with.
    pub prefix: &'static str,
    pub expected: &'a Outputs,
    pub actual: &'a Outputs,
    /// The bits of each wrong scalar are set.
    pub wrong: &'a Outputs,
}

/// One output that differs.
#[derive(Serialize)]
pub(crate) struct Differing {
    name: String,
    /// The scalars that differ, and all that are compared.
    count: usize,
    total: usize,
    rows: Vec<Row>,
    /// The file that lists them.
    table: String,
    pictures: Option<Pictures>,
}

#[derive(Serialize)]
struct Row {
    place: String,
    pixel: Option<[u32; 2]>,
    /// Its index, in a buffer that is one array.
    element: Option<String>,
    r#type: String,
    expected: String,
    actual: String,
    error: String,
}

impl<'a> Seen<'a> {
    pub fn new(prefix: &'static str, [expected, actual, wrong]: [&'a Option<Outputs>; 3]) -> Option<Self> {
        Some(Self { prefix, expected: expected.as_ref()?, actual: actual.as_ref()?, wrong: wrong.as_ref()? })
    }

    /// Describes each output that differs, and adds its pictures and its table to `files`.
    pub fn describe(&self, job: &Job, files: &mut Files) -> Vec<Differing> {
        let all: Vec<_> = Place::all(job).filter(|place| place.is_in(self.wrong)).collect();
        let describe = |places: &[Place]| {
            let id = places[0].output;
            let mut text = String::from("place\texpected\tactual\n");
            for &place in places.iter().take(ROWS_IN_FILE) {
                _ = writeln!(text, "{}\t{}\t{}", place.name(job), show(place, self.expected), show(place, self.actual));
            }
            let table = output_stem(job, &format!("{}difference", self.prefix), id) + ".tsv";
            files.add(&table, text);
            Differing {
                name: job[id].name.clone(),
                count: places.len(),
                total: job[id].compared.fields.iter().map(|field| field.count * field.format.channels().len()).sum(),
                rows: places.iter().take(ROWS_ON_PAGE).map(|&place| self.row(job, place)).collect(),
                table,
                pictures: Pictures::draw(job, id, self, places, files),
            }
        };
        all.chunk_by(|a, b| a.output == b.output).map(describe).collect()
    }

    fn row(&self, job: &Job, place: Place) -> Row {
        let channel = place.component.channel;
        let (pixel, sides) = (place.pixel(job), [self.expected, self.actual]);
        Row {
            place: place.name(job),
            element: pixel.is_none().then(|| element(job, place)).flatten(),
            pixel,
            r#type: type_name(channel),
            expected: show(place, self.expected),
            actual: show(place, self.actual),
            error: error(channel, sides.map(|outputs| bits(place, outputs))),
        }
    }
}

fn bits(Place { output, component }: Place, outputs: &Outputs) -> u64 {
    component.channel.read_bits(&outputs[output][component.element_offset..])
}

fn show(place: Place, outputs: &Outputs) -> String {
    match place.read(outputs) {
        value @ Value::Normalized { .. } => value.to_string(),
        value => format!("{value} ({:#x})", bits(place, outputs)),
    }
}

fn element(job: &Job, Place { output, component }: Place) -> Option<String> {
    let [array] = job[job[output].resource].layout().fields[..] else { return None };
    let index = component.element_offset.checked_sub(array.offset)?.checked_div(array.stride)?;
    let lane =
        if array.format.channels().len() > 1 { [".x", ".y", ".z", ".w"][component.channel.name.index()] } else { "" };
    Some(format!("[{index}]{lane}"))
}

fn type_name(&Channel { numeric, bits, .. }: &Channel) -> String {
    match numeric {
        Numeric::Sint => format!("int{bits}"),
        Numeric::Sfloat => format!("float{bits}"),
        other => format!("{other:?}{bits}").to_lowercase(),
    }
}

/// How far the actual value is from the expected one, in the terms that suit its type.
fn error(channel: &Channel, [expected, actual]: [u64; 2]) -> String {
    match [expected, actual].map(|bits| channel.decode(bits)) {
        [Value::Integer(a), Value::Integer(b)] => format!("{:+} (xor {:#x})", b - a, expected ^ actual),
        [Value::Normalized { stored: a, .. }, Value::Normalized { stored: b, .. }] => format!("{:+}", b - a),
        [a, b] => match [a, b].map(Value::to_f64) {
            [a, b] if !(a.is_finite() && b.is_finite()) => String::new(),
            [a, b] if a.is_sign_negative() != b.is_sign_negative() => format!("{:+.3e}", b - a),
            [a, b] => format!("{:+.3e} ({} ulp)", b - a, expected.abs_diff(actual)),
        },
    }
}

#[cfg(test)]
mod tests {
    use isomer_job::Format;

    use super::*;

    #[test]
    fn an_error_is_given_in_the_terms_of_its_type() {
        let floats = |pair: [f32; 2]| pair.map(|float| u64::from(float.to_bits()));
        for (format, bits, name, expected) in [
            ("R32_SINT", [1, 0xffff_ffff], "int32", "-2 (xor 0xfffffffe)"),
            ("R8_UNORM", [7, 9], "unorm8", "+2"),
            ("R32_SFLOAT", floats([1.0, 1.0 + 4.0 * f32::EPSILON]), "float32", "+4.768e-7 (4 ulp)"),
            ("R32_SFLOAT", floats([1.0, -1.0]), "float32", "-2.000e0"),
            ("R32_SFLOAT", floats([1.0, f32::NAN]), "float32", ""),
        ] {
            let channel = &Format::named(format).unwrap().channels()[0];
            assert_eq!([type_name(channel), error(channel, bits)], [name, expected]);
        }
    }
}
