//! Writes integer operations, with operands for which Vulkan defines them.
//!
//! Each gives an integer of the wanted width and lanes, and of either signedness.

use super::composer::{Composer, Maker, Operation, Value};
use super::swarm::Trait;
use super::types::{Scalar, ScalarKind, Shape, Ty};
use crate::ir::spirv::{GlslStd450Op as Glsl, PackedVectorFormat};
use crate::ir::{Capability, Op};

/// How an operation takes its operands.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub is_signed: bool,
    pub ty: Ty,
}

impl Reading {
    pub fn pick<T>(self, unsigned: T, signed: T) -> T {
        if self.is_signed { signed } else { unsigned }
    }
}

impl Composer {
    pub fn integer(&mut self, ty: Ty, levels: u32) -> Value {
        // Vulkan has the instructions on bit fields only for 32 bits.
        let (is_word, has_floats) = (ty.bits() == 32, self.scalar_where(Scalar::is_float).is_some());
        let packs = has_floats && self.has(Trait::Packing) && ty.lane() == ty && is_word;
        let make = self.choose::<Maker>(&[
            (true, Self::arithmetic),
            (true, Self::arithmetic),
            (true, Self::bitwise),
            (true, Self::bitwise),
            (true, Self::shift),
            (true, Self::unary),
            (true, Self::extreme),
            (self.has(Trait::Division), Self::division),
            (self.has(Trait::BitFields) && is_word, Self::bit_field),
            (self.has(Trait::BitFields) && is_word, Self::bit_search),
            (self.has(Trait::Carries), Self::widening),
            (self.has(Trait::Idioms), Self::idiom),
            (self.has(Trait::Idioms), Self::idiom),
            (self.has(Trait::DotProducts) && ty.count() == 1 && ty.bits() >= 32, Self::dot_product),
            (self.has(Trait::Packing) && !self.swarm.is_for_naga(), Self::regrouped),
            (has_floats && self.has(Trait::Packing), Self::round_trip),
            (packs, Self::packed),
        ]);
        let value = make(self, ty, levels);
        self.convert(value, ty.scalar())
    }

    /// Mostly the type's own.
    pub fn reading(&self, ty: Ty) -> Reading {
        let is_signed = ty.scalar().is_signed() != self.sometimes(Trait::Signed, 20);
        let kind = if is_signed { ScalarKind::Signed } else { ScalarKind::Unsigned };
        Reading { is_signed, ty: if self.has(Trait::MixedSigns) { ty } else { ty.with_kind(kind) } }
    }

    /// The type of an operand whose signedness the instruction ignores.
    pub fn either_sign(&self, ty: Ty) -> Ty {
        let other = if ty.scalar().is_signed() { ScalarKind::Unsigned } else { ScalarKind::Signed };
        if self.sometimes(Trait::MixedSigns, 25) { ty.with_kind(other) } else { ty }
    }

    fn of_two(&mut self, op: Op, ty: Ty, levels: u32) -> Value {
        let operands = self.pair([self.either_sign(ty), self.either_sign(ty)], levels);
        self.op(op, ty, &operands)
    }

    fn arithmetic(&mut self, ty: Ty, levels: u32) -> Value {
        self.of_two(self.favourite([Op::IAdd, Op::IAdd, Op::ISub, Op::IMul]), ty, levels)
    }

    fn bitwise(&mut self, ty: Ty, levels: u32) -> Value {
        self.of_two(self.favourite([Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor]), ty, levels)
    }

    fn shift(&mut self, ty: Ty, levels: u32) -> Value {
        let reading = self.reading(ty);
        let right = reading.pick(Op::ShiftRightLogical, Op::ShiftRightArithmetic);
        let is_free = self.random.chance(30) && !self.swarm.is_for_naga();
        let amount = self.shift_amount(if is_free { ty.of(self.any_integer()) } else { reading.ty }, ty.bits(), levels);
        let is_known = self.assembler.module.is_constant(amount.id);
        let base = if is_known { self.expression(reading.ty, levels) } else { self.operand(reading.ty, levels) };
        self.binary(self.random.one_of([Op::ShiftLeftLogical, right]), base, amount)
    }

