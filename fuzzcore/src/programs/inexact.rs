//! Writes inexact float functions, on so few arguments that rounding gives each of them one result.

use super::composer::{Composer, Maker, Value};
use super::grain::Grain;
use super::types::Ty;
use crate::ir::Op;
use crate::ir::spirv::GlslStd450Op as Glsl;

/// No result is larger.
const LARGEST: f64 = 4104.0;

/// A function of -3 to 3 times a unit, and a factor that takes none of its results near a half.
#[derive(Clone, Copy)]
struct Curve {
    function: Glsl,
    unit: f64,
    factor: f64,
    /// Whether the error that Vulkan allows a half is small enough too.
    takes_halves: bool,
}

const fn curve(function: Glsl, unit: f64, factor: f64, takes_halves: bool) -> Curve {
    Curve { function, unit, factor, takes_halves }
}

const CURVES: [Curve; 14] = [
    curve(Glsl::Sin, 1.0, 4.0, true),
    curve(Glsl::Cos, 1.0, 4.0, true),
    curve(Glsl::Tan, 1.0, 4.0, false),
    curve(Glsl::Asin, 0.25, 8.0, false),
    curve(Glsl::Acos, 0.25, 8.0, false),
    curve(Glsl::Atan, 1.0, 4.0, true),
    curve(Glsl::Sinh, 1.0, 1.0, true),
    curve(Glsl::Cosh, 1.0, 2.0, false),
    curve(Glsl::Tanh, 1.0, 4.0, true),
    curve(Glsl::Asinh, 1.0, 7.0, false),
    curve(Glsl::Atanh, 0.25, 8.0, false),
    curve(Glsl::Exp, 1.0, 1.0, true),
    curve(Glsl::Radians, 1.0, 120.0, true),
    curve(Glsl::Degrees, 0.25, 1.0, true),
];

impl Composer {
    pub fn nearly_whole(&mut self, ty: Ty, levels: u32) -> Value {
        // GLSL.std.450 has no transcendental function of doubles.
        let (is_half, is_double) = (ty.bits() == 16, ty.bits() == 64);
        let make = self.choose::<Maker>(&[
            (true, Self::quotient),
            (true, Self::remainder),
            (true, Self::root),
            (true, Self::smooth_step),
            (!is_half, Self::measure),
            (!is_double, Self::logarithm),
            (!is_double, Self::point_on_curve),
            (!is_double, Self::point_on_curve),
            (!is_half && !is_double, Self::power),
        ]);
        let near = make(self, ty, levels);
        self.op(Glsl::Round, ty, &[near]).with_grain(Grain::whole(if is_half { 256.0 } else { LARGEST }))
    }

    fn whole_up_to(&mut self, bound: f64, ty: Ty, levels: u32) -> Value {
        let value = self.expression(ty, levels);
        self.coarsen(value, Grain::whole(bound))
    }

    /// A whole number from 1 to 16.
    fn positive(&mut self, ty: Ty, levels: u32) -> Value {
        let value = self.operand(ty, levels);
        let (size, one) = (self.op(Glsl::FAbs, ty, &[value]), self.float(ty, 1.0));
        let size = self.coarsen(size, Grain::whole(15.0));
        self.binary(Op::FAdd, size, one)
    }

    fn scaled(&mut self, value: Value, factor: f64) -> Value {
        if factor == 1.0 {
            return value;
        }
        let factor = self.float(value.ty, factor);
        self.binary(Op::FMul, value, factor)
    }

    fn quotient(&mut self, ty: Ty, levels: u32) -> Value {
        let (whole, divisor) = (self.whole_up_to(8.0, ty, levels), self.positive(ty, levels));
        let product = self.binary(Op::FMul, whole, divisor);
        self.binary(Op::FDiv, product, divisor)
    }

    /// A dividend that ends in a half is never near a multiple of the divisor.
    fn remainder(&mut self, ty: Ty, levels: u32) -> Value {
        let (whole, half) = (self.whole_up_to(8.0, ty, levels), self.float(ty, 0.5));
        let (dividend, divisor) = (self.binary(Op::FAdd, whole, half), self.positive(ty, levels));
        let divisor = if self.random.chance(30) { self.op(Op::FNegate, ty, &[divisor]) } else { divisor };
        let remainder = self.binary(self.random.one_of([Op::FMod, Op::FRem]), dividend, divisor);
        self.binary(Op::FSub, remainder, half)
    }

    fn root(&mut self, ty: Ty, levels: u32) -> Value {
        let positive = self.positive(ty, levels);
        let square = self.binary(Op::FMul, positive, positive);
        if self.random.coin() {
            return self.op(Glsl::Sqrt, ty, &[square]);
        }
        let inverse = self.op(Glsl::InverseSqrt, ty, &[square]);
        self.binary(Op::FMul, inverse, square)
    }

    /// Its results are 0, 5/8, 2, 27/8 and 4.
    fn smooth_step(&mut self, ty: Ty, levels: u32) -> Value {
        let start = self.random.one_of([-3.0, -2.0, 0.0]);
        let operands = [self.float(ty, start), self.float(ty, start + 4.0), self.whole_up_to(4.0, ty, levels)];
        let step = self.op(Glsl::SmoothStep, ty, &operands);
        self.scaled(step, 4.0)
    }

    /// A length or a distance. The root of a small whole number is never near a half.
    fn measure(&mut self, ty: Ty, levels: u32) -> Value {
        let point = ty.scalar().lanes(self.any_count());
        let (function, count) = self.random.one_of([(Glsl::Length, 1), (Glsl::Distance, 2)]);
        let points: Vec<_> = (0..count).map(|_| self.whole_up_to(8.0, point, levels)).collect();
        let length = self.op(function, ty.lane(), &points);
        self.adapt(length, ty)
    }

    fn logarithm(&mut self, ty: Ty, levels: u32) -> Value {
        let (raise, lower) = self.random.one_of([(Glsl::Exp2, Glsl::Log2), (Glsl::Exp, Glsl::Log)]);
        let whole = self.whole_up_to(8.0, ty, levels);
        let power = self.op(raise, ty, &[whole]);
        self.op(lower, ty, &[power])
    }

    fn point_on_curve(&mut self, ty: Ty, levels: u32) -> Value {
        let curve = self.choose(&CURVES.map(|curve| (curve.takes_halves || ty.bits() > 16, curve)));
        let whole = self.whole_up_to(3.0, ty, levels);
        let argument = self.scaled(whole, curve.unit);
        let point = self.op(curve.function, ty, &[argument]);
        self.scaled(point, curve.factor)
    }

    fn power(&mut self, ty: Ty, levels: u32) -> Value {
        let (base, exponent) = (self.positive(ty, levels), self.float(ty, self.random.one_of([0.0, 1.0, 2.0, 3.0])));
        self.binary(Glsl::Pow, base, exponent)
    }
}
