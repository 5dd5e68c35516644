//! Reads the bits of constants as numbers, and compares them.

use std::cmp::Ordering;
use std::num::FpCategory;

use super::Type;
use crate::ir::{Id, Module, Op};

/// What the low `width` bits are as an IEEE 754 float.
pub(crate) fn float_category(bits: u64, width: u32) -> Option<FpCategory> {
    let fraction_width = match width {
        16 => 10,
        32 => 23,
        64 => 52,
        _ => return None,
    };
    let largest_exponent = (1 << (width - 1 - fraction_width)) - 1;
    Some(match (bits >> fraction_width & largest_exponent, bits & ((1 << fraction_width) - 1)) {
        (0, 0) => FpCategory::Zero,
        (0, _) => FpCategory::Subnormal,
        (exponent, 0) if exponent == largest_exponent => FpCategory::Infinite,
        (exponent, _) if exponent == largest_exponent => FpCategory::Nan,
        _ => FpCategory::Normal,
    })
}

/// Whether every driver keeps these bits as a float. Subnormals, infinities, NaNs and the sign of zero may be lost.
pub(crate) fn is_portable_float(bits: u64, width: u32) -> bool {
    bits == 0 || float_category(bits, width) == Some(FpCategory::Normal)
}

impl Module {
    /// A key that orders the integer, or finite float, constants of one type by value.
    pub(crate) fn ordinal(&self, constant: Id) -> Option<i128> {
        let bits = self.constant_bits(constant)?;
        let sign_bit = |width: u32| Some(i128::from(bits & 1_u64.checked_shl(width.checked_sub(1)?)?));
        match self.shape_of(constant) {
            Type::Int(int) if int.is_signed() => Some(i128::from(bits) - 2 * sign_bit(int.width)?),
            Type::Float { width } => match (float_category(bits, width)?, sign_bit(width)?) {
                (FpCategory::Infinite | FpCategory::Nan, _) => None,
                (_, 0) => Some(bits.into()),
                (_, sign) => Some(sign - i128::from(bits)),
            },
            _ => Some(bits.into()),
        }
    }
}

/// One of the four comparisons that order two numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Relation {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    pub const ALL: [Relation; 4] = [Self::Less, Self::LessOrEqual, Self::Greater, Self::GreaterOrEqual];

    /// The relation that `op` tests, if it is meant for numbers of this type.
    pub fn of(op: Op, number: Type) -> Option<Relation> {
        Self::ALL.into_iter().find(|relation| relation.opcodes(number).contains(&op))
    }

    /// Floats have an ordered and an unordered opcode.
    pub fn opcodes(self, number: Type) -> &'static [Op] {
        let [signed, unsigned, float]: [&[Op]; 3] = match self {
            Self::Less => [&[Op::SLessThan], &[Op::ULessThan], &[Op::FOrdLessThan, Op::FUnordLessThan]],
            Self::LessOrEqual => {
                [&[Op::SLessThanEqual], &[Op::ULessThanEqual], &[Op::FOrdLessThanEqual, Op::FUnordLessThanEqual]]
            }
            Self::Greater => [&[Op::SGreaterThan], &[Op::UGreaterThan], &[Op::FOrdGreaterThan, Op::FUnordGreaterThan]],
            Self::GreaterOrEqual => [
                &[Op::SGreaterThanEqual],
                &[Op::UGreaterThanEqual],
                &[Op::FOrdGreaterThanEqual, Op::FUnordGreaterThanEqual],
            ],
        };
        match number {
            Type::Int(int) if int.is_signed() => signed,
            Type::Int(_) => unsigned,
            Type::Float { .. } => float,
            _ => &[],
        }
    }

    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}
