//! Turns a value of one type into a value of another, for which it need not stand exactly.

use super::composer::{Composer, Value};
use super::grain::Grain;
use super::swarm::Trait;
use super::types::{Scalar, ScalarKind, Ty};
use crate::ir::Op;
use crate::ir::spirv::GlslStd450Op as Glsl;

impl Composer {
    /// Makes a scalar or a vector of any value. A value that has the type already is left as it is.
    pub fn adapt(&mut self, mut value: Value, ty: Ty) -> Value {
        if value.ty == ty {
            return value;
        }
        while !value.ty.is_lanes() {
            let (route, _) = self.route(value.ty, Some(ty));
            value = self.extract(value, &route.iter().map(|step| step.index).collect::<Vec<_>>());
        }
        let (from, to) = (value.ty.count(), ty.count());
        if from > 1 && from != to {
            let lanes: Vec<_> = (0..to).map(|_| self.between(0, from - 1)).collect();
            value = match to {
                1 => self.extract(value, &lanes),
                _ => self.op_with_literals(Op::VectorShuffle.into(), ty.of(value.ty.scalar()), &[value; 2], &lanes),
            };
        }
        let value = self.convert(value, ty.scalar());
        if value.ty == ty { value } else { self.op(Op::CompositeConstruct, ty, &vec![value; to as usize]) }
    }

    /// Converts each lane.
    pub fn convert(&mut self, value: Value, to: Scalar) -> Value {
        use ScalarKind::{Bool, Float};
        let (from, ty) = (value.ty.scalar(), value.ty.of(to));
        match (from.kind, to.kind) {
            _ if from == to => value,
            (Bool, _) => {
                let yes =
                    if to.is_float() { self.float(ty, 1.0) } else { self.splat(ty, self.random.one_of([1, 1, !0])) };
                let no = self.splat(ty, 0);
                self.select(value, yes, no)
            }
            (Float, Bool) => self.compare_with(Op::FOrdGreaterThan, value, 0),
            (_, Bool) => {
                let bit = self.with(Op::BitwiseAnd, value, 1 << self.between(0, 2));
                self.compare_with(Op::INotEqual, bit, 0)
            }
            (Float, Float) => {
                let value = if value.grain.is_exact_in(to) { value } else { self.coarsen(value, Grain::stored(to)) };
                self.op(Op::FConvert, ty, &[value])
            }
            (Float, _) => self.truncate(value, to),
            (_, Float) => self.small_float(value, to),
            _ if from.bits == to.bits => self.op(Op::Bitcast, ty, &[value]),
            _ if from.is_signed() != self.sometimes(Trait::MixedSigns, 30) => {
                let kind = if self.has(Trait::MixedSigns) { to.kind } else { ScalarKind::Signed };
                let resized = self.op(Op::SConvert, ty.with_kind(kind), &[value]);
                self.convert(resized, to)
            }
            _ => {
                let resized = self.op(Op::UConvert, ty.with_kind(ScalarKind::Unsigned), &[value]);
                self.convert(resized, to)
            }
        }
    }

    fn truncate(&mut self, value: Value, to: Scalar) -> Value {
        let fits = value.grain.bound < (to.mask() >> 1) as f64;
        if fits && !to.is_signed() {
            let size = self.op(Glsl::FAbs, value.ty, &[value]);
            return self.op(Op::ConvertFToU, value.ty.of(to), &[size]);
        }
        let whole = self.op(Op::ConvertFToS, value.ty.of(if fits { to } else { Scalar::I32 }), &[value]);
        self.convert(whole, to)
    }

    /// A float of a few of an integer's bits.
    fn small_float(&mut self, value: Value, to: Scalar) -> Value {
        let from = value.ty.scalar();
        let bits = self.random.one_of([2, 3, 4, 7, 8, 16]).min(Grain::precision(to)).min(from.bits);
        let (conversion, shift) = match from.is_signed() {
            true => (Op::ConvertSToF, Op::ShiftRightArithmetic),
            false => (Op::ConvertUToF, Op::ShiftRightLogical),
        };
        let spare = u64::from(from.bits - bits);
        let small = match self.random.below(3) {
            _ if spare == 0 => value,
            0 => self.with(Op::BitwiseAnd, value, (1 << bits) - 1),
            1 => self.with(shift, value, spare),
            _ => {
                let raised = self.with(Op::ShiftLeftLogical, value, spare);
                self.with(shift, raised, spare)
            }
        };
        self.op(conversion, value.ty.of(to), &[small]).with_grain(Grain::whole(f64::from(1 << bits)))
    }

    /// An integer by way of a float that holds all of its bits, however large it is.
    pub fn round_trip(&mut self, ty: Ty, levels: u32) -> Value {
        let (float, integer) = (self.scalar_where(Scalar::is_float).unwrap_or(Scalar::F32), ty.scalar());
        let (significant, widest) = match float.bits {
            16 => (11, 15),
            32 => (24, 52),
            _ => (52, 52),
        };
        let top = integer.bits.min(widest);
        let mask = u64::MAX >> (64 - top) & u64::MAX << top.saturating_sub(significant);
        let value = self.expression(ty, levels);
        let exact = self.with(Op::BitwiseAnd, value, mask);
        let (there, back) =
            if integer.is_signed() { (Op::ConvertSToF, Op::ConvertFToS) } else { (Op::ConvertUToF, Op::ConvertFToU) };
        let number = self.op(there, ty.of(float), &[exact]);
        let number = if self.random.coin() { self.rounded(number) } else { number };
        self.op(back, ty, &[number])
    }

    /// The bits of integers of another width.
    pub fn regrouped(&mut self, ty: Ty, levels: u32) -> Value {
        let total = ty.bits() * ty.count();
        let fits = |other: Scalar| other.is_integer() && total.is_multiple_of(other.bits) && total / other.bits <= 4;
        let other = self.scalar_where(|other| fits(other) && other.bits != ty.bits()).unwrap_or(ty.scalar());
        let value = self.expression(other.lanes(total / other.bits), levels);
        if value.ty == ty { value } else { self.op(Op::Bitcast, ty, &[value]) }
    }
}
