//! Parses `BUFFER` and `IMAGE`, with their initialisers.

use std::io::Cursor;
use std::iter;

use image::{ImageFormat, ImageReader};

use super::{Parser, unknown};
use crate::amber::element::{Element, Packing};
use crate::amber::script::Buffer;
use crate::amber::tokens::{Number, Parsed, Tokens, quoted};
use crate::read::Text;
use crate::{Dimension, Format, limits};

impl Buffer {
    pub(super) fn new(name: String, element: Element) -> Self {
        let dimension = Dimension::D2;
        Self { name, element, count: 0, bytes: Vec::new(), dimension, extent: [1; 3], mip_levels: 1, samples: 1 }
    }

    fn set_count(&mut self, count: usize) -> Parsed {
        limits::RESOURCE_BYTES.check(count.saturating_mul(self.element.size()))?;
        self.count = count;
        Ok(())
    }

    pub(super) fn set_extent(&mut self, extent: [u32; 3]) -> Parsed {
        let mut count = 1;
        for side in extent {
            count *= limits::IMAGE_EXTENT.check(side as usize)?;
        }
        self.extent = extent;
        self.set_count(count)
    }
}

pub fn format(tokens: &mut Tokens<'_>) -> Parsed<Format> {
    tokens.take("a format such as R8G8B8A8_UNORM", Format::named)
}

fn data_type(tokens: &mut Tokens<'_>) -> Parsed<Element> {
    let name = tokens.word("a data type")?;
    let packing = if !tokens.accept("STD430") && tokens.accept("STD140") { Packing::Std140 } else { Packing::Std430 };
    Element::named(name, packing).ok_or_else(|| unknown(name, "data type"))
}

/// `FILL` and `SERIES_FROM` do not convert: a number of the other kind counts as zero.
fn unconverted(tokens: &mut Tokens<'_>, element: Element) -> Parsed<u64> {
    Ok(match (tokens.number()?, element.is_float()) {
        (Number::Float(value), true) => value.to_bits(),
        (Number::Integer(value), false) => value as u64,
        _ => 0,
    })
}

/// The numbers up to the first word that is not one, and that word.
fn values<'a>(tokens: &mut Tokens<'a>, element: Element) -> Parsed<(Vec<u64>, Option<&'a str>)> {
    let mut values = Vec::new();
    loop {
        let word = tokens.next_on_any_line();
        match word.and_then(Number::parse) {
            Some(number) => values.push(element.value(number)?),
            None => return Ok((values, word)),
        }
    }
}

