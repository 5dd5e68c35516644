//! Operations that regroup bits: casts, packing, and the integer dot products of packed bytes.

use spirv::{GlslStd450Op as Glsl, Op};

use super::{Program, mismatch};
use crate::failure::{Fallible, Hazard, unsupported};
use crate::module::Inst;
use crate::register::Reg;
use crate::value::{Kind, Scalar, Value};

impl Program<'_> {
    /// The same bits as another type of the same width.
    fn reinterpret(&mut self, ty: Scalar, reg: Reg) -> Reg {
        let from = self.type_of(reg);
        if from == ty {
            return reg;
        }
        if !from.is_float() || !self.is_bounding() {
            return self.total(ty, [reg], |[bits]| bits);
        }
        self.lanewise(ty, [reg], move |[value]| match value {
            Value::Range(span) if span.lo == span.hi && span.lo != 0.0 => Value::Exact(from.encode(span.lo)),
            Value::Range(_) => Value::Unstable,
            _ => value,
        })
    }

    /// The same bits as scalars of another type, with the first in the lowest place.
    fn regroup(&mut self, ty: Scalar, regs: &[Reg]) -> Vec<Reg> {
        let (from, to) = (self.type_of(regs[0]).bits, ty.bits);
        if from == to {
            return regs.iter().map(|&reg| self.reinterpret(ty, reg)).collect();
        }
        let bits = Scalar::new(Kind::Unsigned, from);
        let regs: Vec<_> = regs.iter().map(|&reg| self.reinterpret(bits, reg)).collect();
        if from > to {
            let shifts = regs.iter().flat_map(|&reg| (0..from / to).map(move |i| (reg, i * to)));
            return shifts.map(|(reg, shift)| self.total(ty, [reg], move |[a]| a >> shift)).collect();
        }
        let join = |parts: &[Reg]| {
            let (highest, lower) = (parts[parts.len() - 1], parts.iter().rev().skip(1));
            lower.fold(highest, |all, &part| self.total(ty, [all, part], move |[a, b]| a << from | b))
        };
        regs.chunks((to / from).into()).map(join).collect()
    }

    fn cast(&mut self, inst: Inst) -> Fallible<Vec<Reg>> {
        let (ty, regs) = (self.result_scalar(inst)?, self.numbers(inst, 2)?);
        Ok(self.regroup(ty, &regs))
    }

    fn integer_dot(&mut self, inst: Inst, ty: Scalar, signed: [bool; 2]) -> Fallible<Reg> {
        let mut vectors = self.number_lists(inst, 2)?;
        for vector in vectors.iter_mut().filter(|vector| vector.len() == 1) {
            *vector = self.regroup(Scalar::new(Kind::Unsigned, 8), vector);
        }
        let mut sum = self.constant(ty, 0);
        for (&a, &b) in vectors[0].iter().zip(&vectors[1]) {
            let from = self.type_of(a);
            let number = move |bits, signed| if signed { from.signed(bits) as u64 } else { bits };
            sum = self.total(ty, [sum, a, b], move |[sum, a, b]| {
                sum.wrapping_add(number(a, signed[0]).wrapping_mul(number(b, signed[1])))
            });
        }
        Ok(sum)
    }

    /// Only the accumulation saturates. A dot product that overflows before it is undefined.
    fn saturating_dot(&mut self, inst: Inst, ty: Scalar, signed: [bool; 2]) -> Fallible<Reg> {
        let first = self.numbers(inst, 2)?;
        if first.len() > 1 && self.type_of(first[0]).bits > 16 {
            return Err(unsupported("a saturating dot product of wide integers"));
        }
        let operands = [self.integer_dot(inst, Scalar::U64, signed)?, self.scalar(inst, 4)?];
        let most = i128::from(ty.mask() >> u8::from(signed[0]));
        let least = if signed[0] { -most - 1 } else { 0 };
        Ok(self.partial(ty, operands, move |[dot, before]| {
            let (dot, before) =
                (i128::from(dot as i64), if signed[0] { ty.signed(before).into() } else { i128::from(before) });
            let sum = (least..=most).contains(&dot).then(|| (dot + before).clamp(least, most) as u64);
            sum.ok_or(Hazard::ConversionRange)
        }))
    }

    pub(super) fn packing_instruction(&mut self, op: Op, inst: Inst) -> Fallible<bool> {
        let signed = match op {
            Op::Bitcast => {
                let regs = self.cast(inst)?;
                return self.define(inst, &regs).map(|()| true);
            }
            Op::SDot | Op::SDotAccSat => [true, true],
            Op::UDot | Op::UDotAccSat => [false, false],
            Op::SUDot | Op::SUDotAccSat => [true, false],
            _ => return Ok(false),
        };
        let ty = self.result_scalar(inst)?;
        let dot = match op {
            Op::SDot | Op::UDot | Op::SUDot => self.integer_dot(inst, ty, signed)?,
            _ => self.saturating_dot(inst, ty, signed)?,
        };
        self.define(inst, &[dot]).map(|()| true)
    }

    /// The least and greatest value of a normalised integer, and the number that it is scaled by.
    fn normalised(&mut self, part: Scalar) -> [Reg; 3] {
        let signed = part.kind == Kind::Signed;
        let most = (part.mask() >> u8::from(signed)) as f64;
        [-f64::from(signed), 1.0, most].map(|value| self.float_constant(Scalar::F32, value))
    }

    fn pack(&mut self, part: Scalar, x: Reg) -> Reg {
        if part.is_float() {
            return self.convert(part, x);
        }
        let [lo, hi, scale] = self.normalised(part);
        let clamped = self.clamp([x, lo, hi]);
        let scaled = self.mul(clamped, scale);
        let rounded = self.round(scaled);
        self.float_to_integer(part, rounded, part.kind == Kind::Signed)
    }

    fn unpack(&mut self, part: Scalar, x: Reg) -> Reg {
        if part.is_float() {
            return self.convert(Scalar::F32, x);
        }
        let [lo, _, scale] = self.normalised(part);
        let number = self.integer_to_float(Scalar::F32, x, part.kind == Kind::Signed);
        let scaled = self.div(number, scale);
        self.max(scaled, lo)
    }

    pub(super) fn packing_function(&mut self, op: Glsl, inst: Inst) -> Fallible<bool> {
        use Glsl::*;
        let part = match op {
            PackDouble2x32 | UnpackDouble2x32 => return self.packing_instruction(Op::Bitcast, inst),
            PackSnorm4x8 | UnpackSnorm4x8 => Scalar::new(Kind::Signed, 8),
            PackUnorm4x8 | UnpackUnorm4x8 => Scalar::new(Kind::Unsigned, 8),
            PackSnorm2x16 | UnpackSnorm2x16 => Scalar::new(Kind::Signed, 16),
            PackUnorm2x16 | UnpackUnorm2x16 => Scalar::U16,
            PackHalf2x16 | UnpackHalf2x16 => Scalar::F16,
            _ => return Ok(false),
        };
        let (ty, operand) = (self.result_scalar(inst)?, self.regs(inst, 2)?);
        let regs = match *operand {
            [] => return Err(mismatch(inst)),
            [packed] => {
                let parts = self.regroup(part, &[packed]);
                parts.into_iter().map(|x| self.unpack(part, x)).collect()
            }
            _ => {
                let parts: Vec<_> = operand.iter().map(|&x| self.pack(part, x)).collect();
                self.regroup(ty, &parts)
            }
        };
        self.define(inst, &regs).map(|()| true)
    }
}
