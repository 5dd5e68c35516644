//! Float operations on each component alone. Each is its ideal result, and its bound.

use std::f64::consts::{FRAC_PI_2, PI};

use spirv::{Decoration, FPRoundingMode, GlslStd450Op as Glsl, Op};

use super::Program;
use super::kernels::Bound;
use crate::failure::{Fallible, Hazard, unsupported};
use crate::module::Inst;
use crate::register::Reg;
use crate::span::{Precision, Span};
use crate::value::{Scalar, Value};

/// The outcomes of a comparison that make it true, as [`Span::orderings`] has them.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

fn sign(x: f64) -> f64 {
    f64::from(i8::from(x > 0.0) - i8::from(x < 0.0))
}

/// The exponent that `frexp` gives.
fn exponent(x: f64) -> u64 {
    match x.is_subnormal() {
        true => exponent(x * 2f64.powi(64)).wrapping_sub(64),
        false if x == 0.0 => 0,
        false => (x.abs().to_bits() >> 52).wrapping_sub(1022),
    }
}

/// `x * 2^n`, in two steps so that the power itself cannot overflow.
fn scaled(x: f64, n: f64) -> f64 {
    let half = (n / 2.0).trunc();
    x * half.exp2() * (n - half).exp2()
}

/// Multiplies by a correctly rounded constant.
fn times(p: &Precision, x: Span, constant: f64) -> Option<Span> {
    p.mul(x, p.round(Span::point(constant))?)
}

impl<'a> Program<'a> {
    pub(super) fn add(&mut self, a: Reg, b: Reg) -> Reg {
        self.float_as(self.type_of(a), [a, b], |[a, b]| a + b, |p, [a, b]| p.add(a, b))
    }

    pub(super) fn sub(&mut self, a: Reg, b: Reg) -> Reg {
        self.float_as(self.type_of(a), [a, b], |[a, b]| a - b, |p, [a, b]| p.sub(a, b))
    }

    pub(super) fn mul(&mut self, a: Reg, b: Reg) -> Reg {
        match a == b && self.is_bounding() {
            true => self.float([a], |[a]| a * a, |p, [a]| p.square(a)),
            false => self.float_as(self.type_of(a), [a, b], |[a, b]| a * b, |p, [a, b]| p.mul(a, b)),
        }
    }

    pub(super) fn div(&mut self, a: Reg, b: Reg) -> Reg {
        self.float([a, b], |[a, b]| a / b, |p, [a, b]| p.div(a, b))
    }

    pub(super) fn negate(&mut self, x: Reg) -> Reg {
        self.float([x], |[x]| -x, |_, [x]| Some(x.negated()))
    }

    pub(super) fn abs(&mut self, x: Reg) -> Reg {
        self.float([x], |[x]| x.abs(), |_, [x]| Some(x.abs()))
    }

    pub(super) fn sqrt(&mut self, x: Reg) -> Reg {
        self.float([x], |[x]| x.sqrt(), |p, [x]| p.sqrt(x))
    }

    pub(super) fn inverse_sqrt(&mut self, x: Reg) -> Reg {
        self.float([x], |[x]| x.sqrt().recip(), |p, [x]| p.inverse_sqrt(x))
    }

    pub(super) fn min(&mut self, a: Reg, b: Reg) -> Reg {
        self.float([a, b], |[a, b]| a.min(b), |_, [a, b]| Some(a.min(b)))
    }

    pub(super) fn max(&mut self, a: Reg, b: Reg) -> Reg {
        self.float([a, b], |[a, b]| a.max(b), |_, [a, b]| Some(a.max(b)))
    }

    pub(super) fn clamp(&mut self, operands: [Reg; 3]) -> Reg {
        self.float(
            operands,
            |[x, lo, hi]| x.max(lo).min(hi),
            |_, [x, lo, hi]| (lo.hi <= hi.lo).then(|| x.max(lo).min(hi)),
        )
    }

    /// A half may go either way.
    pub(super) fn round(&mut self, x: Reg) -> Reg {
        self.float(
            [x],
            |[x]| x.round_ties_even(),
            |_, [x]| {
                let (lo, hi) = (x.lo.round(), x.hi.round());
                let tie = |whole: f64, end: f64| f64::from(whole - end == 0.5);
                Some(Span::new(lo - tie(lo, x.lo), hi + tie(x.hi, hi)))
            },
        )
    }

    fn trunc(&mut self, x: Reg) -> Reg {
        self.float([x], |[x]| x.trunc(), |_, [x]| Some(x.rising(f64::trunc)))
    }

