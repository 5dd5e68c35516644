//! Reads and writes one channel of a texel or vector.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub name: ChannelName,
    pub numeric: Numeric,
    /// Its first bit, with the texel read as one little-endian number.
    pub shift: u32,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelName {
    Red,
    Green,
    Blue,
    Alpha,
    Depth,
    Stencil,
}

impl ChannelName {
    /// Its place in the vector that a shader sees.
    pub fn index(self) -> usize {
        match self {
            Self::Depth | Self::Stencil => 0,
            color => color as usize,
        }
    }
}

/// Vulkan's numeric formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Srgb,
    Ufloat,
    Sfloat,
}

/// A stored scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Integer(i128),
    /// `fraction_bits` gives its precision: 23 for a 32-bit float.
    Float {
        value: f64,
        fraction_bits: u32,
    },
    /// `stored / max`. sRGB values are left encoded.
    Normalized {
        stored: i64,
        max: i64,
    },
}

impl Value {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float { value, .. } => value,
            Self::Normalized { stored, max } => (stored as f64 / max as f64).max(-1.0),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float { value, fraction_bits: ..=23 } => write!(f, "{:?}", value as f32),
            Self::Float { value, .. } => write!(f, "{value:?}"),
            Self::Normalized { stored, .. } => write!(f, "{stored}"),
        }
    }
}

/// Halves and the unsigned packed floats all have five exponent bits.
const SMALL_BIAS: i32 = 15;
const SMALL_SPECIAL: u64 = 31;

impl Channel {
    pub fn is_float(&self) -> bool {
        matches!(self.numeric, Numeric::Ufloat | Numeric::Sfloat)
    }

    pub fn is_signed(&self) -> bool {
        matches!(self.numeric, Numeric::Snorm | Numeric::Sscaled | Numeric::Sint | Numeric::Sfloat)
    }

    fn bytes(&self) -> std::ops::Range<usize> {
        self.shift as usize / 8..(self.shift + self.bits).div_ceil(8) as usize
    }

    fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    fn max(&self) -> u64 {
        self.mask() >> u32::from(self.is_signed())
    }

    fn fraction_bits(&self) -> u32 {
        match self.bits {
            64 => 52,
            32 => 23,
            small => small - 5 - u32::from(self.is_signed()),
        }
    }

    fn window(&self, texel: &[u8]) -> u64 {
        texel[self.bytes()].iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte))
    }

    pub fn read_bits(&self, texel: &[u8]) -> u64 {
        self.window(texel) >> (self.shift % 8) & self.mask()
    }

    /// Stores the low bits of `bits`.
    pub fn write_bits(&self, texel: &mut [u8], bits: u64) {
        let shift = self.shift % 8;
        let window = self.window(texel) & !(self.mask() << shift) | (bits & self.mask()) << shift;
        let bytes = self.bytes();
        texel[bytes.clone()].copy_from_slice(&window.to_le_bytes()[..bytes.len()]);
    }

    pub fn read(&self, texel: &[u8]) -> Value {
        self.decode(self.read_bits(texel))
    }

    /// The value that the low bits of `bits` stand for.
    pub fn decode(&self, bits: u64) -> Value {
        let (bits, unused) = (bits & self.mask(), 64 - self.bits);
        let integer = match self.is_signed() {
            true => i128::from((bits << unused) as i64 >> unused),
            false => i128::from(bits),
        };
        match self.numeric {
            Numeric::Unorm | Numeric::Snorm | Numeric::Srgb => {
                Value::Normalized { stored: integer as i64, max: self.max() as i64 }
            }
            Numeric::Ufloat | Numeric::Sfloat => {
                Value::Float { value: self.decode_float(bits), fraction_bits: self.fraction_bits() }
            }
            _ => Value::Integer(integer),
        }
    }

    fn decode_float(&self, bits: u64) -> f64 {
        match self.bits {
            64 => return f64::from_bits(bits),
            32 => return f32::from_bits(bits as u32).into(),
            _ => {}
        }
        let steps = 1 << self.fraction_bits();
        let fraction = (bits % steps) as f64 / steps as f64;
        let magnitude = match (bits / steps) & SMALL_SPECIAL {
            0 => fraction * 2f64.powi(1 - SMALL_BIAS),
            SMALL_SPECIAL if fraction == 0.0 => f64::INFINITY,
            SMALL_SPECIAL => f64::NAN,
            exponent => (1.0 + fraction) * 2f64.powi(exponent as i32 - SMALL_BIAS),
        };
        if bits / steps > SMALL_SPECIAL { -magnitude } else { magnitude }
    }

    /// The bits of a float. `round` takes the fraction of one narrower than 32 bits to an integer.
    pub fn encode_float(&self, value: f64, round: fn(f64) -> f64) -> u64 {
        match self.bits {
            64 => return value.to_bits(),
            32 => return (value as f32).to_bits().into(),
            _ => {}
        }
        let fraction_bits = self.fraction_bits();
        let infinity = SMALL_SPECIAL << fraction_bits;
        if value.is_nan() {
            return infinity | 1 << (fraction_bits - 1);
        }
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(1 - SMALL_BIAS, SMALL_BIAS + 1);
        let steps = round(value.abs() * 2f64.powi(fraction_bits as i32 - exponent)) as u64;
        let below = ((exponent + SMALL_BIAS - 1) as u64) << fraction_bits;
        let magnitude = below.saturating_add(steps).min(infinity);
        match (value.is_sign_negative(), self.is_signed()) {
            (false, _) => magnitude,
            (true, true) => magnitude | 1 << (self.bits - 1),
            (true, false) => 0,
        }
    }

    /// The value as a shader sees it, with sRGB decoded.
    pub fn read_linear(&self, texel: &[u8]) -> f64 {
        match (self.numeric, self.read(texel).to_f64()) {
            (Numeric::Srgb, dark @ ..=0.04045) => dark / 12.92,
            (Numeric::Srgb, light) => ((light + 0.055) / 1.055).powf(2.4),
            (_, value) => value,
        }
    }

    /// Stores the nearest value to one that a shader wrote.
    pub fn write_linear(&self, texel: &mut [u8], value: f64) {
        if self.is_float() {
            return self.write_bits(texel, self.encode_float(value, f64::round_ties_even));
        }
        let max = self.max() as f64;
        let scaled = match (self.numeric, value) {
            (Numeric::Srgb, ..=0.0031308) => value * 12.92 * max,
            (Numeric::Srgb, _) => (1.055 * value.powf(1.0 / 2.4) - 0.055) * max,
            (Numeric::Unorm | Numeric::Snorm, _) => value.max(-1.0) * max,
            _ => value,
        };
        let min = if self.is_signed() { -max - 1.0 } else { 0.0 };
        self.write_bits(texel, scaled.round_ties_even().clamp(min, max) as i128 as u64);
    }
}

#[cfg(test)]
mod tests {
    use crate::Format;

    #[test]
    fn every_half_survives_decoding_and_encoding() {
        let channel = Format::named("R16_SFLOAT").unwrap().channels()[0];
        assert_eq!(channel.decode(0x3c00).to_f64(), 1.0);
        assert_eq!(channel.decode(0xfbff).to_f64(), -65504.0);
        for bits in 0..=0xffff {
            let value = channel.decode(bits).to_f64();
            if !value.is_nan() {
                assert_eq!(channel.encode_float(value, f64::trunc), bits);
            }
        }
    }
}
