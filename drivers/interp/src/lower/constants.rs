//! Constants, and the other ids that are defined outside functions.

use spirv::{Decoration, Op};

use super::{Cursor, Operand, Program, mismatch};
use crate::failure::{At, Fallible, Hazard, invalid, unsupported};
use crate::module::{Id, Inst};
use crate::register::Reg;
use crate::value::{Scalar, Value};
use crate::wave::Wave;

impl Program<'_> {
    pub(super) fn constant(&mut self, ty: Scalar, bits: u64) -> Reg {
        let key = (ty, bits & ty.mask());
        if let Some(&reg) = self.constants.get(&key) {
            return reg;
        }
        let reg = self.declare(ty, Value::Exact(key.1));
        self.constants.insert(key, reg);
        reg
    }

    /// The nearest constant of a float type.
    pub(super) fn float_constant(&mut self, ty: Scalar, value: f64) -> Reg {
        self.constant(ty, ty.encode(value))
    }

    /// The bits of a register that holds a constant.
    pub(super) fn known(&self, reg: Reg) -> Option<u64> {
        match self.registers[reg.0 as usize] {
            (ty, Value::Exact(bits)) if self.constants.get(&(ty, bits)) == Some(&reg) => Some(bits),
            _ => None,
        }
    }

    /// The value of an id that has to be a scalar constant.
    pub(super) fn literal(&mut self, id: Id) -> Fallible<u64> {
        let known = self.data(id)?.regs.first().and_then(|&reg| self.known(reg));
        known.ok_or_else(|| unsupported(format_args!("%{id} in place of a constant")))
    }

    pub(super) fn global(&mut self, id: Id) -> Fallible<Operand> {
        let inst = self.module.definition(id)?;
        let at = At { offset: inst.offset, ..self.cursor.at };
        let outside = Cursor { at, ..Cursor::default() };
        let interrupted = std::mem::replace(&mut self.cursor, outside);
        match inst.op {
            Some(Op::Variable) => self.global_variable(inst)?,
            Some(Op::SpecConstantOp) => self.fold(inst)?,
            _ => {
                let regs = self.constant_registers(inst)?;
                self.define(inst, &regs)?;
            }
        }
        self.cursor = interrupted;
        let defined = self.globals.get(&id).cloned();
        defined.ok_or_else(|| invalid(format_args!("%{id} is not a value")))
    }

    pub(super) fn constant_registers(&mut self, inst: Inst) -> Fallible<Vec<Reg>> {
        use Op::*;
        let ty = self.result_type(inst)?;
        let scalars = self.held_in_registers(&ty)?;
        let spec_id = (self.module).decoration((inst.word(1)?, None), Decoration::SpecId);
        let mut specialization = self.stage.specialization.iter();
        let specialised = specialization.find(|(id, _)| Some(*id) == spec_id);
        let specialised = specialised.map(|&(_, value)| u64::from(value));
        let bits = match inst.op {
            Some(op @ (ConstantTrue | ConstantFalse | SpecConstantTrue | SpecConstantFalse)) => {
                let default = matches!(op, ConstantTrue | SpecConstantTrue);
                specialised.map_or(default, |value| value != 0).into()
            }
            Some(Constant | SpecConstant) => {
                let words = inst.rest(2).iter().rev();
                specialised.unwrap_or(words.fold(0, |all, &word| all << 32 | u64::from(word)))
            }
            Some(ConstantNull) => 0,
            Some(ConstantComposite | SpecConstantComposite) => return self.concatenate(inst),
            Some(Undef) => {
                let undefined = self.undefined(Hazard::Undef);
                return Ok(scalars.iter().map(|&s| self.declare(s, undefined)).collect());
            }
            _ => return Err(unsupported(format_args!("{} as a value", inst.name()))),
        };
        Ok(scalars.iter().map(|&s| self.constant(s, bits)).collect())
    }

    /// Evaluates an `OpSpecConstantOp` by lowering its operation and running the steps on one lane.
    fn fold(&mut self, inst: Inst) -> Fallible {
        let id = inst.word(1)?;
        let operands = [&[inst.word(0)?, id], inst.rest(3)].concat();
        self.instruction(Inst { op: Op::from_u32(inst.word(2)?), operands: &operands, ..inst })?;
        let Some(Operand::Data(result)) = self.globals.get(&id).cloned() else {
            return Err(mismatch(inst));
        };
        let mut wave = std::mem::take(&mut self.folding);
        wave.grow(&self.registers);
        wave.active = 1;
        for step in std::mem::take(&mut self.cursor.steps) {
            step(&mut wave, self.world)?;
        }
        let regs: Vec<Reg> = (result.regs.iter()).map(|&reg| self.folded(&wave, reg)).collect();
        self.folding = wave;
        self.define(inst, &regs)
    }

    fn folded(&mut self, wave: &Wave, reg: Reg) -> Reg {
        match wave[reg].get(0) {
            Value::Exact(bits) => self.constant(wave[reg].ty, bits),
            other => self.declare(wave[reg].ty, other),
        }
    }
}
