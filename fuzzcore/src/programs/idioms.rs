//! Writes the integer patterns that peephole rules look for, and near misses of them.

use super::composer::{Composer, Maker, Value};
use super::types::{ScalarKind, Ty};
use crate::ir::Op;
use crate::ir::spirv::GlslStd450Op as Glsl;

impl Composer {
    pub fn idiom(&mut self, ty: Ty, levels: u32) -> Value {
        let make = self.favourite::<Maker, _>([
            Self::rotation,
            Self::shift_pair,
            Self::masked_shift,
            Self::blend,
            Self::compared_choice,
            Self::saturating_sum,
            Self::chain_of_constants,
            Self::nested_extremes,
            Self::with_its_neighbour,
            Self::high_product,
        ]);
        make(self, ty, levels)
    }

    fn any_shift(&self) -> Op {
        self.random.one_of([Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic])
    }

    /// A shift in a type whose signedness says the same as the instruction.
    fn shifted(&mut self, op: Op, value: Value, amount: Value) -> Value {
        let ty = match op {
            Op::ShiftRightLogical => value.ty.with_kind(ScalarKind::Unsigned),
            Op::ShiftRightArithmetic => value.ty.with_kind(ScalarKind::Signed),
            _ => value.ty,
        };
        let base = self.convert(value, ty.scalar());
        let moved = self.binary(op, base, amount);
        self.convert(moved, value.ty.scalar())
    }

    fn any_join(&self) -> Op {
        self.random.one_of([Op::BitwiseOr, Op::BitwiseOr, Op::BitwiseXor, Op::IAdd])
    }

    fn rotation(&mut self, ty: Ty, levels: u32) -> Value {
        let (value, amount) = (self.expression(ty, levels), self.shift_amount(ty, ty.bits(), 0));
        let width = self.splat(ty, ty.bits().into());
        let rest = self.binary(Op::ISub, width, amount);
        let rest = self.with(Op::BitwiseAnd, rest, (ty.bits() - 1).into());
        let other = if self.random.chance(75) { value } else { self.expression(ty, 0) };
        let (high, low) =
            (self.shifted(Op::ShiftLeftLogical, value, amount), self.shifted(Op::ShiftRightLogical, other, rest));
        self.binary(self.any_join(), high, low)
    }

    fn shift_pair(&mut self, ty: Ty, levels: u32) -> Value {
        let (value, first) = (self.expression(ty, levels), self.shift_amount(ty, ty.bits(), 0));
        let second = if self.random.coin() { first } else { self.shift_amount(ty, ty.bits(), 0) };
        let value = self.shifted(self.any_shift(), value, first);
        self.shifted(self.any_shift(), value, second)
    }

    fn masked_shift(&mut self, ty: Ty, levels: u32) -> Value {
        let (value, amount) = (self.expression(ty, levels), self.shift_amount(ty, ty.bits(), 0));
        let mask = self.random.one_of([0xff, 0xffff, 0xff00, 0xff_ffff, self.any_bits(ty.scalar())]);
        if self.random.coin() {
            let masked = self.with(Op::BitwiseAnd, value, mask);
            return self.shifted(self.any_shift(), masked, amount);
        }
        let moved = self.shifted(self.any_shift(), value, amount);
        self.with(Op::BitwiseAnd, moved, mask)
    }

    fn blend(&mut self, ty: Ty, levels: u32) -> Value {
        let ([first, second], mask) = (self.pair([ty; 2], levels), self.operand(ty, 0));
        let rest = self.op(Op::Not, ty, &[mask]);
        let (first, second) = (self.binary(Op::BitwiseAnd, first, mask), self.binary(Op::BitwiseAnd, second, rest));
        self.binary(self.any_join(), first, second)
    }

    /// A minimum, a maximum or a distance.
    fn compared_choice(&mut self, ty: Ty, levels: u32) -> Value {
        let reading = self.reading(ty);
        let [first, second] = self.pair([reading.ty; 2], levels);
        let condition = self.compare(self.integer_comparison(reading), first, second);
        let mut choices = match self.random.chance(60) {
            true => [first, second],
            false => [self.binary(Op::ISub, first, second), self.binary(Op::ISub, second, first)],
        };
        self.random.shuffle(&mut choices);
        self.select(condition, choices[0], choices[1])
    }

    fn saturating_sum(&mut self, ty: Ty, levels: u32) -> Value {
        let reading = self.reading(ty);
        let [first, second] = self.pair([reading.ty; 2], levels);
        let sum = self.binary(self.random.one_of([Op::IAdd, Op::ISub]), first, second);
        let wrapped = self.compare(self.integer_comparison(reading), sum, self.random.one_of([first, second]));
        let end = self.splat(reading.ty, self.random.one_of([0, !0, ty.scalar().mask() >> 1]));
        self.select(wrapped, end, sum)
    }

    fn chain_of_constants(&mut self, ty: Ty, levels: u32) -> Value {
        let mut value = self.expression(ty, levels);
        for _ in 0..self.between(2, 3) {
            let mut operands = [value, self.any_constant(ty)];
            self.random.shuffle(&mut operands);
            let op = self.favourite([Op::IAdd, Op::ISub, Op::IMul, Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor]);
            value = self.op(op, ty, &operands);
        }
        value
    }

    fn nested_extremes(&mut self, ty: Ty, levels: u32) -> Value {
        let mut value = self.expression(ty, levels);
        for _ in 0..self.between(2, 3) {
            let reading = self.reading(ty);
            let op = self.random.one_of(reading.pick([Glsl::UMin, Glsl::UMax], [Glsl::SMin, Glsl::SMax]));
            let operands = [self.convert(value, reading.ty.scalar()), self.operand(reading.ty, 0)];
            value = self.op(op, reading.ty, &operands);
        }
        value
    }

    /// `x & (x - 1)`, `x & -x` and their like.
    fn with_its_neighbour(&mut self, ty: Ty, levels: u32) -> Value {
        let value = self.expression(ty, levels);
        let neighbour = match self.random.below(4) {
            0 => self.with(Op::ISub, value, 1),
            1 => self.op(Op::Not, ty, &[value]),
            2 => {
                let zero = self.splat(ty, 0);
                self.binary(Op::ISub, zero, value)
            }
            _ => {
                let top = self.splat(ty, (ty.bits() - 1).into());
                self.shifted(Op::ShiftRightArithmetic, value, top)
            }
        };
        self.binary(
            self.random.one_of([Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor, Op::IAdd, Op::ISub]),
            value,
            neighbour,
        )
    }

    /// A sum or a product in another width, of which the upper or the lower part is kept.
    fn high_product(&mut self, ty: Ty, levels: u32) -> Value {
        let other = self.scalar_where(|other| other.is_integer() && other.bits > ty.bits()).unwrap_or(ty.scalar());
        let operands = self.pair([ty; 2], levels).map(|operand| self.convert(operand, other));
        let wide = self.op(self.random.one_of([Op::IMul, Op::IMul, Op::IAdd, Op::ISub]), ty.of(other), &operands);
        let amount = self.splat(wide.ty, self.random.one_of([1, ty.bits().min(other.bits / 2)]).into());
        let part = self.shifted(self.random.one_of([Op::ShiftRightLogical, Op::ShiftRightArithmetic]), wide, amount);
        self.convert(part, ty.scalar())
    }
}