    /// Below `bits`.
    pub fn shift_amount(&mut self, ty: Ty, bits: u32, levels: u32) -> Value {
        if self.random.chance(60) {
            let usual = [1, bits / 2, bits - 1, bits - 8, 8 % bits];
            let draw =
                |this: &Self| if this.random.coin() { this.random.one_of(usual) } else { this.between(0, bits - 1) };
            return self.lanes_from(ty, |this| draw(this).into());
        }
        let amount = self.expression(ty, levels);
        self.with(Op::BitwiseAnd, amount, self.random.one_of([bits - 1, bits - 1, 3, bits - 8]).into())
    }

    fn unary(&mut self, ty: Ty, levels: u32) -> Value {
        let has_signs = self.has(Trait::Signed);
        let op = self.choose::<Operation>(&[
            (true, Op::Not.into()),
            (has_signs, Op::SNegate.into()),
            (has_signs, Glsl::SAbs.into()),
            (has_signs, Glsl::SSign.into()),
        ]);
        let is_read = op == Glsl::SAbs.into() || !self.swarm.is_for_naga();
        let keeps_type = op == Op::Not.into() || self.has(Trait::MixedSigns) && is_read;
        let ty = if keeps_type { ty } else { ty.with_kind(ScalarKind::Signed) };
        let operand = self.expression(ty, levels);
        self.op(op, ty, &[operand])
    }

    fn extreme(&mut self, ty: Ty, levels: u32) -> Value {
        let reading = self.reading(ty);
        let [min, max, clamp] =
            reading.pick([Glsl::UMin, Glsl::UMax, Glsl::UClamp], [Glsl::SMin, Glsl::SMax, Glsl::SClamp]);
        let op = self.favourite([min, max, clamp]);
        if op != clamp {
            let operands = self.pair([reading.ty; 2], levels);
            return self.op(op, reading.ty, &operands);
        }
        let [low, high] = if self.random.chance(70) {
            let mut ends = [(); 2].map(|()| self.any_bits(ty.scalar()));
            ends.sort_by_key(|&end| reading.pick(i128::from(end), ty.scalar().signed(end).into()));
            ends.map(|end| self.splat(reading.ty, end))
        } else {
            let [low, other] = self.pair([reading.ty; 2], levels);
            [low, self.binary(max, low, other)]
        };
        let value = self.expression(reading.ty, levels);
        self.op(clamp, reading.ty, &[value, low, high])
    }

    fn division(&mut self, ty: Ty, levels: u32) -> Value {
        let is_signed = self.reading(ty).is_signed;
        let takes_modulus = ty.count() == 1 || !self.swarm.is_for_naga();
        let op = match is_signed {
            true => self.choose(&[(true, Op::SDiv), (true, Op::SDiv), (true, Op::SRem), (takes_modulus, Op::SMod)]),
            false => self.favourite([Op::UDiv, Op::UMod]),
        };
        let ty = if is_signed {
            self.either_sign(ty.with_kind(ScalarKind::Signed))
        } else {
            ty.with_kind(ScalarKind::Unsigned)
        };
        let (all, is_remainder) = (ty.scalar().mask(), matches!(op, Op::SRem | Op::SMod));
        // Vulkan leaves a signed remainder undefined if either operand is negative.
        let allowed = if is_remainder { all >> 1 } else { all };
        let dividend = self.expression(ty, levels);
        let dividend = if is_remainder { self.with(Op::BitwiseAnd, dividend, allowed) } else { dividend };
        let divisor = if self.random.chance(60) {
            self.lanes_from(ty, |this| match this.any_bits(ty.scalar()) & allowed {
                0 => this.random.one_of([3, 5, 7, 10]),
                // The least integer cannot be divided by -1.
                bits if bits == all && is_signed => all - 2,
                bits => bits,
            })
        } else {
            let divisor = self.expression(ty, levels);
            let narrow = self.random.one_of([all, all, 13]) & if is_signed { allowed & !2 } else { all };
            let divisor = if narrow == all { divisor } else { self.with(Op::BitwiseAnd, divisor, narrow) };
            match self.random.coin() {
                true => self.with(Op::BitwiseOr, divisor, 1),
                false => {
                    let (is_zero, one) = (self.compare_with(Op::IEqual, divisor, 0), self.splat(ty, 1));
                    self.select(is_zero, one, divisor)
                }
            }
        };
        self.binary(op, dividend, divisor)
    }

