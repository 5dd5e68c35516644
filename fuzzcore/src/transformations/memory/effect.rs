//! What an instruction does to memory.

use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::transformations::prelude::*;

/// The default is an instruction that touches no memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Effect {
    /// The pointer or image that it reads.
    pub reads: Option<Id>,
    pub writes: Option<Id>,
    pub is_atomic: bool,
    pub is_barrier: bool,
}

impl Effect {
    /// `None` for an instruction whose effect is not known, such as a call.
    pub fn of(module: &Module, inst: Inst) -> Option<Effect> {
        let (op, none) = (module.op(inst), Effect::default());
        let operand = |index| Some(module.operand(inst, index));
        let reads_image = op.is_between(Op::ImageSampleImplicitLod, Op::ImageRead)
            || op.is_between(Op::ImageSparseSampleImplicitLod, Op::ImageSparseDrefGather)
            || op == Op::ImageSparseRead;
        Some(match op {
            _ if module.is_unknown(inst) => return None,
            Op::ArrayLength | Op::PtrEqual | Op::PtrNotEqual => return None,
            _ if op == Op::Nop || op.is_pure() => none,
            Op::ExtInst => match module.glsl_op(inst)? {
                Glsl::Modf | Glsl::Frexp => Effect { writes: operand(3), ..none },
                Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                    Effect { reads: operand(2), ..none }
                }
                _ => none,
            },
            _ if op == Op::Load || reads_image => Effect { reads: operand(0), ..none },
            Op::Store | Op::ImageWrite => Effect { writes: operand(0), ..none },
            Op::CopyMemory => Effect { reads: operand(1), writes: operand(0), ..none },
            Op::AtomicLoad => Effect { reads: operand(0), is_atomic: true, ..none },
            Op::AtomicStore | Op::AtomicFlagClear => Effect { writes: operand(0), is_atomic: true, ..none },
            _ if op.is_between(Op::AtomicExchange, Op::AtomicXor) || op == Op::AtomicFlagTestAndSet => {
                Effect { reads: operand(0), writes: operand(0), is_atomic: true, ..none }
            }
            Op::ControlBarrier | Op::MemoryBarrier | Op::MemoryNamedBarrier => Effect { is_barrier: true, ..none },
            _ => return None,
        })
    }

    /// It neither writes nor synchronizes.
    pub fn only_reads(self) -> bool {
        self.writes.is_none() && !self.is_atomic && !self.is_barrier
    }
}
