//! Interval arithmetic by the precision rules of Vulkan's SPIR-V environment.
//!
//! Functions give `None` where a result may be infinite, a NaN or undefined.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// The floats from `lo` to `hi`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub lo: f64,
    pub hi: f64,
    /// The sizes of the terms that went into it, added up. A driver may reassociate and distribute, and so round at
    /// that size even where the terms cancel.
    pub scale: f64,
    /// A power of two that divides all those terms. It is infinite for what is no sum or product.
    unit: f64,
}

#[inline]
fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Span {
    #[inline]
    pub fn new(lo: f64, hi: f64) -> Self {
        let scale = max(-lo, hi);
        Self { lo, hi, scale, unit: f64::INFINITY }
    }

    pub fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    pub fn around(value: f64, error: f64) -> Self {
        Self::new(value - error, value + error)
    }

    #[inline]
    fn covering([a, b, c, d]: [f64; 4]) -> Self {
        Self::new(min(min(a, b), min(c, d)), max(max(a, b), max(c, d)))
    }

    #[inline]
    pub fn magnitude(self) -> f64 {
        max(-self.lo, self.hi)
    }

    pub fn middle(self) -> f64 {
        self.lo + self.radius()
    }

    pub fn radius(self) -> f64 {
        (self.hi - self.lo) / 2.0
    }

    pub fn contains(self, value: f64) -> bool {
        self.lo <= value && value <= self.hi
    }

    /// The outcomes that comparing it with another may have, as bits: 1 less, 2 equal, 4 greater.
    #[inline]
    pub fn orderings(self, other: Self) -> u8 {
        let may_be_equal = self.lo <= other.hi && other.lo <= self.hi;
        u8::from(self.lo < other.hi) | u8::from(may_be_equal) << 1 | u8::from(self.hi > other.lo) << 2
    }

    /// Whether comparing it with another has one of the `wanted` [`Self::orderings`], if that is certain. Vulkan's
    /// `CompareOp` has the same bits.
    #[inline]
    pub fn passes(self, wanted: u8, other: Self) -> Option<bool> {
        let possible = self.orderings(other);
        let (can_hold, can_fail) = (possible & wanted != 0, possible & !wanted != 0);
        (can_hold != can_fail).then_some(can_hold)
    }

    pub fn hull(self, other: Self) -> Self {
        Self {
            lo: min(self.lo, other.lo),
            hi: max(self.hi, other.hi),
            scale: max(self.scale, other.scale),
            unit: min(self.unit, other.unit),
        }
    }

    /// The image under a function that never decreases.
    pub fn rising(self, function: impl Fn(f64) -> f64) -> Self {
        Self::new(function(self.lo), function(self.hi))
    }

    #[inline]
    pub fn negated(self) -> Self {
        Self { lo: -self.hi, hi: -self.lo, ..self }
    }

    pub fn abs(self) -> Self {
        Self { lo: max(max(self.lo, -self.hi), 0.0), hi: self.magnitude(), ..self }
    }

    pub fn min(self, other: Self) -> Self {
        Self::new(min(self.lo, other.lo), min(self.hi, other.hi))
    }

    pub fn max(self, other: Self) -> Self {
        Self::new(max(self.lo, other.lo), max(self.hi, other.hi))
    }

    #[inline]
    pub fn padded(self, error: f64) -> Self {
        Self { lo: self.lo - error, hi: self.hi + error, ..self }
    }

    /// A power of two that divides its ends, and all its terms.
    #[inline]
    fn finest_unit(self) -> f64 {
        min(self.unit, min(lowest_bit(self.lo), lowest_bit(self.hi)))
    }

    #[inline]
    fn scaled_to(self, scale: f64) -> Self {
        let scale = max(self.scale, scale);
        Self { scale, ..self }
    }
}

/// The precision at which an instruction is evaluated.
#[derive(Debug, PartialEq)]
pub struct Precision {
    /// The distance from 1 to the next float.
    epsilon: f64,
    /// The same for operations that are not correctly rounded. Doubles need only match singles.
    inexact_epsilon: f64,
    smallest_normal: f64,
    largest: f64,
}

/// The largest multiple of `grid`, a power of two, that is not above `value`.
#[inline]
fn round_down(value: f64, grid: f64) -> f64 {
    let toward_zero = (value / grid) as i64 as f64 * grid;
    toward_zero - if toward_zero > value { grid } else { 0.0 }
}

/// The largest power of two that divides a value.
#[inline]
fn lowest_bit(value: f64) -> f64 {
    let (size, bits) = (value.abs(), value.abs().to_bits());
    match size {
        0.0 => f64::INFINITY,
        _ if size == binade(size) => size,
        _ => size - f64::from_bits(bits & (bits - 1)),
    }
}

