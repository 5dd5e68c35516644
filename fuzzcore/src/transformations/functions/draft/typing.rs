//! The rules that tie an instruction's result type to the types of its operands.

use crate::ir::Version;
use crate::transformations::prelude::*;

/// The operands must fit the grammar. Of the rarer instructions, only the result type is checked.
pub(in super::super) fn is_well_typed(module: &Module, instruction: &Instruction, type_of: &dyn Fn(Id) -> Id) -> bool {
    let Instruction { op, ty, operands, .. } = instruction;
    let (op, ty) = (*op, *ty);
    let operand = |index| type_of(instruction.operand(index));
    let all = |holds: &dyn Fn(Id) -> bool| (0..operands.len()).all(|index| holds(operand(index)));
    let pointee = |ty| module.pointer(ty).map(|pointer| pointer.pointee);
    let is_bool = |ty| module.lane_shape(ty) == Type::Bool;
    let is_int = |ty| matches!(module.lane_shape(ty), Type::Int(_));
    let is_float = |ty| matches!(module.lane_shape(ty), Type::Float { .. });
    let is_as_long = |other| module.lanes(other).1 == module.lanes(ty).1;
    if ty.is_some() && module.need_data_type(ty.0).is_err() {
        return false;
    }
    match op {
        Op::Variable => module.pointer(ty).is_some_and(|Pointer { class, pointee }| {
            let initializer = instruction.operand(1);
            class == StorageClass::Function
                && operands[0] == class as u32
                && (operands.len() == 1 || (module.is_constant(initializer) && operand(1) == pointee))
        }),
        Op::Load => pointee(operand(0)) == Some(ty),
        Op::Store => pointee(operand(0)) == Some(operand(1)),
        Op::CopyMemory => pointee(operand(0)).is_some_and(|target| pointee(operand(1)) == Some(target)),
        Op::AccessChain | Op::InBoundsAccessChain => module.pointer(operand(0)).is_some_and(|base| {
            let step = |ty, &index: &u32| module.int(type_of(Id(index))).and(indexed_type(module, ty, Id(index)));
            let target = operands[1..].iter().try_fold(base.pointee, step);
            target.is_some_and(|pointee| module.pointer(ty) == Some(Pointer { pointee, ..base }))
        }),

        Op::CopyObject => operand(0) == ty,
        Op::Phi => (0..operands.len()).step_by(2).all(|index| operand(index) == ty),
        Op::Select => {
            let is_composite = module.lanes(ty).1 == 1 && module.component_count(ty).is_some();
            let selects_whole = module.version() >= Version::V1_4 && module.shape(operand(0)) == Type::Bool;
            let selects_lanes = is_bool(operand(0)) && is_as_long(operand(0)) && !is_composite;
            operand(1) == ty && operand(2) == ty && (selects_whole || selects_lanes)
        }
        Op::CompositeExtract => module.walk_type(operand(0), &operands[1..]) == Some(ty),
        Op::CompositeInsert => operand(1) == ty && module.walk_type(ty, &operands[2..]) == Some(operand(0)),
        Op::CompositeConstruct => match module.shape(ty) {
            Type::Vector { component, count } => {
                let lanes = (0..operands.len()).map(|index| u64::from(module.lanes(operand(index)).1));
                all(&|part| module.lanes(part).0 == component) && lanes.sum::<u64>() == u64::from(count)
            }
            _ => {
                module.component_count(ty) == Some(operands.len() as u32)
                    && (0..operands.len()).all(|index| module.component_type(ty, index as u32) == Some(operand(index)))
            }
        },
        Op::VectorShuffle => {
            let ((component, count), a, b) = (module.lanes(ty), module.lanes(operand(0)), module.lanes(operand(1)));
            let is_lane = |&lane: &u32| lane < a.1.saturating_add(b.1) || lane == u32::MAX;
            (a.0, b.0) == (component, component)
                && count as usize == operands.len() - 2
                && operands[2..].iter().all(is_lane)
        }
        Op::VectorExtractDynamic => module.lanes(operand(0)).0 == ty && module.int(operand(1)).is_some(),
        Op::VectorInsertDynamic => {
            operand(0) == ty && operand(1) == module.lanes(ty).0 && module.int(operand(2)).is_some()
        }

        Op::ConvertFToS | Op::ConvertFToU => is_int(ty) && is_float(operand(0)) && is_as_long(operand(0)),
        Op::ConvertSToF | Op::ConvertUToF => is_float(ty) && is_int(operand(0)) && is_as_long(operand(0)),
        Op::SConvert | Op::UConvert => is_int(ty) && is_int(operand(0)) && is_as_long(operand(0)),
        Op::FConvert => is_float(ty) && is_float(operand(0)) && is_as_long(operand(0)),
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod | Op::QuantizeToF16 => {
            is_float(ty) && all(&|other| other == ty)
        }
        Op::VectorTimesScalar => is_float(ty) && operand(0) == ty && operand(1) == module.lanes(ty).0,
        Op::Dot => operand(0) == operand(1) && module.lanes(operand(0)).0 == ty,
        Op::UDiv | Op::UMod | Op::BitReverse => is_int(ty) && all(&|other| other == ty),
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => {
            is_int(ty) && all(&|other| module.equal_up_to_sign(other, ty))
        }
        _ if op.is_between(Op::BitwiseOr, Op::Not) => is_int(ty) && all(&|other| module.equal_up_to_sign(other, ty)),
        _ if op.is_between(Op::ShiftRightLogical, Op::ShiftLeftLogical) => {
            module.equal_up_to_sign(operand(0), ty) && all(&|other| is_int(other) && is_as_long(other))
        }
        _ if op.is_between(Op::LogicalEqual, Op::LogicalNot) => is_bool(ty) && all(&|other| other == ty),
        _ if op.is_between(Op::IEqual, Op::SLessThanEqual) => {
            is_bool(ty)
                && is_int(operand(0))
                && is_as_long(operand(0))
                && module.equal_up_to_sign(operand(0), operand(1))
        }
        _ if op.is_between(Op::FOrdEqual, Op::FUnordGreaterThanEqual) => {
            is_bool(ty) && is_float(operand(0)) && is_as_long(operand(0)) && operand(0) == operand(1)
        }
        _ => true,
    }
}

/// The type that one index of an access chain leads to.
pub(super) fn indexed_type(module: &Module, ty: Id, index: Id) -> Option<Id> {
    match module.shape(ty) {
        Type::Struct { .. } => module.component_type(ty, module.constant_word(index)?),
        Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
        _ => module.component_type(ty, 0),
    }
}
