//! The bytes of a buffer, an image or a workgroup variable, and what is known about them.

mod race;
mod texel;

use isomer_job::{Channel, Numeric};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use race::{Access, Barriers, Combine, Hindsight, Mark, Purpose, Shadow, Verdict};
pub use texel::suits;

use crate::failure::Cause;
use crate::span::Span;
use crate::value::{Scalar, Value};

/// What one channel of memory holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stored {
    /// The bits of its least and its greatest value, which are the same if it is exact.
    Between(u64, u64),
    Unstable,
    Undefined(Cause),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    /// The value of whatever is exact, and the least value of whatever is a range.
    #[serde(with = "serde_bytes")]
    low: Vec<u8>,
    /// These three are as long as `low`, or empty while everything is exact.
    #[serde(with = "serde_bytes")]
    high: Vec<u8>,
    #[serde(with = "serde_bytes")]
    unknown_bits: Vec<u8>,
    /// For each byte of a range, the [`encoding`] in which it is one.
    #[serde(with = "serde_bytes")]
    encodings: Vec<u8>,
    /// By bit offset, for those unknown channels that are undefined.
    #[serde(skip)]
    causes: FxHashMap<usize, Cause>,
}

fn is_whole_bytes(channel: &Channel) -> bool {
    channel.shift.is_multiple_of(8) && channel.bits.is_multiple_of(8)
}

/// Tells apart channels that order their bits differently. It is never zero.
fn encoding(channel: &Channel) -> u8 {
    let size = if is_whole_bytes(channel) { channel.bits / 8 } else { 9 };
    (channel.numeric as u8) << 4 | size as u8
}

fn bytes_of(offset: usize, channel: &Channel) -> std::ops::Range<usize> {
    offset + channel.shift as usize / 8..offset + (channel.shift + channel.bits).div_ceil(8) as usize
}