/// The largest power of two that is not above a magnitude.
#[inline]
fn binade(magnitude: f64) -> f64 {
    f64::from_bits(magnitude.to_bits() & f64::INFINITY.to_bits())
}

impl Precision {
    pub const HALF: Self =
        Self { epsilon: 1.0 / 1024.0, inexact_epsilon: 1.0 / 1024.0, smallest_normal: 1.0 / 16384.0, largest: 65504.0 };
    pub const RELAXED: Self = Self { largest: 16384.0, ..Self::HALF };
    pub const SINGLE: Self = Self {
        epsilon: f32::EPSILON as f64,
        inexact_epsilon: f32::EPSILON as f64,
        smallest_normal: f32::MIN_POSITIVE as f64,
        largest: f32::MAX as f64,
    };
    pub const DOUBLE: Self = Self {
        epsilon: f64::EPSILON,
        inexact_epsilon: f32::EPSILON as f64,
        smallest_normal: f64::MIN_POSITIVE,
        largest: f64::MAX,
    };

    fn is_half(&self) -> bool {
        self.epsilon == Self::HALF.epsilon
    }

    /// An operand as arithmetic sees it: a denormal may be flushed to zero.
    #[inline]
    pub fn admit(&self, value: f64) -> Option<Span> {
        match value.abs() {
            size if size < self.smallest_normal => Some(Span::new(min(value, 0.0), max(value, 0.0))),
            size => (size < f64::INFINITY).then(|| Span::point(value)),
        }
    }

    /// The distance between floats of a magnitude. Below the normals there may be only zero.
    #[inline]
    fn grid(&self, magnitude: f64) -> f64 {
        binade(max(magnitude, self.smallest_normal)) * self.epsilon
    }

    /// Rounds outwards, since the direction of rounding is the driver's choice.
    #[inline]
    pub fn round(&self, span: Span) -> Option<Span> {
        let scale = max(span.scale, span.magnitude());
        if !(scale <= self.largest && span.lo <= span.hi) {
            return None;
        }
        let grid = self.grid(scale);
        let (lo, hi) = (round_down(span.lo, grid), -round_down(-span.hi, grid));
        let flushed = |end: f64| end.abs() < self.smallest_normal;
        Some(Span {
            lo: if flushed(lo) { min(lo, 0.0) } else { lo },
            hi: if flushed(hi) { max(hi, 0.0) } else { hi },
            scale,
            unit: span.unit,
        })
    }

    /// Rounds a float to this precision alone, wherever it came from.
    pub fn convert(&self, span: Span) -> Option<Span> {
        let (lo, hi) = (Span::point(span.lo), Span::point(span.hi));
        Some(self.round(lo)?.hull(self.round(hi)?))
    }

    /// Allows an error of so many units in the last place, which never changes the result's sign.
    fn within_ulps(&self, span: Span, ulps: f64) -> Option<Span> {
        let error = |end: f64| ulps * self.inexact_epsilon * binade(end.abs());
        self.convert(Span::new(span.lo - error(span.lo), span.hi + error(span.hi)))
    }

    /// Rounds a sum or a product. It is exact if it would be so however its terms were grouped, which never takes
    /// numbers above `largest`.
    #[inline]
    fn round_terms(&self, span: Span, largest: f64) -> Option<Span> {
        if span.unit >= max(self.grid(largest), self.smallest_normal) {
            return (span.scale <= self.largest).then_some(span);
        }
        if span.unit >= self.grid(largest) {
            return self.round(span);
        }
        // A driver may turn `x * z + y * z` into `(x + y) * z`, and so round another number, whose last place can be
        // worth twice as much.
        let Span { lo, hi, .. } = span.padded(self.epsilon * span.scale);
        let lo = if span.lo < 0.0 { lo } else { max(lo, 0.0) };
        let hi = if span.hi > 0.0 { hi } else { min(hi, 0.0) };
        self.round(Span { lo, hi, ..span })
    }

    #[inline]
    pub fn add(&self, a: Span, b: Span) -> Option<Span> {
        let (unit, scale) = (min(a.finest_unit(), b.finest_unit()), a.scale + b.scale);
        let sum = Span { lo: a.lo + b.lo, hi: a.hi + b.hi, scale, unit };
        let has_two_terms = min(a.unit, b.unit) == f64::INFINITY;
        self.round_terms(sum, if has_two_terms { sum.magnitude() } else { scale })
    }

    #[inline]
    pub fn sub(&self, a: Span, b: Span) -> Option<Span> {
        self.add(a, b.negated())
    }

    #[inline]
    pub fn mul(&self, a: Span, b: Span) -> Option<Span> {
        let product = Span::covering([a.lo * b.lo, a.lo * b.hi, a.hi * b.lo, a.hi * b.hi]);
        let product = product.scaled_to(max(a.scale * b.magnitude(), a.magnitude() * b.scale));
        let unit = max(a.finest_unit() * b.finest_unit(), f64::from_bits(1));
        self.round_terms(Span { unit, ..product }, product.scale)
    }