    fn bit_field(&mut self, ty: Ty, levels: u32) -> Value {
        let reading = self.reading(ty);
        let [offset, count] = if self.random.chance(60) {
            let offset = self.random.one_of([0, 8, 16, 31, 32, self.between(0, 31), self.between(0, 31)]);
            let count = self.random.one_of([0, 1, 8, 16, 32, self.between(0, 32)]).min(32 - offset);
            [offset, count].map(|number| self.word(number))
        } else {
            let [offset, count] = self.pair([Ty::U32; 2], levels);
            let offset = self.with(Op::BitwiseAnd, offset, self.random.one_of([31, 7, 24]));
            let (count, width) = (self.with(Op::BitwiseAnd, count, self.random.one_of([63, 15])), self.word(32));
            let room = self.binary(Op::ISub, width, offset);
            [offset, self.binary(Glsl::UMin, count, room)]
        };
        if self.random.chance(40) {
            let [base, insert] = self.pair([ty; 2], levels);
            return self.op(Op::BitFieldInsert, ty, &[base, insert, offset, count]);
        }
        let base = self.expression(reading.ty, levels);
        self.op(reading.pick(Op::BitFieldUExtract, Op::BitFieldSExtract), reading.ty, &[base, offset, count])
    }

    fn bit_search(&mut self, ty: Ty, levels: u32) -> Value {
        let reading = self.reading(ty);
        let highest = reading.pick(Glsl::FindUMsb, Glsl::FindSMsb);
        let op: Operation =
            self.favourite([Op::BitCount.into(), Op::BitReverse.into(), Glsl::FindILsb.into(), highest.into()]);
        let operand = self.expression(reading.ty, levels);
        self.op(op, reading.ty, &[operand])
    }

    fn widening(&mut self, ty: Ty, levels: u32) -> Value {
        let op = self.favourite([Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended, Op::SMulExtended]);
        let ty = if op == Op::SMulExtended {
            self.either_sign(ty.with_kind(ScalarKind::Signed))
        } else {
            ty.with_kind(ScalarKind::Unsigned)
        };
        let (halves, operands) = (self.assembler.plain(Shape::Struct(vec![ty; 2])), self.pair([ty; 2], levels));
        let both = self.op(op, halves, &operands);
        let high = self.extract(both, &[1]);
        if self.random.coin() {
            return high;
        }
        let low = self.extract(both, &[0]);
        self.binary(Op::BitwiseXor, low, high)
    }

    fn dot_product(&mut self, ty: Ty, levels: u32) -> Value {
        self.assembler.require(Capability::DotProduct);
        let (plain, saturating) =
            self.favourite([(Op::UDot, Op::UDotAccSat), (Op::SDot, Op::SDotAccSat), (Op::SUDot, Op::SUDotAccSat)]);
        let ty = ty.with_kind(if plain == Op::UDot { ScalarKind::Unsigned } else { ScalarKind::Signed });
        if self.random.chance(30) {
            self.assembler.require(Capability::DotProductInputAll);
            let lane = Scalar { bits: self.any_integer().bits.min(ty.bits()), ..ty.scalar() };
            let first = lane.lanes(self.between(2, 4));
            let second = if plain == Op::SUDot { first.with_kind(ScalarKind::Unsigned) } else { first };
            if lane.bits == 8 {
                self.assembler.require(Capability::DotProductInput4x8Bit);
            }
            let operands = self.pair([first, second], levels);
            return self.op(plain, ty, &operands);
        }
        // Four products of bytes cannot overflow, which would be undefined before saturation.
        self.assembler.require(Capability::DotProductInput4x8BitPacked);
        let mut operands = self.pair([Ty::U32; 2], levels).to_vec();
        let op = self.random.one_of([plain, saturating]);
        if op == saturating {
            operands.push(self.operand(ty, levels));
        }
        self.op_with_literals(op.into(), ty, &operands, &[PackedVectorFormat::PackedVectorFormat4x8Bit as u32])
    }
}