#[inline]
fn get(bytes: &[u8], offset: usize, channel: &Channel) -> u64 {
    match (channel.shift % 8, channel.bits, &bytes[bytes_of(offset, channel)]) {
        (0, 8, &[byte]) => byte.into(),
        (0, 32, &[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
        _ => channel.read_bits(&bytes[offset..]),
    }
}

#[inline]
fn put(bytes: &mut [u8], offset: usize, channel: &Channel, bits: u64) {
    match (channel.shift % 8, channel.bits, &mut bytes[bytes_of(offset, channel)]) {
        (0, 8, [byte]) => *byte = bits as u8,
        (0, 32, word) => word.copy_from_slice(&(bits as u32).to_le_bytes()),
        _ => channel.write_bits(&mut bytes[offset..], bits),
    }
}

impl Memory {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { low: bytes, ..Self::default() }
    }

    pub fn size(&self) -> usize {
        self.low.len()
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.low
    }

    pub fn may_be_undefined(&self) -> bool {
        !self.causes.is_empty()
    }

    fn allow_doubt(&mut self) {
        if self.high.is_empty() {
            self.high = self.low.clone();
            self.unknown_bits = vec![0; self.size()];
            self.encodings = vec![0; self.size()];
        }
    }

    pub fn make_unstable(&mut self, bytes: std::ops::Range<usize>) {
        self.allow_doubt();
        if self.may_be_undefined() {
            (bytes.start * 8..bytes.end * 8).for_each(|bit| _ = self.causes.remove(&bit));
        }
        self.unknown_bits[bytes].fill(0xff);
    }

    /// The channel as it was written: a job may call a buffer integers and store floats in it.
    pub fn written_as(&self, offset: usize, channel: &Channel) -> Channel {
        let float = Channel { numeric: Numeric::Sfloat, ..*channel };
        match self.encodings.get(bytes_of(offset, channel).start) {
            Some(&found) if found == encoding(&float) => float,
            _ => *channel,
        }
    }

    /// Reads a channel of the element at a byte offset, which must lie within the memory.
    #[inline]
    pub fn stored(&self, offset: usize, channel: &Channel) -> Stored {
        let low = get(&self.low, offset, channel);
        if self.high.is_empty() {
            return Stored::Between(low, low);
        }
        if get(&self.unknown_bits, offset, channel) != 0 {
            let cause = self.causes.get(&(offset * 8 + channel.shift as usize));
            return cause.map_or(Stored::Unstable, |&cause| Stored::Undefined(cause));
        }
        let (found, wanted) = (&self.encodings[bytes_of(offset, channel)], encoding(channel));
        if found.iter().all(|&e| e == 0) || found.iter().all(|&e| e == wanted) || wanted & 15 == 9 {
            return Stored::Between(low, get(&self.high, offset, channel));
        }
        Stored::Unstable
    }

    #[inline]
    pub fn store(&mut self, offset: usize, channel: &Channel, stored: Stored) {
        let (low, high, unknown) = match stored {
            Stored::Between(low, high) => (low, high, 0),
            Stored::Unstable | Stored::Undefined(_) => (0, 0, u64::MAX),
        };
        if low != high || unknown != 0 {
            self.allow_doubt();
        }
        put(&mut self.low, offset, channel, low);
        if self.high.is_empty() {
            return;
        }
        put(&mut self.high, offset, channel, high);
        put(&mut self.unknown_bits, offset, channel, unknown);
        // Packed channels share bytes, so one that is exact must leave its neighbours' mark alone.
        if low != high || is_whole_bytes(channel) {
            let mark = if low == high { 0 } else { encoding(channel) };
            self.encodings[bytes_of(offset, channel)].fill(mark);
        }
        let bit = offset * 8 + channel.shift as usize;
        match stored {
            Stored::Undefined(cause) => drop(self.causes.insert(bit, cause)),
            _ if self.may_be_undefined() => drop(self.causes.remove(&bit)),
            _ => {}
        }
    }

    /// As [`Self::store`], but what was there stays possible.
    pub fn store_weakly(&mut self, offset: usize, channel: &Channel, stored: Stored) {
        let joined = match (self.stored(offset, channel), stored) {
            (Stored::Between(a, b), Stored::Between(c, d)) if (a, b) == (c, d) => stored,
            (Stored::Between(a, b), Stored::Between(c, d)) => {
                let value = |bits: &u64| channel.decode(*bits).to_f64();
                let mut ends = [a, b, c, d];
                ends.sort_by(|x, y| value(x).total_cmp(&value(y)));
                let is_integer = matches!(channel.numeric, Numeric::Uint | Numeric::Sint);
                match !is_integer && ends.iter().all(|end| value(end).is_finite()) {
                    true => Stored::Between(ends[0], ends[3]),
                    false => Stored::Unstable,
                }
            }
            (Stored::Undefined(_), Stored::Undefined(_)) => stored,
            _ => Stored::Unstable,
        };
        self.store(offset, channel, joined);
    }

    #[inline]
    pub fn read(&self, offset: usize, ty: Scalar) -> Value {
        match self.stored(offset, &ty.channel()) {
            Stored::Between(low, high) if low == high => Value::Exact(low & ty.mask()),
            Stored::Between(low, high) => float_between(ty, ty.decode(low), ty.decode(high)),
            Stored::Unstable => Value::Unstable,
            Stored::Undefined(cause) => Value::Undefined(cause),
        }
    }
}

fn float_between(ty: Scalar, lo: f64, hi: f64) -> Value {
    let ends = ty.precision().admit(lo).zip(ty.precision().admit(hi));
    Value::from_span(ends.map(|(lo, hi)| lo.hull(hi)))
}

impl Stored {
    pub fn exact(bits: u64) -> Self {
        Self::Between(bits, bits)
    }

    /// How a scalar lies in a buffer.
    pub fn of(value: Value, ty: Scalar) -> Self {
        match value {
            Value::Exact(bits) => Self::exact(bits),
            Value::Range(span) if ty.is_float() => {
                let Span { lo, hi, .. } = with_both_zeros(span);
                Self::Between(ty.encode(lo), ty.encode(hi))
            }
            Value::Range(_) | Value::Unstable => Self::Unstable,
            Value::Undefined(cause) => Self::Undefined(cause),
        }
    }
}

/// Gives an end that is zero the sign that puts the other zero inside the span.
fn with_both_zeros(span: Span) -> Span {
    let end = |value: f64, zero: f64| if value == 0.0 { zero } else { value };
    Span::new(end(span.lo, -0.0), end(span.hi, 0.0))
}
