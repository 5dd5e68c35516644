//! Shows how a finding's outputs differ: as pictures, and as a table of typed values.

use std::fmt::Write;
use std::io::Cursor;

use image::{ImageFormat, Rgba, RgbaImage};
use isomer_harness::{Evidence, Place};
use isomer_job::{Job, OutputId, Outputs, Value};
use isomer_store::{Files, output_stem};
use serde::Serialize;

const ROWS_ON_PAGE: usize = 32;
const ROWS_IN_FILE: usize = 100_000;
const MARK: Rgba<u8> = Rgba([255, 0, 128, 255]);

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
    expected: String,
    actual: String,
}

#[derive(Serialize)]
struct Pictures {
    expected: String,
    actual: String,
    difference: String,
    /// The first pixel that differs.
    first: (u32, u32),
}

/// Describes each output that differs, and adds its pictures and its table to `files`.
pub(crate) fn describe(evidence: &Evidence, files: &mut Files) -> Vec<Differing> {
    let (job, Some(expected), Some(actual)) = (&*evidence.job, &evidence.expected, &evidence.actual) else {
        return Vec::new();
    };
    let all: Vec<_> = evidence.wrong_places().collect();
    let describe = |differences: &[Place]| {
        let id = differences[0].output;
        let rows = |most| differences.iter().take(most).map(|&place| Row::of(job, place, [expected, actual]));
        let mut text = String::from("place\texpected\tactual\n");
        for Row { place, expected, actual } in rows(ROWS_IN_FILE) {
            _ = writeln!(text, "{place}\t{expected}\t{actual}");
        }
        let table = output_stem(job, "difference", id) + ".tsv";
        files.add(&table, text);
        Differing {
            name: job[id].name.clone(),
            count: differences.len(),
            total: job[id].compared.components().count(),
            rows: rows(ROWS_ON_PAGE).collect(),
            table,
            pictures: Pictures::draw(job, id, [&expected[id], &actual[id]], differences, files),
        }
    };
    all.chunk_by(|a, b| a.output == b.output).map(describe).collect()
}

impl Row {
    fn of(job: &Job, place: Place, sides: [&Outputs; 2]) -> Self {
        let show = |value: Value| match value {
            Value::Integer(integer) => {
                let bits = integer.cast_unsigned() & ((1 << place.component.channel.bits) - 1);
                format!("{value} ({bits:#x})")
            }
            Value::Float { .. } | Value::Normalized { .. } => value.to_string(),
        };
        let [expected, actual] = sides.map(|outputs| show(place.read(outputs)));
        Self { place: place.name(job), expected, actual }
    }
}

impl Pictures {
    fn draw(job: &Job, id: OutputId, sides: [&[u8]; 2], differences: &[Place], files: &mut Files) -> Option<Self> {
        let (expected, actual) = (job.picture(id, sides[0])?, job.picture(id, sides[1])?);
        let mut difference = expected.clone();
        for pixel in difference.pixels_mut() {
            let dimmed = (pixel.0[..3].iter().map(|&channel| u32::from(channel)).sum::<u32>() / 9) as u8;
            *pixel = Rgba([dimmed, dimmed, dimmed, u8::MAX]);
        }
        let pixels = || differences.iter().filter_map(|place| place.pixel(job).map(<(u32, u32)>::from));
        pixels().for_each(|(x, y)| difference.put_pixel(x, y, MARK));
        let mut add = |side, picture: &RgbaImage| {
            let (name, mut png) = (output_stem(job, side, id) + ".png", Cursor::new(Vec::new()));
            picture.write_to(&mut png, ImageFormat::Png).expect("a PNG holds any RGBA image");
            files.add(&name, png.into_inner());
            name
        };
        Some(Self {
            expected: add("expected", &expected),
            actual: add("actual", &actual),
            difference: add("difference", &difference),
            first: pixels().next().unwrap_or_default(),
        })
    }
}
