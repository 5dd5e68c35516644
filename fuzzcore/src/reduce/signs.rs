//! Operations that read an integer with the other signedness than its type has. A compiler that goes by the type gets
//! them all wrong.

use super::workpiece::Workpiece;
use crate::analysis::Int;
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Id, Inst, Module, Op, Operands};

impl Module {
    /// The first operand of such an operation, and how it is read.
    pub(super) fn misread_operand(&self, inst: Inst) -> Option<(Id, Int)> {
        use Op::*;
        let (op, function) = (self.op(inst), self.glsl_op(inst));
        let read: fn(u32) -> Int = match (op, function) {
            (SDiv | SRem | SMod | SConvert | ConvertSToF | ShiftRightArithmetic | BitFieldSExtract, _)
            | (SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual, _)
            | (_, Some(Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb)) => {
                Int::signed
            }
            // `OpULessThan` is what a reduction makes of any comparison.
            (UConvert | ConvertUToF | ShiftRightLogical | BitFieldUExtract, _)
            | (ULessThanEqual | UGreaterThan | UGreaterThanEqual, _)
            | (_, Some(Glsl::UMin | Glsl::UMax | Glsl::UClamp | Glsl::FindUMsb)) => Int::unsigned,
            _ => return None,
        };
        let operand = self.operand(inst, if function.is_some() { 2 } else { 0 });
        let own = self.int(self.lanes(self.type_of(operand)).0)?;
        let narrows = self.int(self.lanes(self.result_type(inst)).0).is_some_and(|result| result.width < own.width);
        Some((operand, read(own.width))).filter(|&(_, read)| read != own && !narrows)
    }
}

impl Workpiece {
    /// Casts the operands of such an operation to the type that it reads, and its result back.
    pub fn align_signs(&mut self, inst: Inst) -> Option<()> {
        let (first, read) = self.module.misread_operand(inst)?;
        let aligned = self.build_before(inst, |b| {
            let (op, ty, shape) = (b.op(inst), b.result_type(inst), b.type_of(first));
            let mut words: Operands = b.words(inst).into();
            for (index, id) in Vec::from_iter(b.id_operands(inst)) {
                if b.type_of(id).is_some() && b.equal_up_to_sign(b.type_of(id), shape) {
                    words[index] = b.convert(id, read).0;
                }
            }
            if !b.equal_up_to_sign(ty, shape) {
                return b.value(op, ty, words);
            }
            let lane = b.int_type(read);
            let as_read = b.with_lanes_of(first, lane);
            let result = b.value(op, as_read, words);
            b.adapt(result, ty)
        })?;
        self.substitute(self.module.result(inst), aligned);
        self.editor().delete(inst);
        Some(())
    }
}
