//! Instructions that build, take apart and choose between values.

use std::ops::Range;
use std::rc::Rc;

use spirv::Op;

use super::types::Type;
use super::{Program, mismatch};
use crate::failure::{Fallible, Hazard};
use crate::module::Inst;
use crate::register::Reg;
use crate::value::Scalar;

/// The scalars of the part that literal indices lead to.
fn locate(mut ty: Rc<Type>, indices: &[u32]) -> Option<Range<usize>> {
    let mut first = 0;
    for &index in indices {
        let part = ty.part(index)?;
        (ty, first) = (part.ty, first + part.first);
    }
    Some(first..first + ty.scalars.len())
}

impl Program<'_> {
    /// The registers of all of an instruction's operands.
    pub(super) fn concatenate(&mut self, inst: Inst) -> Fallible<Vec<Reg>> {
        let ty = self.result_type(inst)?;
        let (wanted, mut regs) = (self.held_in_registers(&ty)?.len(), Vec::new());
        for &id in inst.rest(2) {
            regs.extend(self.data(id)?.regs.iter());
            if regs.len() > wanted {
                return Err(mismatch(inst));
            }
        }
        Ok(regs)
    }

    /// For each component of a vector, whether a dynamic index selects it.
    fn selected(&mut self, index: Reg, count: usize) -> Vec<Reg> {
        let is = |component: u64| {
            self.partial(Scalar::BOOL, [index], move |[index]| match index < count as u64 {
                true => Ok((index == component).into()),
                false => Err(Hazard::OutOfBounds),
            })
        };
        (0..count as u64).map(is).collect()
    }

    pub(super) fn composite_instruction(&mut self, op: Op, inst: Inst) -> Fallible<bool> {
        use Op::*;
        let regs = match op {
            CopyObject | ExpectKHR => {
                let operand = self.operand(inst.word(2)?)?;
                return self.alias(inst, operand).map(|()| true);
            }
            Undef => self.constant_registers(inst)?,
            CopyLogical | CompositeConstruct | SampledImage => self.concatenate(inst)?,
            CompositeExtract => {
                let whole = self.data(inst.word(2)?)?;
                let part = locate(whole.ty, inst.rest(3)).ok_or_else(|| mismatch(inst))?;
                whole.regs[part].to_vec()
            }
            CompositeInsert => {
                let (object, whole) = (self.regs(inst, 2)?, self.data(inst.word(3)?)?);
                let part = locate(whole.ty, inst.rest(4)).ok_or_else(|| mismatch(inst))?;
                [&whole.regs[..part.start], &object, &whole.regs[part.end..]].concat()
            }
            VectorShuffle => {
                let both = [self.regs(inst, 2)?, self.regs(inst, 3)?].concat();
                let (ty, undefined) = (self.result_scalar(inst)?, self.undefined(Hazard::Undef));
                let pick = |&index: &u32| match both.get(index as usize) {
                    Some(&reg) => reg,
                    None => self.declare(ty, undefined),
                };
                inst.rest(4).iter().map(pick).collect()
            }
            VectorExtractDynamic => {
                let (vector, index) = (self.numbers(inst, 2)?, self.scalar(inst, 3)?);
                let first = vector[0];
                let pairs = self.selected(index, vector.len()).into_iter().zip(vector);
                vec![pairs.fold(first, |others, (is, reg)| self.select(is, reg, others))]
            }
            VectorInsertDynamic => {
                let (vector, value) = (self.numbers(inst, 2)?, self.scalar(inst, 3)?);
                let index = self.scalar(inst, 4)?;
                let pairs = self.selected(index, vector.len()).into_iter().zip(vector);
                pairs.map(|(is, reg)| self.select(is, value, reg)).collect()
            }
            Select => {
                let (conditions, yes, no) = (self.regs(inst, 2)?, self.regs(inst, 3)?, self.regs(inst, 4)?);
                let choices = conditions.iter().cycle().zip(yes.iter().zip(no.iter()));
                choices.map(|(&is, (&yes, &no))| self.select(is, yes, no)).collect()
            }
            _ => return Ok(false),
        };
        self.define(inst, &regs).map(|()| true)
    }
}
