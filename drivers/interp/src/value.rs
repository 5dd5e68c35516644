//! One scalar of one invocation, and what is known about it.

use isomer_job::{Channel, ChannelName, Numeric};

use crate::failure::Cause;
use crate::span::{Precision, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// A scalar type. Its values are held in a `u64`, with zeros above its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub kind: Kind,
    /// From 1 to 64.
    pub bits: u8,
}

impl Scalar {
    pub const BOOL: Self = Self::new(Kind::Bool, 1);
    pub const I32: Self = Self::new(Kind::Signed, 32);
    pub const U16: Self = Self::new(Kind::Unsigned, 16);
    pub const U32: Self = Self::new(Kind::Unsigned, 32);
    pub const U64: Self = Self::new(Kind::Unsigned, 64);
    pub const F16: Self = Self::new(Kind::Float, 16);
    pub const F32: Self = Self::new(Kind::Float, 32);
    pub const F64: Self = Self::new(Kind::Float, 64);

    pub const fn new(kind: Kind, bits: u8) -> Self {
        Self { kind, bits }
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    pub fn width(self) -> u64 {
        self.bits.into()
    }

    pub fn bytes(self) -> usize {
        usize::from(self.bits).div_ceil(8)
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX.wrapping_shr(64u32.wrapping_sub(self.bits.into()))
    }

    /// Reads bits as two's complement, whatever the type's own sign.
    #[inline]
    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64u32.wrapping_sub(self.bits.into());
        (bits.wrapping_shl(unused) as i64).wrapping_shr(unused)
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self.bits {
            32 => f32::from_bits(bits as u32).into(),
            64 => f64::from_bits(bits),
            _ => Self::F16.channel().decode(bits).to_f64(),
        }
    }

    /// The bits of the nearest float of this type.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self.bits {
            32 => (value as f32).to_bits().into(),
            64 => value.to_bits(),
            _ => Self::F16.channel().encode_float(value, f64::round_ties_even),
        }
    }

    pub fn precision(self) -> &'static Precision {
        match self.bits {
            32 => &Precision::SINGLE,
            64 => &Precision::DOUBLE,
            _ => &Precision::HALF,
        }
    }

    /// How it lies in memory.
    pub fn channel(self) -> Channel {
        Channel {
            name: ChannelName::Red,
            numeric: match self.kind {
                Kind::Float => Numeric::Sfloat,
                _ => Numeric::Uint,
            },
            shift: 0,
            bits: self.bytes() as u32 * 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// Every correct driver has these bits.
    Exact(u64),
    /// A finite float within these limits. A zero may have either sign.
    Range(Span),
    /// Correct drivers may differ in it without a known limit.
    Unstable,
    Undefined(Cause),
}

impl Value {
    pub fn from_bool(value: bool) -> Self {
        Self::Exact(value.into())
    }

    pub fn from_span(span: Option<Span>) -> Self {
        span.map_or(Self::Unstable, Self::Range)
    }

    /// What arithmetic may take a float to be. A driver need not honour infinities and NaNs.
    #[inline]
    pub fn span(self, ty: Scalar) -> Option<Span> {
        match self {
            Self::Exact(bits) => ty.precision().admit(ty.decode(bits)),
            Self::Range(span) => Some(span),
            Self::Unstable | Self::Undefined(_) => None,
        }
    }

    /// The result of an operation that has no bound for these operands.
    pub fn doubt(operands: &[Self]) -> Self {
        let undefined = operands.iter().find(|v| matches!(v, Self::Undefined(_)));
        undefined.copied().unwrap_or(Self::Unstable)
    }

    /// A value that covers both. One that is undefined only for some roundings is unstable.
    pub fn join(self, other: Self, ty: Scalar) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Undefined(_), Self::Undefined(_)) => self,
            _ if ty.is_float() => Self::from_span(self.span(ty).zip(other.span(ty)).map(|(a, b)| a.hull(b))),
            _ => Self::Unstable,
        }
    }

    /// As [`Self::join`], but a value can change only once, so that loops come to rest.
    pub fn widen(self, other: Self, ty: Scalar) -> Self {
        if self.join(other, ty) == self { self } else { Self::Unstable }
    }
}
