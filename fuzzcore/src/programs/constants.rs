//! Draws constants, specialisation constants and the values of inputs.

use super::composer::{Composer, Spread, Value};
use super::grain::{Grain, float_bits};
use super::swarm::Trait;
use super::types::{Scalar, ScalarKind, Ty};
use crate::ir::{Decoration, Op, operands};

/// Where a constant stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Alone,
    Composite,
}

impl Composer {
    /// The bits of a scalar that is fit to be stored. Integers are often small, or at an edge.
    pub fn any_bits(&self, scalar: Scalar) -> u64 {
        let bits = match scalar.kind {
            ScalarKind::Float => float_bits(scalar, self.any_float(Grain::stored(scalar))),
            _ => match self.random.below(10) {
                0..3 => self.random.below(9) as u64,
                3..7 => self.edge(scalar.bits),
                _ => self.random.bits(),
            },
        };
        bits & scalar.mask()
    }

    fn edge(&self, bits: u32) -> u64 {
        let place = if self.random.coin() {
            self.between(0, bits - 1)
        } else {
            self.random.one_of([7, 8, 15, 16, 23, 24, 31, 32, 63])
        };
        let (power, top) = (1_u64 << (place % bits), 1_u64 << (bits - 1));
        let byte = 0xff << (place % bits / 8 * 8);
        self.random.one_of([
            power,
            power,
            power - 1,
            power - 1,
            power + 1,
            power.wrapping_neg(),
            top,
            top - 1,
            byte,
            !0,
            !0,
            !1,
        ])
    }

    fn any_float(&self, grain: Grain) -> f64 {
        let steps = (self.random.one_of([1.0, 2.0, 4.0, grain.bound]) / grain.unit) as u32;
        match self.random.chance(30) {
            true => self.random.one_of([0.0, 1.0, 1.0, -1.0, 0.5, 2.0]),
            false => (f64::from(self.between(0, 2 * steps)) - f64::from(steps)) * grain.unit,
        }
    }

    /// A scalar, or a vector with it in every lane.
    pub fn splat(&mut self, ty: Ty, bits: u64) -> Value {
        let lane = Value::new(self.assembler.constant(ty.scalar(), bits), ty.lane(), Spread::Constant);
        if ty.count() == 1 { lane } else { self.constant_composite(ty, &vec![lane; ty.count() as usize]) }
    }

    pub fn word(&mut self, word: u32) -> Value {
        self.splat(Ty::U32, word.into())
    }

    /// `number` is a multiple of a quarter.
    pub fn float(&mut self, ty: Ty, number: f64) -> Value {
        let unit = [1.0, 0.5].into_iter().find(|unit| number % unit == 0.0).unwrap_or(0.25);
        self.splat(ty, float_bits(ty.scalar(), number)).with_grain(Grain { bound: number.abs().max(1.0), unit })
    }

    /// A scalar or a vector, with the bits of each lane drawn by `draw`.
    pub fn lanes_from(&mut self, ty: Ty, draw: impl Fn(&Self) -> u64) -> Value {
        if ty.count() == 1 || self.random.chance(30) {
            return self.splat(ty, draw(self));
        }
        let lanes: Vec<_> = (0..ty.count()).map(|_| draw(self)).collect();
        self.listed(ty, lanes)
    }

    /// A scalar or a vector, with these bits in its lanes.
    pub fn listed(&mut self, ty: Ty, lanes: impl IntoIterator<Item = u64>) -> Value {
        let lanes: Vec<_> = lanes.into_iter().map(|bits| self.splat(ty.lane(), bits)).collect();
        if let [only] = lanes[..] { only } else { self.constant_composite(ty, &lanes) }
    }

    fn constant_composite(&mut self, ty: Ty, parts: &[Value]) -> Value {
        let module = &self.assembler.module;
        let is_known = parts.iter().all(|part| module.is_known_constant(part.id));
        let op = if is_known { Op::ConstantComposite } else { Op::SpecConstantComposite };
        let type_id = self.assembler.type_id(ty);
        Value::new(
            self.assembler.intern(op, type_id, parts.iter().map(|part| part.id.0).collect()),
            ty,
            Spread::Constant,
        )
    }

    /// `OpConstantNull` or `OpUndef`.
    pub fn blank(&mut self, op: Op, ty: Ty) -> Value {
        let type_id = self.assembler.type_id(ty);
        Value::new(self.assembler.intern(op, type_id, operands![]), ty, Spread::Constant)
    }

    pub fn any_constant(&mut self, ty: Ty) -> Value {
        self.constant_within(ty, Place::Alone)
    }

    fn constant_within(&mut self, ty: Ty, place: Place) -> Value {
        match ty {
            _ if self.sometimes(Trait::Nulls, 12) => self.blank(Op::ConstantNull, ty),
            Ty::Lanes(scalar, 1) if self.may_specialize(scalar, place) => self.spec_constant(scalar),
            Ty::Lanes(scalar, count) if count == 1 || self.random.chance(30) => self.splat(ty, self.any_bits(scalar)),
            _ => {
                let parts = self.assembler.parts(ty).into_iter();
                let parts: Vec<_> = parts.map(|part| self.constant_within(part, Place::Composite)).collect();
                self.constant_composite(ty, &parts)
            }
        }
    }

    fn may_specialize(&self, scalar: Scalar, place: Place) -> bool {
        let percent = if self.widest == Spread::Constant { 50 } else { 12 };
        self.sometimes(Trait::Specialization, percent)
            && (scalar.bits == 32 && place == Place::Alone || !self.swarm.is_for_naga())
    }

    fn spec_constant(&mut self, scalar: Scalar) -> Value {
        let (ty, default) = (scalar.lanes(1), self.any_bits(scalar));
        let type_id = self.assembler.type_id(ty);
        let (op, words) = match (scalar.kind, default) {
            (ScalarKind::Bool, 0) => (Op::SpecConstantFalse, operands![]),
            (ScalarKind::Bool, _) => (Op::SpecConstantTrue, operands![]),
            _ => (Op::SpecConstant, self.assembler.module.encode_constant(type_id, default)),
        };
        let id = self.assembler.declare(op, type_id, words);
        self.assembler.decorate(id, Decoration::SpecId, &[id.0]);
        // A job gives each four bytes, which is also the size of a boolean.
        if matches!(scalar.bits, 1 | 32) && self.random.coin() {
            self.resources.specialization.push((id.0, self.any_bits(scalar) as u32));
        }
        Value::new(id, ty, Spread::Constant)
    }

    /// Whether this instruction is to be an `OpSpecConstantOp`.
    pub fn can_specialize(&self, op: Op, ty: Ty, operands: &[Value]) -> bool {
        use Op::*;
        let is_allowed = || match op {
            UConvert => self.swarm.minor >= 4,
            SConvert | SNegate | Not | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod => true,
            ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor | BitwiseAnd => true,
            VectorShuffle | CompositeExtract | CompositeInsert | Select | IEqual | INotEqual => true,
            LogicalOr | LogicalAnd | LogicalNot | LogicalEqual | LogicalNotEqual => true,
            ULessThan | SLessThan | UGreaterThan | SGreaterThan => true,
            ULessThanEqual | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual => true,
            _ => false,
        };
        self.has(Trait::Specialization)
            && self.has(Trait::SpecConstantOps)
            && ty.is_lanes()
            && operands.iter().all(|operand| self.assembler.module.is_constant(operand.id))
            && is_allowed()
    }
}
