//! Writes comparisons and logical operations.

use super::composer::{Composer, Maker, Value};
use super::integers::Reading;
use super::swarm::Trait;
use super::types::{Scalar, Ty};
use crate::ir::Op;

impl Composer {
    pub fn boolean(&mut self, ty: Ty, levels: u32) -> Value {
        let make = self.choose::<Maker>(&[
            (true, Self::comparison),
            (true, Self::comparison),
            (true, Self::bit_test),
            (true, Self::bit_test),
            (true, Self::logic),
            (self.has(Trait::Idioms), Self::range_test),
            (self.has(Trait::Vectors) && ty == Ty::BOOL, Self::any_or_all),
        ]);
        make(self, ty, levels)
    }

    pub fn integer_comparison(&self, reading: Reading) -> Op {
        use Op::*;
        self.random.one_of(reading.pick(
            [IEqual, INotEqual, ULessThan, ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual],
            [IEqual, INotEqual, SLessThan, SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual],
        ))
    }

    pub fn float_comparison(&self) -> Op {
        use Op::*;
        self.random.one_of(match self.random.chance(70) {
            true => [FOrdEqual, FOrdNotEqual, FOrdLessThan, FOrdLessThanEqual, FOrdGreaterThan, FOrdGreaterThanEqual],
            false => [
                FUnordEqual,
                FUnordNotEqual,
                FUnordLessThan,
                FUnordLessThanEqual,
                FUnordGreaterThan,
                FUnordGreaterThanEqual,
            ],
        })
    }

    fn comparison(&mut self, ty: Ty, levels: u32) -> Value {
        let compared = ty.of(self.any_number());
        let (op, types) = if compared.float().is_some() {
            (self.float_comparison(), [compared; 2])
        } else {
            let reading = self.reading(compared);
            (self.integer_comparison(reading), [reading.ty, self.either_sign(reading.ty)])
        };
        let operands = self.pair(types, levels);
        self.op(op, ty, &operands)
    }

    /// Unlike most comparisons, it often goes both ways.
    fn bit_test(&mut self, ty: Ty, levels: u32) -> Value {
        let value = self.expression(ty.of(self.any_integer()), levels);
        let mask = self.random.one_of([1, 2, 3, 3, 4, 6, 7]);
        let bits = self.with(Op::BitwiseAnd, value, mask);
        self.compare_with(self.random.one_of([Op::IEqual, Op::INotEqual]), bits, self.random.bits() & mask)
    }

    fn connect(&mut self, operands: [Value; 2]) -> Value {
        let takes_any = operands[0].ty.count() == 1 || !self.swarm.is_for_naga();
        let op = self.choose(&[
            (takes_any, Op::LogicalAnd),
            (takes_any, Op::LogicalOr),
            (true, Op::LogicalEqual),
            (true, Op::LogicalNotEqual),
        ]);
        self.op(op, operands[0].ty, &operands)
    }

    fn logic(&mut self, ty: Ty, levels: u32) -> Value {
        let first = self.expression(ty, levels.max(1));
        if self.random.chance(25) {
            return self.op(Op::LogicalNot, ty, &[first]);
        }
        let second = if self.random.chance(8) { self.any_constant(ty) } else { self.expression(ty, levels) };
        self.connect([first, second])
    }

    /// Two comparisons of one value, which an optimiser may merge.
    fn range_test(&mut self, ty: Ty, levels: u32) -> Value {
        let value = self.expression(ty.of(self.any_number()), levels);
        let tests = [(); 2].map(|()| {
            let is_signed = value.ty.scalar().is_signed();
            let op = match value.ty.float() {
                Some(_) => self.float_comparison(),
                None => self.integer_comparison(Reading { is_signed, ty: value.ty }),
            };
            let end = self.operand(value.ty, 0);
            self.compare(op, value, end)
        });
        self.connect(tests)
    }

    fn any_or_all(&mut self, ty: Ty, levels: u32) -> Value {
        let lanes = self.expression(Scalar::BOOL.lanes(self.any_count().max(2)), levels.max(1));
        self.op(self.random.one_of([Op::Any, Op::All]), ty, &[lanes])
    }
}
