//! Writes float operations whose results are exact.

use super::composer::{Composer, Maker, Operation, Spread, Value};
use super::grain::Grain;
use super::swarm::Trait;
use super::types::{Scalar, ScalarKind, Shape, Ty};
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Capability, Decoration, Op};

const HALF: Scalar = Scalar { kind: ScalarKind::Float, bits: 16 };

impl Composer {
    pub fn real(&mut self, ty: Ty, levels: u32) -> Value {
        let (is_single, has_vectors) = (ty.bits() == 32, self.has(Trait::Vectors) || self.has(Trait::Matrices));
        let derives = self.has(Trait::Derivatives) && self.frame.is_together && self.resources.is_fragment();
        let make = self.choose::<Maker>(&[
            (true, Self::sum),
            (true, Self::sum),
            (true, Self::product),
            (true, Self::fused),
            (true, Self::of_one_float),
            (true, Self::picked),
            (true, Self::float_choice),
            (has_vectors, Self::vector_product),
            (self.has(Trait::Matrices) && ty.count() > 1, Self::transformed),
            (self.has(Trait::Packing), Self::split),
            (self.has(Trait::Packing) && is_single, Self::unpacked),
            (self.has(Trait::Rounded), Self::nearly_whole),
            (self.has(Trait::Rounded), Self::nearly_whole),
            (derives && ty == Ty::F32 && self.widest == Spread::Varying, Self::slope),
        ]);
        make(self, ty, levels)
    }

    fn sum(&mut self, ty: Ty, levels: u32) -> Value {
        let operands = self.pair([ty; 2], levels);
        let sum = self.exact(self.random.one_of([Op::FAdd, Op::FSub]), ty, operands, |[a, b]| a.plus(b));
        if self.sometimes(Trait::Hints, 30) {
            self.assembler.decorate(sum.id, Decoration::NoContraction, &[]);
        }
        sum
    }

    fn product(&mut self, ty: Ty, levels: u32) -> Value {
        let is_scaled = ty.count() > 1 && self.random.chance(30);
        let (op, factor) = if is_scaled { (Op::VectorTimesScalar, ty.lane()) } else { (Op::FMul, ty) };
        let operands = self.pair([ty, factor], levels);
        self.exact(op, ty, operands, |[a, b]| a.times(b))
    }

    fn fused(&mut self, ty: Ty, levels: u32) -> Value {
        let ([a, b], c) = (self.pair([ty; 2], levels), self.operand(ty, levels));
        match self.random.coin() {
            true => self.exact(Glsl::Fma, ty, [a, b, c], |[a, b, c]| a.times(b).plus(c)),
            false => self.exact(Glsl::FMix, ty, [a, b, c], |[x, y, a]| x.plus(x.plus(y).times(a))),
        }
    }

    fn of_one_float(&mut self, ty: Ty, levels: u32) -> Value {
        let value = self.expression(ty, levels);
        match self.favourite([0, 1, 2, 3, 4]) {
            0 => self.op(Op::FNegate, ty, &[value]),
            1 => self.op(Glsl::FAbs, ty, &[value]),
            2 => self.op(Glsl::FSign, ty, &[value]).with_grain(Grain::UNIT),
            3 => self.exact(Glsl::Fract, ty, [value], |[x]| x.plus(x).plus(Grain::UNIT)),
            _ => self.rounded(value),
        }
    }

    fn picked(&mut self, ty: Ty, levels: u32) -> Value {
        let op = self.favourite([Glsl::FMin, Glsl::FMax, Glsl::NMin, Glsl::NMax, Glsl::Step, Glsl::FClamp]);
        if op == Glsl::FClamp {
            let (low, high) =
                self.random.one_of([(0.0, 1.0), (0.0, 1.0), (-1.0, 1.0), (-1.0, 0.0), (0.5, 2.0), (2.0, 2.0)]);
            let operands = [self.expression(ty, levels), self.float(ty, low), self.float(ty, high)];
            return self.exact(op, ty, operands, |[x, low, high]| x.either(low).either(high));
        }
        let operands = self.pair([ty; 2], levels);
        self.exact(op, ty, operands, |[a, b]| if op == Glsl::Step { Grain::UNIT } else { a.either(b) })
    }

    /// A choice between what was compared, as in a minimum or an absolute value that is written out.
    fn float_choice(&mut self, ty: Ty, levels: u32) -> Value {
        let [first, second] = self.pair([ty; 2], levels);
        let condition = self.compare(self.float_comparison(), first, second);
        let other = if self.random.chance(65) { second } else { self.op(Op::FNegate, ty, &[first]) };
        self.select(condition, first, other)
    }

    fn vector_product(&mut self, ty: Ty, levels: u32) -> Value {
        let (op, count): (Operation, _) = match ty.count() {
            1 => (Op::Dot.into(), self.between(2, 4)),
            3 if self.random.coin() => (Glsl::Cross.into(), 3),
            _ => return self.turned(ty, levels),
        };
        let operands = self.pair([ty.scalar().lanes(count); 2], levels);
        self.exact(op, ty, operands, |[a, b]| a.times(b).summed(count))
    }

    fn turned(&mut self, ty: Ty, levels: u32) -> Value {
        let [vector, incident] = self.pair([ty; 2], levels).map(|operand| self.storable(operand));
        let normal = self.operand(ty, 0);
        let normal = self.coarsen(normal, Grain::UNIT);
        match self.random.coin() {
            true => self.op(Glsl::FaceForward, ty, &[vector, incident, normal]),
            false => {
                let sum = self.exact(Op::FAdd, ty, [vector, incident], |[a, b]| a.plus(b));
                self.exact(Glsl::Reflect, ty, [sum, normal], |[sum, _]| sum.summed(1 + 2 * ty.count()))
            }
        }
    }

