//! Keeps float arithmetic exact, so that no rounding, fusing or regrouping can change a result.

use super::composer::{Composer, Value};
use super::types::{Scalar, Ty};
use crate::ir::Op;
use crate::ir::spirv::GlslStd450Op as Glsl;

/// A float is a whole multiple of `unit`, and the sizes of the terms that went into it add up to at most `bound`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grain {
    /// At least 1.
    pub bound: f64,
    /// A power of two, at most 1.
    pub unit: f64,
}

impl Grain {
    /// That of -1, 0 and 1.
    pub const UNIT: Grain = Grain::whole(1.0);

    pub const fn whole(bound: f64) -> Grain {
        Grain { bound, unit: 1.0 }
    }

    /// That of all floats in variables, aggregates and parameters. A sum of four of their products is still exact.
    pub fn stored(float: Scalar) -> Grain {
        match float.bits {
            16 => Grain { bound: 6.0, unit: 0.5 },
            32 => Grain { bound: 128.0, unit: 0.25 },
            _ => Grain { bound: 4096.0, unit: 0.25 },
        }
    }

    /// The bits that a float may use. Doubles keep to what an `int` holds.
    pub fn precision(float: Scalar) -> u32 {
        match float.bits {
            16 => 10,
            32 => 22,
            _ => 30,
        }
    }

    pub fn is_exact_in(self, float: Scalar) -> bool {
        self.bound / self.unit <= f64::from(1 << Grain::precision(float))
    }

    pub fn either(self, other: Grain) -> Grain {
        Grain { bound: self.bound.max(other.bound), unit: self.unit.min(other.unit) }
    }

    pub fn plus(self, other: Grain) -> Grain {
        Grain { bound: self.bound + other.bound, unit: self.unit.min(other.unit) }
    }

    pub fn times(self, other: Grain) -> Grain {
        Grain { bound: self.bound * other.bound, unit: self.unit * other.unit }
    }

    /// That of a sum of so many.
    pub fn summed(self, terms: u32) -> Grain {
        self.times(Grain::whole(terms.into()))
    }
}

/// The bits of a float that is zero, or normal and exact in this width.
pub(super) fn float_bits(float: Scalar, number: f64) -> u64 {
    let single = u64::from((number as f32).to_bits());
    match float.bits {
        16 if number == 0.0 => 0,
        16 => (single >> 31 << 15) | (((single & 0x7fff_ffff) >> 13) - (112 << 10)),
        32 => single,
        _ => number.to_bits(),
    }
}

impl Composer {
    /// The value, made fit to be stored.
    pub fn storable(&mut self, value: Value) -> Value {
        value.ty.float().map_or(value, |float| self.coarsen(value, Grain::stored(float)))
    }

    /// Rounds and clamps floats as far as it takes to give them this grain, whose bound is whole.
    pub fn coarsen(&mut self, mut value: Value, grain: Grain) -> Value {
        if value.grain.either(grain) == grain {
            return value;
        }
        if let Ty::Matrix { columns, .. } = value.ty {
            let column = |index| {
                let column = self.extract(value, &[index]);
                self.coarsen(column, grain)
            };
            let columns: Vec<_> = (0..columns).map(column).collect();
            return self.op(Op::CompositeConstruct, value.ty, &columns);
        }
        if value.grain.unit < grain.unit {
            value = self.rounded(value);
        }
        if value.grain.bound > grain.bound {
            let [low, high] = [-grain.bound, grain.bound].map(|end| self.float(value.ty, end));
            let clamp = self.favourite([Glsl::FClamp, Glsl::FClamp, Glsl::NClamp]);
            value =
                self.op(clamp, value.ty, &[value, low, high]).with_grain(Grain { bound: grain.bound, ..value.grain });
        }
        value
    }

    pub fn rounded(&mut self, value: Value) -> Value {
        let op = self.favourite([Glsl::Floor, Glsl::Ceil, Glsl::Trunc, Glsl::RoundEven]);
        self.op(op, value.ty, &[value]).with_grain(Grain::whole(value.grain.bound.ceil()))
    }

    /// An operation whose result has the grain that `rule` gives. Its operands are coarsened if it would be inexact.
    pub fn exact<const N: usize>(
        &mut self,
        operation: impl Into<super::composer::Operation>,
        ty: Ty,
        mut operands: [Value; N],
        rule: impl Fn([Grain; N]) -> Grain,
    ) -> Value {
        let grain = |operands: &[Value; N]| rule(operands.map(|operand| operand.grain));
        if !grain(&operands).is_exact_in(ty.scalar()) {
            operands = operands.map(|operand| self.storable(operand));
        }
        self.op(operation, ty, &operands).with_grain(grain(&operands))
    }
}
