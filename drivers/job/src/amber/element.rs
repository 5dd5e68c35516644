//! The types of a script's buffers, and how Amber lays them out.

use super::tokens::{Number, Parsed};
use crate::{Channel, Field, Format, Numeric};

const SCALARS: [(&str, Numeric, u32); 11] = [
    ("int8", Numeric::Sint, 8),
    ("int16", Numeric::Sint, 16),
    ("int32", Numeric::Sint, 32),
    ("int64", Numeric::Sint, 64),
    ("uint8", Numeric::Uint, 8),
    ("uint16", Numeric::Uint, 16),
    ("uint32", Numeric::Uint, 32),
    ("uint64", Numeric::Uint, 64),
    ("float16", Numeric::Sfloat, 16),
    ("float", Numeric::Sfloat, 32),
    ("double", Numeric::Sfloat, 64),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Std140,
    Std430,
}

/// One element of a buffer: a scalar, vector or texel, or the columns of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub format: Format,
    pub columns: usize,
    /// The bytes from one column to the next, padding included.
    pub stride: usize,
}

impl Element {
    /// A type such as `vec3<float>[]`, or a format's name.
    pub fn named(name: &str, packing: Packing) -> Option<Self> {
        if let Some(format) = Format::named(name) {
            return Some(Self::of(format));
        }
        let (is_array, name) = name.strip_suffix("[]").map_or((false, name), |element| (true, element));
        let (shape, scalar) = name.strip_suffix('>').map_or(Some(("", name)), |open| open.split_once('<'))?;
        let (columns, rows) = match *shape.as_bytes() {
            [] if scalar == name => (1, 1),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (1, rows - b'0'),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (columns - b'0', rows - b'0'),
            _ => return None,
        };
        let &(_, numeric, bits) = SCALARS.iter().find(|(known, ..)| *known == scalar)?;
        let mut element = Self { columns: columns.into(), ..Self::of(Format::vector(numeric, bits, rows.into())?) };
        if packing == Packing::Std140 && (is_array || columns > 1) {
            element.stride = 4 * bits as usize / 8;
        }
        Some(element)
    }

    /// What a script says for an element of one column, if it can say it.
    pub fn name(self) -> Option<String> {
        let (channel, rows) = (self.format.channels()[0], self.format.channels().len());
        let scalar =
            SCALARS.iter().find(|&&(_, numeric, bits)| Format::vector(numeric, bits, rows) == Some(self.format));
        let name = match scalar {
            Some((scalar, ..)) if rows == 1 => scalar.to_string(),
            Some((scalar, ..)) => format!("vec{rows}<{scalar}>"),
            None => self.format.to_string(),
        };
        let is_std140 = scalar.is_some() && self.stride == 4 * channel.bits as usize / 8;
        if self == Self::of(self.format) { Some(name) } else { is_std140.then(|| format!("{name}[] STD140")) }
    }

    /// Three components take the room of four, unless they are packed.
    pub fn of(format: Format) -> Self {
        let size = Self::spelled_as(format).size();
        let is_padded = format.channels().len() == 3 && !format.is_packed();
        Self { format, columns: 1, stride: if is_padded { size / 3 * 4 } else { size } }
    }

    fn spelled_as(format: Format) -> Format {
        match format.is_packed() {
            true => Format::vector(Numeric::Uint, format.size() as u32 * 8, 1).expect("formats are packed in words"),
            false => format.planes().next().unwrap_or(format),
        }
    }

    /// The format whose channels the script's numbers are. A packed texel is one integer, and of
    /// depth and stencil only the depth is reached.
    pub fn spelled(self) -> Format {
        Self::spelled_as(self.format)
    }

    pub fn size(self) -> usize {
        self.columns * self.stride
    }

    /// How many numbers make one element.
    pub fn numbers(self) -> usize {
        self.columns * self.spelled().channels().len()
    }

    /// Where the numbers of `count` elements lie.
    pub fn field(self, count: usize) -> Field {
        Field { offset: 0, format: self.spelled(), stride: self.stride, count: count * self.columns }
    }

    /// A number in `DATA` or `EXPECT`, as [`crate::Check::Values`] holds it.
    pub fn value(self, number: Number) -> Parsed<u64> {
        match number {
            _ if self.is_float() => Ok(number.to_f64().to_bits()),
            Number::Integer(value) => Ok(value as u64),
            Number::Float(value) => Err(format!("the buffer holds integers, but {value:?} is a float").into()),
        }
    }

    pub fn is_float(self) -> bool {
        self.spelled().channels()[0].is_float()
    }

    /// The bytes of `count` elements, from values as [`Self::value`] gives them.
    pub fn encode(self, count: usize, values: impl Iterator<Item = u64>) -> Vec<u8> {
        let mut bytes = vec![0; count * self.size()];
        for (component, value) in self.field(count).components().zip(values) {
            component.channel.write_bits(&mut bytes[component.element_offset..], stored(component.channel, value));
        }
        bytes
    }
}

/// Amber goes to a half through a float, and truncates.
fn stored(channel: &Channel, value: u64) -> u64 {
    match (channel.is_float(), channel.bits) {
        (true, ..=32) => channel.encode_float((f64::from_bits(value) as f32).into(), f64::trunc),
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_are_as_large_as_in_amber() {
        for (name, std430, std140) in [
            ("float", 4, 4),
            ("float[]", 4, 16),
            ("vec3<float>", 16, 16),
            ("vec2<uint16>[]", 4, 8),
            ("mat3x2<float>", 24, 48),
            ("mat2x3<double>", 64, 64),
            ("R8G8B8_SNORM", 4, 4),
            ("B10G11R11_UFLOAT_PACK32", 4, 4),
        ] {
            let sizes = [Packing::Std430, Packing::Std140].map(|packing| Element::named(name, packing).unwrap().size());
            assert_eq!(sizes, [std430, std140], "{name}");
        }
        for name in ["vec5<float>", "<float>", "vec2<vec2<float>>", "vec2", "int", "R8_UINT[]"] {
            assert_eq!(Element::named(name, Packing::Std430), None, "{name}");
        }
    }
}
