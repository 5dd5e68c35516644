//! The edits that put something plain in place of an operation, so that it does not sign a bug that can do without it.

use super::traits::{Weight, weight};
use super::workpiece::Workpiece;
use crate::analysis::Type;
use crate::ir::{Inst, Instruction, Op, OpClass, operands};
use crate::transformations::building::Hidden;

/// The number of an invocation that few jobs have, and that any device could.
const FAR_INVOCATION: u64 = 1001;

impl Workpiece {
    pub fn make_plain(&mut self, inst: Inst, form: usize) -> Option<()> {
        match self.module.op(inst) {
            Op::SpecConstant if form == 0 => self.fix_constant(inst),
            Op::VectorExtractDynamic => self.fix_lane(inst, form as u32)?,
            op if op.is_between(Op::AtomicIAdd, Op::AtomicXor) && form == 1 => self.make_store(inst)?,
            _ => self.make_simple(inst, form)?,
        }
        Some(())
    }

    fn fix_constant(&mut self, inst: Inst) {
        let module = &self.module;
        let (id, ty, words) = (module.result(inst), module.result_type(inst), module.words(inst).into());
        let constant = self.declare(Op::Constant, ty, words);
        self.substitute(id, constant);
    }

    fn fix_lane(&mut self, inst: Inst, lane: u32) -> Option<()> {
        let module = &self.module;
        let (id, ty, vector) = (module.result(inst), module.result_type(inst), module.operand(inst, 0));
        (lane < module.component_count(module.type_of(vector))?).then_some(())?;
        self.editor().replace(inst, Instruction::value(Op::CompositeExtract, ty, id, operands![vector, lane]));
        Some(())
    }

    fn make_store(&mut self, atomic: Inst) -> Option<()> {
        let module = &self.module;
        (!self.is_in_use(module.result(atomic))).then_some(())?;
        let (pointer, value) = (module.operand(atomic, 0), module.operand(atomic, 3));
        // A texel's pointer serves only atomic operations.
        (module.op_of(pointer) != Op::ImageTexelPointer).then_some(())?;
        self.editor().insert_before(atomic, Instruction::effect(Op::Store, operands![pointer, value]));
        self.editor().delete(atomic);
        Some(())
    }

    /// Makes an operation on two numbers an addition, an exclusive or, a mask or a simple comparison.
    fn make_simple(&mut self, inst: Inst, form: usize) -> Option<()> {
        let module = &self.module;
        let (op, ty) = (module.op(inst), module.result_type(inst));
        if weight(op) == Weight::Plain || op == Op::Phi || module.has_effect(inst) || module.block_of(inst).is_none() {
            return None;
        }
        let is_comparison = op.is_between(Op::IEqual, Op::SLessThanEqual);
        let is_alike = |&id: &_| is_comparison || module.equal_up_to_sign(module.type_of(id), ty);
        // The scope of a subgroup operation is no number to compute with.
        let operands = module.id_operands(inst).skip(op.is_convergent().into()).map(|(_, id)| id).filter(is_alike);
        let (first, second) = (operands.clone().next()?, operands.clone().nth(1).or(operands.last())?);
        let (op, second) = match (module.lane_shape(ty), form) {
            (Type::Bool, _) if is_comparison => (*[Op::ULessThan, Op::IEqual, Op::INotEqual].get(form)?, second),
            (Type::Int(_), 0) => (Op::IAdd, second),
            (Type::Int(_), 1) => (Op::BitwiseXor, second),
            (Type::Int(_), 2) => (Op::BitwiseAnd, self.constant(ty, 1)?),
            (Type::Float { .. }, 0) => (Op::FAdd, second),
            _ => return None,
        };
        let plain = Instruction::value(op, ty, self.module.result(inst), operands![first, second]);
        self.editor().replace(inst, plain);
        Some(())
    }

    /// Many bugs need only some value that is not folded, whichever operation gives it.
    pub fn obscure(&mut self, inst: Inst, value: u64) -> Option<()> {
        let module = &self.module;
        let (id, ty) = (module.result(inst), module.result_type(inst));
        let is_rare_value = weight(module.op(inst)) == Weight::Rare && !module.has_effect(inst) && self.is_in_use(id);
        (is_rare_value && module.is_scalar_or_vector(ty)).then_some(())?;
        // A loop would come to look divergent, and so pass for the commonest of bugs.
        module.functions().flat_map(|func| module.blocks(func)).all(|it| !module.is_loop_header(it)).then_some(())?;
        let source = Hidden::invocation(module, module.block_of(inst)?).ok()?;
        let (usual, other) = (self.constant(ty, value)?, self.constant(ty, 1 - value)?);
        let hidden = self.build_before(inst, |b| {
            let number = b.number(&source);
            let is_far = b.compute(number, |number| number.compare(Op::IEqual, FAR_INVOCATION));
            b.select(is_far, other, usual)
        })?;
        self.substitute(id, hidden);
        self.abandon(inst);
        Some(())
    }
}