impl Parser<'_> {
    pub(super) fn buffer(&mut self) -> Parsed {
        let name = self.buffers.declare(&mut self.tokens)?;
        let buffer = if self.tokens.accept("FORMAT") {
            let mut buffer = Buffer::new(name, Element::of(format(&mut self.tokens)?));
            while let Some(word) = self.tokens.next() {
                match word {
                    "MIP_LEVELS" => buffer.mip_levels = self.tokens.positive()?,
                    "SAMPLES" => buffer.samples = self.tokens.positive()?,
                    "FILE" => self.file_contents(&mut buffer)?,
                    _ => return Err(unknown(word, "buffer option")),
                }
            }
            buffer
        } else {
            self.tokens.take("DATA_TYPE or FORMAT", |word| (word == "DATA_TYPE").then_some(()))?;
            let mut buffer = Buffer::new(name, data_type(&mut self.tokens)?);
            if self.tokens.accept("SIZE") {
                buffer.set_count(self.tokens.unsigned()? as usize)?;
            } else if self.tokens.accept("WIDTH") {
                let width = self.tokens.positive()?;
                self.tokens.keyword("HEIGHT")?;
                buffer.set_extent([width, self.tokens.positive()?, 1])?;
            }
            self.initialiser(&mut buffer)?;
            buffer
        };
        self.script.buffers.push(buffer);
        Ok(())
    }

    pub(super) fn image(&mut self) -> Parsed {
        let name = self.buffers.declare(&mut self.tokens)?;
        let mut image = Buffer::new(name, Element::of(Format::R8G8B8A8_UNORM));
        let (mut element, mut sides) = (None, [None; 3]);
        let tokens = &mut self.tokens;
        while !matches!(tokens.peek(), None | Some("DATA" | "FILL" | "SERIES_FROM")) {
            match tokens.word("an option")? {
                "FORMAT" => element = Some(Element::of(format(tokens)?)),
                "DATA_TYPE" => element = Some(data_type(tokens)?),
                "MIP_LEVELS" => image.mip_levels = tokens.positive()?,
                "SAMPLES" => image.samples = tokens.positive()?,
                "DIM_1D" => image.dimension = Dimension::D1,
                "DIM_2D" => image.dimension = Dimension::D2,
                "DIM_3D" => image.dimension = Dimension::D3,
                "WIDTH" => sides[0] = Some(tokens.positive()?),
                "HEIGHT" => sides[1] = Some(tokens.positive()?),
                "DEPTH" => sides[2] = Some(tokens.positive()?),
                other => return Err(unknown(other, "image option")),
            }
        }
        image.element = element.ok_or("an image needs a FORMAT or a DATA_TYPE")?;
        if let Some(axis) = sides[..=image.dimension as usize].iter().position(Option::is_none) {
            return Err(format!("the image needs a {}", ["WIDTH", "HEIGHT", "DEPTH"][axis]).into());
        }
        image.set_extent(sides.map(|side| side.unwrap_or(1)))?;
        let texels = image.count;
        if tokens.peek().is_some() {
            self.initialiser(&mut image)?;
        }
        if image.count != texels {
            return Err(format!("the image has {texels} texels, but its data has {}", image.count).into());
        }
        self.script.buffers.push(image);
        Ok(())
    }

    fn initialiser(&mut self, buffer: &mut Buffer) -> Parsed {
        let element = buffer.element;
        match self.tokens.word("DATA, FILL, SERIES_FROM or FILE")? {
            "DATA" => match values(&mut self.tokens, element)? {
                (values, Some("END")) => self.set_values(buffer, &values)?,
                (_, Some(word)) => return Err(format!("expected a number or END, found {}", quoted(word)).into()),
                (_, None) => return Err("the file ends before the END of a DATA block".into()),
            },
            "FILL" | "SERIES_FROM" if buffer.count == 0 => return Err("the buffer needs a SIZE above 0".into()),
            "FILL" => {
                let value = unconverted(&mut self.tokens, element)?;
                if value != 0 {
                    self.hold(buffer.count * element.size())?;
                    buffer.bytes = element.encode(1, iter::repeat(value)).repeat(buffer.count);
                }
            }
            "SERIES_FROM" if element.numbers() > 1 => return Err("SERIES_FROM needs a buffer of scalars".into()),
            "SERIES_FROM" => {
                let start = unconverted(&mut self.tokens, element)?;
                self.tokens.keyword("INC_BY")?;
                let step = unconverted(&mut self.tokens, element)?;
                let is_float = element.is_float();
                let next = |&last: &u64| match is_float {
                    true => Some((f64::from_bits(last) + f64::from_bits(step)).to_bits()),
                    false => Some(last.wrapping_add(step)),
                };
                self.hold(buffer.count * element.size())?;
                buffer.bytes = element.encode(buffer.count, iter::successors(Some(start), next));
            }
            "FILE" => self.file_contents(buffer)?,
            other => return Err(unknown(other, "initialiser")),
        }
        Ok(())
    }

    fn set_values(&mut self, buffer: &mut Buffer, values: &[u64]) -> Parsed {
        let (given, per_element) = (values.len(), buffer.element.numbers());
        if given % per_element != 0 {
            return Err(format!("{given} numbers are not whole elements of {per_element}").into());
        }
        buffer.set_count(given / per_element)?;
        self.hold(buffer.count * buffer.element.size())?;
        buffer.bytes = buffer.element.encode(buffer.count, values.iter().copied());
        Ok(())
    }

    /// The file gives the buffer its size, whatever `SIZE` said.
    fn file_contents(&mut self, buffer: &mut Buffer) -> Parsed {
        let kind = ["TEXT", "BINARY", "PNG"].into_iter().find(|kind| self.tokens.accept(kind));
        let (path, bytes) = self.named_file()?;
        match kind {
            Some("TEXT") => {
                let file = Text::new(&path, &bytes);
                let mut tokens = Tokens::new(&file.text);
                let numbers = values(&mut tokens, buffer.element).and_then(|(numbers, stop)| match stop {
                    None | Some("END") => Ok(numbers),
                    Some(word) => Err(format!("expected a number, found {}", quoted(word)).into()),
                });
                let numbers = numbers.map_err(|cause| format!("{}:{}: {cause}", path.display(), tokens.line))?;
                self.set_values(buffer, &numbers)?;
            }
            Some("BINARY") => {
                buffer.set_count(bytes.len() / buffer.element.size())?;
                buffer.bytes = bytes;
            }
            _ if buffer.element.size() != 4 => return Err("a PNG file needs a format of four bytes".into()),
            _ => {
                let unreadable = |error| format!("{}: {error}", path.display());
                let reader = || ImageReader::with_format(Cursor::new(&bytes), ImageFormat::Png);
                let (width, height) = reader().into_dimensions().map_err(unreadable)?;
                buffer.set_extent([width, height, 1])?;
                self.hold(buffer.count * buffer.element.size())?;
                buffer.bytes = reader().decode().map_err(unreadable)?.into_rgba8().into_raw();
            }
        }
        Ok(())
    }
}