    /// A value times itself, which is never negative.
    pub fn square(&self, x: Span) -> Option<Span> {
        let square = self.mul(x.abs(), x.abs())?;
        let lo = max(square.lo, 0.0);
        Some(Span { lo, ..square })
    }

    pub fn div(&self, a: Span, b: Span) -> Option<Span> {
        let divisor = b.abs();
        if divisor.lo < self.smallest_normal || divisor.hi * self.smallest_normal > 1.0 {
            return None;
        }
        let quotient = Span::covering([a.lo / b.lo, a.lo / b.hi, a.hi / b.lo, a.hi / b.hi]);
        let quotient = quotient.scaled_to(a.scale / divisor.lo);
        self.round(quotient.padded(2.5 * self.inexact_epsilon * binade(quotient.scale)))
    }

    /// `x - y * whole(x / y)`.
    pub fn remainder(&self, x: Span, y: Span, whole: fn(f64) -> f64) -> Option<Span> {
        self.sub(x, self.mul(y, self.div(x, y)?.rising(whole))?)
    }

    pub fn fract(&self, x: Span) -> Option<Span> {
        match x.rising(f64::floor) {
            floor if floor.lo == floor.hi => self.round(Span { lo: x.lo - floor.lo, hi: x.hi - floor.lo, ..x }),
            _ => Some(Span::new(0.0, 1.0)),
        }
    }

    /// Covers both of the formulas that drivers use.
    pub fn mix(&self, x: Span, y: Span, a: Span) -> Option<Span> {
        let rest = self.sub(Span::point(1.0), a)?;
        let weighted = self.add(self.mul(x, rest)?, self.mul(y, a)?)?;
        Some(weighted.hull(self.add(x, self.mul(self.sub(y, x)?, a)?)?))
    }

    pub fn smoothstep(&self, from: Span, to: Span, x: Span) -> Option<Span> {
        (from.hi < to.lo).then_some(())?;
        let t = self.div(self.sub(x, from)?, self.sub(to, from)?)?;
        let t = t.rising(|t| t.clamp(0.0, 1.0));
        let slope = self.sub(Span::point(3.0), self.add(t, t)?)?;
        self.mul(self.square(t)?, slope)
    }

    pub fn inverse_sqrt(&self, x: Span) -> Option<Span> {
        self.within_ulps(Span::new(x.hi.sqrt().recip(), x.lo.sqrt().recip()), 2.0)
    }

    /// Inherited from `1 / inversesqrt(x)`. An error of 2 ULP there may be 4 ULP here.
    pub fn sqrt(&self, x: Span) -> Option<Span> {
        self.within_ulps(x.rising(f64::sqrt), 4.0 + 2.5)
    }

    pub fn exp(&self, x: Span, exp: fn(f64) -> f64) -> Option<Span> {
        let base = if self.is_half() { 1.0 } else { 3.0 };
        self.within_ulps(x.rising(exp), base + 2.0 * x.magnitude())
    }

    pub fn log(&self, x: Span, log: fn(f64) -> f64) -> Option<Span> {
        let near_one = match (x.lo <= 2.0 && x.hi >= 0.5, self.is_half()) {
            (false, _) => 0.0,
            (true, true) => 2f64.powi(-7),
            (true, false) => 2f64.powi(-21),
        };
        self.within_ulps(x.rising(log).padded(near_one), 3.0)
    }

    pub fn pow(&self, x: Span, y: Span) -> Option<Span> {
        if x.lo == 0.0 && y.lo > 0.0 {
            // The logarithm of zero is infinite, but the power is defined.
            let top = Span::point(max(x.hi, self.smallest_normal));
            let hi = self.pow(top, y)?.hi;
            return Some(Span::new(0.0, hi));
        }
        self.exp(self.mul(y, self.log(x, f64::log2)?)?, f64::exp2)
    }

    /// Vulkan bounds the error only within ±π. Up to ±1024 we allow for reducing the argument at
    /// the working precision, and beyond that for any result of a sine.
    pub fn sin(&self, x: Span, phase: f64) -> Option<Span> {
        let error = 2f64.powi(if self.is_half() { -7 } else { -11 });
        let reduction = match x.magnitude() {
            ..=PI => 0.0,
            size @ ..=1024.0 => 4.0 * self.inexact_epsilon * size,
            _ => return self.round(Span::around(0.0, 1.0 + error)),
        };
        let x = x.padded(reduction).rising(|x| x + phase);
        let passes = |angle: f64| ((x.hi - angle) / TAU).floor() >= ((x.lo - angle) / TAU).ceil();
        let (a, b) = (x.lo.sin(), x.hi.sin());
        let lo = if passes(-FRAC_PI_2) { -1.0 } else { min(a, b) };
        let hi = if passes(FRAC_PI_2) { 1.0 } else { max(a, b) };
        self.round(Span::new(lo, hi).padded(error))
    }