    pub(super) fn convert(&mut self, ty: Scalar, x: Reg) -> Reg {
        self.float_as(ty, [x], |[x]| x, |p, [x]| p.convert(x))
    }

    pub(super) fn is_negative(&mut self, x: Reg) -> Reg {
        let zero = self.constant(self.type_of(x), 0);
        self.compare([x, zero], LESS)
    }

    pub(super) fn equal(&mut self, operands: [Reg; 2]) -> Reg {
        match self.type_of(operands[0]).is_float() {
            true => self.compare(operands, EQUAL),
            false => self.total(Scalar::BOOL, operands, |[a, b]| (a == b).into()),
        }
    }

    fn compare(&mut self, operands: [Reg; 2], wanted: u8) -> Reg {
        let ideal = move |[a, b]: [f64; 2]| {
            let found = Span::point(a).orderings(Span::point(b));
            Ok((wanted & if found == 0 { UNORDERED } else { found } != 0).into())
        };
        self.on_floats(Scalar::BOOL, operands, ideal, move |[a, b]| a.passes(wanted, b).map(|holds| Ok(holds.into())))
    }

    pub(super) fn float_to_integer(&mut self, ty: Scalar, x: Reg, signed: bool) -> Reg {
        let end = 2f64.powi(i32::from(ty.bits) - i32::from(signed));
        let first = if signed { -end } else { 0.0 };
        let ideal = move |[x]: [f64; 1]| match (x > first - 1.0 || x == first) && x < end {
            true if signed => Ok(x as i64 as u64),
            true => Ok(x as u64),
            false => Err(Hazard::ConversionRange),
        };
        self.on_floats(ty, [x], ideal, move |[x]| {
            let lo = ideal([x.lo]);
            (lo == ideal([x.hi]) && (lo.is_ok() || !x.contains(0.0))).then_some(lo)
        })
    }

    pub(super) fn integer_to_float(&mut self, ty: Scalar, x: Reg, signed: bool) -> Reg {
        let from = self.type_of(x);
        let number = move |bits| if signed { from.signed(bits) as f64 } else { bits as f64 };
        if !self.is_bounding() {
            return self.total(ty, [x], move |[bits]| ty.encode(number(bits)));
        }
        self.lanewise(ty, [x], move |[value]| match value {
            Value::Exact(bits) => {
                // The largest 64-bit integers have been rounded already.
                let (near, limit) = (number(bits), 2.0 / f64::EPSILON);
                let error = if near.abs() < limit { 0.0 } else { near.abs() * f64::EPSILON };
                Value::from_span(ty.precision().round(Span::around(near, error)))
            }
            _ => Value::doubt(&[value]),
        })
    }

    fn ldexp(&mut self, x: Reg, exponent: Reg) -> Reg {
        let exponent = self.integer_to_float(self.type_of(x), exponent, true);
        self.float(
            [x, exponent],
            |[x, n]| scaled(x, n),
            // A driver may build the power of two first, and that has to be finite and normal.
            |p, [x, n]| p.mul(x, p.convert(n.rising(f64::exp2))?),
        )
    }

    /// The significand and the exponent.
    fn frexp(&mut self, x: Reg) -> (Reg, Reg) {
        let same = |x: Span| {
            let (lo, hi) = (exponent(x.lo), exponent(x.hi));
            (lo == hi && sign(x.lo) == sign(x.hi)).then_some(lo)
        };
        let power = self.on_floats(Scalar::I32, [x], |[x]| Ok(exponent(x)), move |[x]| same(x).map(Ok));
        let significand = |x: f64| scaled(x, -(exponent(x) as i64 as f64));
        let bound = move |_: &Precision, [x]: [Span; 1]| same(x).map(|_| x.rising(significand));
        let significand = self.float_as(self.type_of(x), [x], move |[x]| significand(x), bound);
        (significand, power)
    }

    /// The fraction and the whole part.
    fn modf(&mut self, x: Reg) -> (Reg, Reg) {
        let whole = self.trunc(x);
        (self.sub(x, whole), whole)
    }

