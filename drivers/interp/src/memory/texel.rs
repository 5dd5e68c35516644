//! Converts between a shader's values and the channels of a format.

use isomer_job::{Channel, Format, Numeric};

use super::{Memory, Stored, float_between, with_both_zeros};
use crate::span::Span;
use crate::value::{Kind, Scalar, Value};
use crate::world::Mode;

/// How far from the ideal value, in steps, a channel of up to eight bits may be stored. Vulkan says
/// to round to nearest; hardware may first round to a half, which adds an eighth of a step.
const NARROW_ROUNDING: f64 = 2.0 / 3.0;
/// A wider channel may take either neighbouring step.
const WIDE_ROUNDING: f64 = 0.999;

fn is_integer(channel: &Channel) -> bool {
    matches!(channel.numeric, Numeric::Uint | Numeric::Sint)
}

/// Whether a shader can read and write a format as this type.
pub fn suits(format: Format, ty: Scalar) -> bool {
    let shared_exponent = format.name().starts_with('E');
    format.is_integer() != ty.is_float() && !shared_exponent && !format.has_stencil()
}

impl Memory {
    /// A texel's red, green, blue and alpha.
    pub fn read_texel(&self, offset: usize, format: Format, ty: Scalar, mode: Mode) -> [Value; 4] {
        let one = if ty.is_float() { ty.encode(1.0) } else { 1 };
        let mut rgba = [0, 0, 0, one].map(Value::Exact);
        for channel in format.channels() {
            rgba[channel.name.index()] = match self.stored(offset, channel) {
                Stored::Between(low, high) => decode(channel, [low, high], ty, mode),
                Stored::Unstable => Value::Unstable,
                Stored::Undefined(cause) => Value::Undefined(cause),
            };
        }
        rgba
    }

    /// Stores a texel. If `weak`, what was there stays possible.
    pub fn write_texel(
        &mut self,
        offset: usize,
        format: Format,
        (rgba, ty): ([Value; 4], Scalar),
        mode: Mode,
        weak: bool,
    ) {
        for channel in format.channels() {
            let stored = encode(channel, rgba[channel.name.index()], ty, mode);
            match weak {
                true => self.store_weakly(offset, channel, stored),
                false => self.store(offset, channel, stored),
            }
        }
    }
}

fn at_bit_zero(channel: &Channel) -> Channel {
    Channel { shift: 0, ..*channel }
}

fn decode(channel: &Channel, [low, high]: [u64; 2], ty: Scalar, mode: Mode) -> Value {
    if is_integer(channel) {
        let stored = Scalar::new(Kind::Signed, channel.bits as u8);
        let bits = if channel.is_signed() { stored.signed(low) as u64 } else { low };
        return if low == high { Value::Exact(bits & ty.mask()) } else { Value::Unstable };
    }
    let linear = |bits: u64| match (channel.numeric, channel.bits) {
        (Numeric::Unorm, 8) => bits as f64 / 255.0,
        _ => at_bit_zero(channel).read_linear(&bits.to_le_bytes()),
    };
    let lo = linear(low);
    if mode == Mode::Nearest {
        return Value::Exact(ty.encode(lo));
    }
    let hi = if low == high { lo } else { linear(high) };
    // Texture units work in halves or in 16-bit fixed point, and decode sRGB from tables.
    let error = match channel.numeric {
        Numeric::Unorm | Numeric::Snorm if channel.bits <= 10 => 1.0 / 2048.0,
        Numeric::Unorm | Numeric::Snorm => 1.0 / (1u64 << channel.bits.min(22)) as f64,
        Numeric::Srgb => 1.0 / 128.0,
        _ if channel.bits < 32 && lo.abs().min(hi.abs()) < 1.0 / 16384.0 => {
            return float_between(ty, lo.min(0.0), hi.max(0.0));
        }
        _ => return float_between(ty, lo, hi),
    };
    let moved = |end: f64, by: f64| if end == 0.0 || end == 1.0 { end } else { end + by };
    let least = if channel.is_signed() { -1.0 } else { 0.0 };
    let span = Span::new(moved(lo, -error).max(least), moved(hi, error).min(1.0));
    Value::from_span(ty.precision().round(span))
}

fn encode(channel: &Channel, value: Value, ty: Scalar, mode: Mode) -> Stored {
    let nearest = |value: f64| {
        let mut bytes = [0; 8];
        at_bit_zero(channel).write_linear(&mut bytes, value);
        u64::from_le_bytes(bytes)
    };
    let stored = Scalar::new(Kind::Signed, channel.bits as u8);
    let span = match (value, value.span(ty)) {
        (Value::Undefined(cause), _) => return Stored::Undefined(cause),
        (Value::Exact(bits), _) if is_integer(channel) => {
            let fits = match channel.is_signed() {
                true => stored.signed(bits) == ty.signed(bits),
                false => bits <= stored.mask(),
            };
            return match fits || mode == Mode::Nearest {
                true => Stored::exact(bits & stored.mask()),
                false => Stored::Unstable,
            };
        }
        // Drivers scale in single precision, which makes ties of tenths.
        (Value::Exact(bits), _) if mode == Mode::Nearest && (channel.numeric, channel.bits) == (Numeric::Unorm, 8) => {
            return Stored::exact(((ty.decode(bits) as f32 * 255.0).round_ties_even() as u8).into());
        }
        (Value::Exact(bits), _) if mode == Mode::Nearest => {
            return Stored::exact(nearest(ty.decode(bits)));
        }
        (_, Some(span)) if !is_integer(channel) => span,
        _ => return Stored::Unstable,
    };
    let most = (stored.mask() >> u32::from(channel.is_signed())) as f64;
    match channel.numeric {
        Numeric::Unorm | Numeric::Snorm => {
            let least = if channel.is_signed() { -1.0 } else { 0.0 };
            let slack = if channel.bits <= 8 { NARROW_ROUNDING } else { WIDE_ROUNDING };
            let steps = span.rising(|end| end.clamp(least, 1.0) * most).padded(slack);
            // Truncation rounds these down, since they are made positive first.
            let floor = |steps: f64| (steps + most + 1.0) as i64 - most as i64 - 1;
            let bits = |step: i64| step as u64 & stored.mask();
            Stored::Between(bits(-floor(-steps.lo)), bits(floor(steps.hi)))
        }
        Numeric::Srgb => Stored::Between(nearest(span.lo).saturating_sub(1), (nearest(span.hi) + 1).min(stored.mask())),
        Numeric::Sfloat | Numeric::Ufloat => {
            let tiny = |end: f64| channel.bits < 32 && end.abs() < 1.0 / 16384.0;
            let lo = if tiny(span.lo) { span.lo.min(0.0) } else { span.lo };
            let hi = if tiny(span.hi) { span.hi.max(0.0) } else { span.hi };
            let Span { lo, hi, .. } = with_both_zeros(Span::new(lo, hi));
            let low = channel.encode_float(lo, if lo < 0.0 { f64::ceil } else { f64::floor });
            let high = channel.encode_float(hi, if hi < 0.0 { f64::floor } else { f64::ceil });
            match [low, high].map(|bits| channel.decode(bits).to_f64().is_finite()) {
                [true, true] => Stored::Between(low, high),
                _ => Stored::Unstable,
            }
        }
        _ => Stored::Unstable,
    }
}