    pub fn tan(&self, x: Span) -> Option<Span> {
        self.div(self.sin(x, 0.0)?, self.sin(x, FRAC_PI_2)?)
    }

    pub fn atan2(&self, y: Span, x: Span) -> Option<Span> {
        if y.contains(0.0) && x.lo <= 0.0 {
            return None;
        }
        let corners = [(y.lo, x.lo), (y.lo, x.hi), (y.hi, x.lo), (y.hi, x.hi)];
        let angle = Span::covering(corners.map(|(y, x)| y.atan2(x)));
        self.within_ulps(angle, if self.is_half() { 5.0 } else { 4096.0 })
    }

    /// An arc sine or cosine, from its formula. OpenGL's are only as good as its sines.
    pub fn arc(&self, y: Span, x: Span) -> Option<Span> {
        self.round(self.atan2(y, x)?.padded(2f64.powi(-11)))
    }

    /// `sqrt(sign * x * x + offset)`, from which the inverse functions inherit.
    pub fn root_of_square(&self, x: Span, sign: f64, offset: f64) -> Option<Span> {
        let square = self.mul(self.square(x)?, Span::point(sign))?;
        self.sqrt(self.add(square, Span::point(offset))?)
    }

    /// `(exp(x) + sign * exp(-x)) / 2`.
    pub fn hyperbolic(&self, x: Span, sign: f64) -> Option<Span> {
        let falling = self.mul(self.exp(x.negated(), f64::exp)?, Span::point(sign))?;
        self.mul(self.add(self.exp(x, f64::exp)?, falling)?, Span::point(0.5))
    }

    pub fn atanh(&self, x: Span) -> Option<Span> {
        let one = Span::point(1.0);
        let ratio = self.div(self.add(one, x)?, self.sub(one, x)?)?;
        self.mul(self.log(ratio, f64::ln)?, Span::point(0.5))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SINGLE: &Precision = &Precision::SINGLE;

    fn single(value: f32) -> Span {
        Span::point(value.into())
    }

    #[test]
    fn representable_results_are_exact() {
        let sum = SINGLE.add(single(1.5), single(-0.25)).unwrap();
        let product = SINGLE.mul(sum, single(8.0)).unwrap();
        assert_eq!((product.lo, product.hi), (10.0, 10.0));
    }

    #[test]
    fn a_sum_covers_every_order_of_its_terms() {
        let cancelled = SINGLE.add(single(1e8), single(-1e8)).unwrap();
        let sum = SINGLE.add(cancelled, single(1.0)).unwrap();
        assert!(sum.contains(1.0) && sum.contains(((1e8f32 + 1.0) - 1e8).into()));
    }

    #[test]
    fn a_product_covers_its_distributed_form() {
        let (x, c) = (0.500_244_14_f32, 0.3_f32);
        let difference = SINGLE.sub(single(x), single(0.5)).unwrap();
        let product = SINGLE.mul(difference, single(c)).unwrap();
        assert!(product.contains((x * c - 0.5 * c).into()));
    }

    #[test]
    fn a_sum_of_products_covers_its_factored_form() {
        let (x, y, z) = (3.589_147_6_f32, 28.992_622_f32, -3.247_745_5_f32);
        let [xz, yz] = [x, y].map(|term| SINGLE.mul(single(term), single(z)).unwrap());
        assert!(SINGLE.add(xz, yz).unwrap().contains(((x + y) * z).into()));
    }

    #[test]
    fn a_sum_whose_steps_are_exact_by_luck_covers_its_other_orders() {
        let (u, c) = (0.851_396_1_f32, 1.85_f32);
        let sum = SINGLE.sub(SINGLE.sub(single(u), single(1.0)).unwrap(), single(c)).unwrap();
        assert!(sum.contains((u - (1.0 + c)).into()) && sum.contains((u - 1.0 - c).into()));
    }

    #[test]
    fn a_difference_of_two_close_floats_is_exact() {
        let difference = SINGLE.sub(single(1.7), single(1.3)).unwrap();
        assert_eq!([difference.lo, difference.hi], [f64::from(1.7_f32 - 1.3_f32); 2]);
    }

    #[test]
    fn results_that_may_not_be_finite_have_no_bound() {
        assert_eq!(SINGLE.mul(single(1e30), single(1e30)), None);
        assert_eq!(SINGLE.div(single(1.0), Span::new(-1e-9, 1e-9)), None);
        assert_eq!(SINGLE.sqrt(Span::new(-1e-9, 1.0)), None);
        assert_eq!(SINGLE.log(single(0.0), f64::ln), None);
    }
}