    /// `modf`, `frexp` and `ldexp`.
    fn split(&mut self, ty: Ty, levels: u32) -> Value {
        let (value, exponents) = (self.expression(ty, levels), ty.of(Scalar::I32));
        let value = self.storable(value);
        let Grain { bound, unit } = value.grain;
        let takes_structs = !self.swarm.is_for_naga();
        match self.choose(&[(true, Glsl::Ldexp), (takes_structs, Glsl::ModfStruct), (takes_structs, Glsl::FrexpStruct)])
        {
            Glsl::Ldexp => {
                let exponent = self.operand(exponents, levels);
                let exponent = self.with(Op::BitwiseAnd, exponent, 3);
                let exponent = self.with(Op::ISub, exponent, 2);
                self.binary(Glsl::Ldexp, value, exponent).with_grain(Grain { bound: 2.0 * bound, unit: unit / 4.0 })
            }
            op => {
                let second = if op == Glsl::ModfStruct { ty } else { exponents };
                let parts = self.assembler.plain(Shape::Struct(vec![ty, second]));
                let both = self.op(op, parts, &[value]);
                let part = self.extract(both, &[self.between(0, 1)]);
                match op {
                    Glsl::ModfStruct => part.with_grain(Grain { bound: 2.0 * bound, unit }),
                    _ if part.ty == ty => {
                        let power = (bound as u32 + 1).next_power_of_two();
                        part.with_grain(Grain { bound: 1.0, unit: unit / f64::from(power) })
                    }
                    _ => self.op(Op::ConvertSToF, ty, &[part]).with_grain(Grain::whole(16.0)),
                }
            }
        }
    }

    /// Singles from the bits of an integer.
    fn unpacked(&mut self, ty: Ty, levels: u32) -> Value {
        let word = self.expression(Ty::U32, levels);
        let formats = [
            (Glsl::UnpackUnorm4x8, 4, 255.0),
            (Glsl::UnpackSnorm4x8, 4, 127.0),
            (Glsl::UnpackUnorm2x16, 2, 65535.0),
            (Glsl::UnpackSnorm2x16, 2, 32767.0),
        ];
        // The masks leave a sign, an exponent of 1 or 2, and three bits of the significand.
        let masked = Grain { bound: 8.0, unit: 0.25 };
        let value = match self.favourite([0, 1, 2, 3]) {
            0 => {
                let bits = self.with(Op::BitwiseAnd, word, 0x80f0_0000);
                let bits = self.with(Op::BitwiseOr, bits, 0x4000_0000);
                self.op(Op::Bitcast, Ty::F32, &[bits]).with_grain(masked)
            }
            1 => {
                let bits = self.with(Op::BitwiseAnd, word, 0x8780_8780);
                let bits = self.with(Op::BitwiseOr, bits, 0x4000_4000);
                let halves = self.op(Glsl::UnpackHalf2x16, Scalar::F32.lanes(2), &[bits]).with_grain(masked);
                if self.random.coin() && !self.swarm.is_for_naga() {
                    self.op(Op::QuantizeToF16, halves.ty, &[halves])
                } else {
                    halves
                }
            }
            _ => {
                let (op, count, scale) = self.random.one_of(formats);
                let fractions = self.op(op, Scalar::F32.lanes(count), &[word]);
                let factor = self.float(fractions.ty, scale);
                let scaled = self.binary(Op::FMul, fractions, factor);
                self.op(Glsl::Round, scaled.ty, &[scaled]).with_grain(Grain::whole(scale))
            }
        };
        self.adapt(value, ty)
    }

    /// A `uint` of the bits of floats. None is zero, whose sign a driver may change, or near a tie in rounding.
    pub fn packed(&mut self, _: Ty, levels: u32) -> Value {
        let (op, count): (Operation, _) = self.favourite([
            (Op::Bitcast.into(), 1),
            (Glsl::PackHalf2x16.into(), 2),
            (Glsl::PackUnorm2x16.into(), 2),
            (Glsl::PackSnorm2x16.into(), 2),
            (Glsl::PackUnorm4x8.into(), 4),
            (Glsl::PackSnorm4x8.into(), 4),
        ]);
        let ty = Scalar::F32.lanes(count);
        let value = self.expression(ty, levels);
        let (halves, quarter) = (self.coarsen(value, Grain::stored(HALF)), self.float(ty, 0.25));
        let odd_quarters = self.binary(Op::FAdd, halves, quarter);
        self.op(op, Ty::U32, &[odd_quarters])
    }

    /// A derivative of a plane, which is the same however pixels are grouped in quads.
    fn slope(&mut self, ty: Ty, levels: u32) -> Value {
        let pair = Scalar::F32.lanes(2);
        let slopes = self.limited(Spread::Uniform, |this| this.expression(pair, levels));
        let (slopes, place) = (self.storable(slopes), self.pixel_centre());
        let height = self.exact(Op::Dot, ty, [slopes, place], |[a, b]| a.times(b).summed(2));
        let ops = [
            Op::DPdx,
            Op::DPdy,
            Op::Fwidth,
            Op::DPdxFine,
            Op::DPdyFine,
            Op::DPdxCoarse,
            Op::DPdyCoarse,
            Op::FwidthFine,
        ];
        let op = self.favourite(ops);
        if !ops[..3].contains(&op) {
            self.assembler.require(Capability::DerivativeControl);
        }
        self.op(op, ty, &[height]).with_grain(height.grain.summed(4))
    }
}
