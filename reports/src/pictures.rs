//! An image that differs: its pictures, and its texels for a page's magnifier.

use std::io::{Cursor, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use image::{ImageFormat, Rgba, RgbaImage};
use isomer_harness::Place;
use isomer_job::{Channel, Job, OutputId};
use isomer_store::{Files, output_stem};
use serde::Serialize;

use crate::outputs::Seen;

const MARK: Rgba<u8> = Rgba([255, 0, 128, 255]);
/// A larger image would make its page slow, and is magnified without its values.
const MOST_TEXEL_BYTES: usize = 16 << 20;

#[derive(Serialize)]
pub(crate) struct Pictures {
    /// The files of the expected picture, the actual one and their difference.
    files: [String; 3],
    format: &'static str,
    size: (u32, u32),
    /// The first pixel that differs.
    first: [u32; 2],
    /// [`Texels`], as JSON. A page that is opened from disk may not read its own pictures.
    texels: Option<String>,
}

#[derive(Serialize)]
struct Texels {
    size: usize,
    channels: Vec<TexelChannel>,
    /// The expected and the actual bytes, compressed with zlib, in base64.
    sides: [String; 2],
}

#[derive(Serialize)]
struct TexelChannel {
    name: String,
    shift: u32,
    bits: u32,
    is_float: bool,
    is_signed: bool,
}

impl Pictures {
    /// `None` for a buffer.
    pub fn draw(job: &Job, id: OutputId, seen: &Seen, places: &[Place], files: &mut Files) -> Option<Self> {
        let sides = [&seen.expected[id], &seen.actual[id]];
        let (expected, actual) = (job.picture(id, sides[0])?, job.picture(id, sides[1])?);
        let mut difference = expected.clone();
        for pixel in difference.pixels_mut() {
            let dimmed = (pixel.0[..3].iter().map(|&channel| u32::from(channel)).sum::<u32>() / 9) as u8;
            *pixel = Rgba([dimmed, dimmed, dimmed, u8::MAX]);
        }
        let pixels = || places.iter().filter_map(|place| place.pixel(job));
        pixels().for_each(|[x, y]| difference.put_pixel(x, y, MARK));
        let add = |(side, picture): (&str, &RgbaImage)| {
            let name = output_stem(job, &format!("{}{side}", seen.prefix), id) + ".png";
            let mut png = Cursor::new(Vec::new());
            picture.write_to(&mut png, ImageFormat::Png).expect("a PNG holds any RGBA image");
            files.add(&name, png.into_inner());
            name
        };

        let image = job[job[id].resource].image()?;
        let (_, format, shown) = image.planes().next()?;
        let texels = (shown.len() <= MOST_TEXEL_BYTES).then(|| Texels {
            size: format.size(),
            channels: format.channels().iter().map(TexelChannel::of).collect(),
            sides: sides.map(|bytes| pack(&bytes[shown.clone()])),
        });
        Some(Self {
            files: [("expected", &expected), ("actual", &actual), ("difference", &difference)].map(add),
            format: image.format.name(),
            size: expected.dimensions(),
            first: pixels().next().unwrap_or_default(),
            texels: texels.map(|texels| serde_json::to_string(&texels).expect("it has no map")),
        })
    }
}

impl TexelChannel {
    fn of(channel @ &Channel { name, shift, bits, .. }: &Channel) -> Self {
        Self { name: format!("{name:?}"), shift, bits, is_float: channel.is_float(), is_signed: channel.is_signed() }
    }
}

fn pack(bytes: &[u8]) -> String {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    let packed = encoder.write_all(bytes).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(packed.expect("a vector has room"))
}
