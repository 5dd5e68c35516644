//! Turns outputs into pictures and files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use image::{ImageError, ImageFormat, Rgba, RgbaImage};
use thiserror::Error;

use crate::{Format, Job, OutputId, Outputs, Value};

#[derive(Debug, Error)]
pub enum SaveError {
    #[error("{}: the name must end in .png or .bin", .0.display())]
    Extension(PathBuf),
    #[error("{}: the job has no image to save; use .bin for a buffer's bytes", .0.display())]
    NoImage(PathBuf),
    #[error("{}: the job has no output to save", .0.display())]
    NoOutput(PathBuf),
    #[error("{}: {error}", path.display())]
    Write { path: PathBuf, error: io::Error },
    #[error("{}: {error}", path.display())]
    Encode { path: PathBuf, error: ImageError },
}

impl Job {
    /// The first mip level of an output that is an image, with the slices of a 3D image one below
    /// another. Floats are clamped to 0 to 1, and integers to 0 to 255.
    pub fn picture(&self, output: OutputId, bytes: &[u8]) -> Option<RgbaImage> {
        let image = self[self[output].resource].image()?;
        let format = image.format.planes().next()?;
        let [width, height, depth] = image.size;
        let mut picture = RgbaImage::new(width, height * depth);
        for (pixel, texel) in picture.pixels_mut().zip(bytes.chunks_exact(format.size())) {
            *pixel = shade(format, texel);
        }
        Some(picture)
    }

    /// Writes the last image among the outputs to a `.png` file. To a `.bin` file it writes the
    /// bytes of the last buffer, or of the last image if there is no buffer.
    pub fn save_output(&self, outputs: &Outputs, path: &Path) -> Result<(), SaveError> {
        let is_image = |id: OutputId| self[self[id].resource].image().is_some();
        // A script also reads the constant buffers that it compares its results with.
        let written = self.written_resources();
        let mut outputs: Vec<_> = outputs.iter().collect();
        if outputs.iter().any(|&(id, _)| written.contains(&self[id].resource)) {
            outputs.retain(|&(id, _)| written.contains(&self[id].resource));
        }
        let (images, buffers): (Vec<_>, Vec<_>) = outputs.into_iter().partition(|&(id, _)| is_image(id));
        let path = path.to_owned();
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "png" => {
                match images.last().and_then(|&(id, bytes)| self.picture(id, bytes)) {
                    Some(picture) => picture
                        .save_with_format(&path, ImageFormat::Png)
                        .map_err(|error| SaveError::Encode { path, error }),
                    None => Err(SaveError::NoImage(path)),
                }
            }
            Some(extension) if extension == "bin" => match buffers.last().or(images.last()) {
                Some((_, bytes)) => fs::write(&path, bytes).map_err(|error| SaveError::Write { path, error }),
                None => Err(SaveError::NoOutput(path)),
            },
            _ => Err(SaveError::Extension(path)),
        }
    }
}

fn shade(format: Format, texel: &[u8]) -> Rgba<u8> {
    let mut rgba = [0, 0, 0, u8::MAX];
    for channel in format.channels() {
        rgba[channel.name.index()] = match channel.read(texel) {
            Value::Integer(value) => value.clamp(0, 255) as u8,
            fraction => (fraction.to_f64() * 255.0).round() as u8,
        };
    }
    if format.has_depth() {
        rgba = [rgba[0], rgba[0], rgba[0], u8::MAX];
    }
    Rgba(rgba)
}