    fn function<const N: usize>(&mut self, inst: Inst, ideal: fn([f64; N]) -> f64, bound: Bound<N>) -> Fallible<bool> {
        self.componentwise(inst, &|program: &mut Program<'a>, _, x| program.float(x, ideal, bound))
    }

    fn unary(&mut self, inst: Inst, lower: fn(&mut Self, Reg) -> Reg) -> Fallible<bool> {
        self.componentwise(inst, &|program, _, [x]| lower(program, x))
    }

    fn binary(&mut self, inst: Inst, lower: fn(&mut Self, Reg, Reg) -> Reg) -> Fallible<bool> {
        self.componentwise(inst, &|program, _, [a, b]| lower(program, a, b))
    }

    fn comparison(&mut self, inst: Inst, wanted: u8) -> Fallible<bool> {
        self.componentwise(inst, &|program, _, operands| program.compare(operands, wanted))
    }

    pub(super) fn float_instruction(&mut self, op: Op, inst: Inst) -> Fallible<bool> {
        use Op::*;
        match op {
            FAdd => self.binary(inst, Self::add),
            FSub => self.binary(inst, Self::sub),
            FMul | VectorTimesScalar | MatrixTimesScalar => self.binary(inst, Self::mul),
            FDiv => self.binary(inst, Self::div),
            FNegate => self.unary(inst, Self::negate),
            FRem => self.function(inst, |[x, y]| x % y, |p, [x, y]| p.remainder(x, y, f64::trunc)),
            FMod => self.function(inst, |[x, y]| x - y * (x / y).floor(), |p, [x, y]| p.remainder(x, y, f64::floor)),
            FOrdEqual => self.comparison(inst, EQUAL),
            FOrdNotEqual => self.comparison(inst, LESS | GREATER),
            FOrdLessThan => self.comparison(inst, LESS),
            FOrdLessThanEqual => self.comparison(inst, LESS | EQUAL),
            FOrdGreaterThan => self.comparison(inst, GREATER),
            FOrdGreaterThanEqual => self.comparison(inst, GREATER | EQUAL),
            FUnordEqual => self.comparison(inst, UNORDERED | EQUAL),
            FUnordNotEqual => self.comparison(inst, UNORDERED | LESS | GREATER),
            FUnordLessThan => self.comparison(inst, UNORDERED | LESS),
            FUnordLessThanEqual => self.comparison(inst, UNORDERED | LESS | EQUAL),
            FUnordGreaterThan => self.comparison(inst, UNORDERED | GREATER),
            FUnordGreaterThanEqual => self.comparison(inst, UNORDERED | GREATER | EQUAL),
            IsNan | IsInf => self.componentwise(inst, &|program, ty, [x]| {
                let test = if op == IsNan { f64::is_nan } else { f64::is_infinite };
                program.on_floats(ty, [x], move |[x]| Ok(test(x).into()), |_| Some(Ok(0)))
            }),
            ConvertFToS | ConvertFToU => {
                self.componentwise(inst, &|program, ty, [x]| program.float_to_integer(ty, x, op == ConvertFToS))
            }
            ConvertSToF | ConvertUToF => {
                self.componentwise(inst, &|program, ty, [x]| program.integer_to_float(ty, x, op == ConvertSToF))
            }
            FConvert => match (self.module).decoration((inst.word(1)?, None), Decoration::FPRoundingMode) {
                Some(mode) if mode != FPRoundingMode::RTE as u32 && !self.is_bounding() => {
                    Err(unsupported("directed rounding"))
                }
                _ => self.componentwise(inst, &|program, ty, [x]| program.convert(ty, x)),
            },
            QuantizeToF16 => self.function(
                inst,
                |[x]| match Scalar::F16.decode(Scalar::F16.encode(x)) {
                    half if half.abs() < 2f64.powi(-14) => half * 0.0,
                    half => half,
                },
                |_, [x]| Precision::HALF.convert(x),
            ),
            _ => Ok(false),
        }
    }

    pub(super) fn float_function(&mut self, op: Glsl, inst: Inst) -> Fallible<bool> {
        use Glsl::*;
        match op {
            Round => self.unary(inst, Self::round),
            RoundEven => self.function(inst, |[x]| x.round_ties_even(), |_, [x]| Some(x.rising(f64::round_ties_even))),
            Trunc => self.unary(inst, Self::trunc),
            Floor => self.function(inst, |[x]| x.floor(), |_, [x]| Some(x.rising(f64::floor))),
            Ceil => self.function(inst, |[x]| x.ceil(), |_, [x]| Some(x.rising(f64::ceil))),
            Fract => self.function(inst, |[x]| x - x.floor(), |p, [x]| p.fract(x)),
            FAbs => self.unary(inst, Self::abs),
            FSign => self.function(inst, |[x]| sign(x), |_, [x]| Some(x.rising(sign))),
            FMin | NMin => self.binary(inst, Self::min),
            FMax | NMax => self.binary(inst, Self::max),
            FClamp | NClamp => self.componentwise(inst, &|program, _, x| program.clamp(x)),
            FMix => self.function(inst, |[x, y, a]| x * (1.0 - a) + y * a, |p, [x, y, a]| p.mix(x, y, a)),
            Fma => self.function(inst, |[a, b, c]| a * b + c, |p, [a, b, c]| p.add(p.mul(a, b)?, c)),
            Step => self.function(
                inst,
                |[edge, x]| 1.0 - f64::from(x < edge),
                |_, [edge, x]| Some(Span::new((x.lo >= edge.hi).into(), (x.hi >= edge.lo).into())),
            ),
            SmoothStep => self.function(
                inst,
                |[from, to, x]| {
                    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
                    t * t * (3.0 - 2.0 * t)
                },
                |p, [from, to, x]| p.smoothstep(from, to, x),
            ),
            Ldexp => self.binary(inst, Self::ldexp),
            ModfStruct => self.componentwise_pair(inst, |program, [x]| program.modf(x)),
            FrexpStruct => self.componentwise_pair(inst, |program, [x]| program.frexp(x)),
            Modf | Frexp => {
                let split = if op == Modf { Self::modf } else { Self::frexp };
                let parts = self.components(inst, |program, [x]| split(program, x))?;
                let (result, stored): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
                let pointer = self.pointer(inst.word(3)?)?;
                self.store(&pointer, &stored)?;
                self.define(inst, &result).map(|()| true)
            }
            _ => self.transcendental(op, inst),
        }
    }

    fn transcendental(&mut self, op: Glsl, inst: Inst) -> Fallible<bool> {
        use Glsl::*;
        let (ideal, bound): (fn([f64; 1]) -> f64, Bound<1>) = match op {
            Sqrt => return self.unary(inst, Self::sqrt),
            InverseSqrt => return self.unary(inst, Self::inverse_sqrt),
            Pow => return self.function(inst, |[x, y]| x.powf(y), |p, [x, y]| p.pow(x, y)),
            Atan2 => return self.function(inst, |[y, x]| y.atan2(x), |p, [y, x]| p.atan2(y, x)),
            Radians => (|[x]| x.to_radians(), |p, [x]| times(p, x, PI / 180.0)),
            Degrees => (|[x]| x.to_degrees(), |p, [x]| times(p, x, 180.0 / PI)),
            Exp => (|[x]| x.exp(), |p, [x]| p.exp(x, f64::exp)),
            Exp2 => (|[x]| x.exp2(), |p, [x]| p.exp(x, f64::exp2)),
            Log => (|[x]| x.ln(), |p, [x]| p.log(x, f64::ln)),
            Log2 => (|[x]| x.log2(), |p, [x]| p.log(x, f64::log2)),
            Sin => (|[x]| x.sin(), |p, [x]| p.sin(x, 0.0)),
            Cos => (|[x]| x.cos(), |p, [x]| p.sin(x, FRAC_PI_2)),
            Tan => (|[x]| x.tan(), |p, [x]| p.tan(x)),
            Asin => (|[x]| x.asin(), |p, [x]| p.arc(x, p.root_of_square(x, -1.0, 1.0)?)),
            Acos => (|[x]| x.acos(), |p, [x]| p.arc(p.root_of_square(x, -1.0, 1.0)?, x)),
            Atan => (|[x]| x.atan(), |p, [x]| p.atan2(x, Span::point(1.0))),
            Sinh => (|[x]| x.sinh(), |p, [x]| p.hyperbolic(x, -1.0)),
            Cosh => (|[x]| x.cosh(), |p, [x]| p.hyperbolic(x, 1.0)),
            Tanh => (|[x]| x.tanh(), |p, [x]| p.div(p.hyperbolic(x, -1.0)?, p.hyperbolic(x, 1.0)?)),
            Asinh => (|[x]| x.asinh(), |p, [x]| p.log(p.add(x, p.root_of_square(x, 1.0, 1.0)?)?, f64::ln)),
            Acosh => (|[x]| x.acosh(), |p, [x]| p.log(p.add(x, p.root_of_square(x, 1.0, -1.0)?)?, f64::ln)),
            Atanh => (|[x]| x.atanh(), |p, [x]| p.atanh(x)),
            _ => return Ok(false),
        };
        self.function(inst, ideal, bound)
    }
}
