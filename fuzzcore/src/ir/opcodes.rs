//! Classes of opcodes.

use super::Op;

pub(crate) trait OpClass {
    fn is_terminator(self) -> bool;
    fn is_merge(self) -> bool;
    fn is_access_chain(self) -> bool;
    fn is_atomic(self) -> bool;
    fn is_commutative(self) -> bool;
    /// Names and decorations: they mention an id without computing with it.
    fn is_note(self) -> bool;
    /// The result depends on the operands alone, and nothing else happens. It may still be undefined.
    fn is_pure(self) -> bool;
    /// The result or effect depends on which invocations run the instruction together.
    fn is_convergent(self) -> bool;
}

impl OpClass for Op {
    fn is_terminator(self) -> bool {
        rspirv::grammar::reflect::is_block_terminator(self)
    }

    fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }

    fn is_atomic(self) -> bool {
        between(self, Op::AtomicLoad, Op::AtomicXor)
            || matches!(
                self,
                Op::AtomicFlagTestAndSet
                    | Op::AtomicFlagClear
                    | Op::AtomicFAddEXT
                    | Op::AtomicFMinEXT
                    | Op::AtomicFMaxEXT
            )
    }

    fn is_commutative(self) -> bool {
        between(self, Op::BitwiseOr, Op::BitwiseAnd)
            || between(self, Op::Ordered, Op::LogicalAnd)
            || between(self, Op::FOrdEqual, Op::FUnordNotEqual)
            || matches!(self, Op::IAdd | Op::FAdd | Op::IMul | Op::FMul | Op::Dot | Op::IEqual | Op::INotEqual)
            || matches!(self, Op::IAddCarry | Op::UMulExtended | Op::SMulExtended | Op::PtrEqual | Op::PtrNotEqual)
    }

    fn is_note(self) -> bool {
        self.is_annotation() || matches!(self, Op::Name | Op::MemberName)
    }

    fn is_pure(self) -> bool {
        between(self, Op::VectorExtractDynamic, Op::Transpose)
            || between(self, Op::ConvertFToU, Op::QuantizeToF16)
            || between(self, Op::SNegate, Op::SMulExtended)
            || between(self, Op::Any, Op::FUnordGreaterThanEqual)
            || between(self, Op::ShiftRightLogical, Op::BitCount)
            || self.is_access_chain()
            || matches!(
                self,
                Op::Undef
                    | Op::ArrayLength
                    | Op::CopyLogical
                    | Op::SatConvertSToU
                    | Op::SatConvertUToS
                    | Op::Bitcast
                    | Op::PtrEqual
                    | Op::PtrNotEqual
            )
    }

    fn is_convergent(self) -> bool {
        between(self, Op::DPdx, Op::FwidthCoarse)
            || between(self, Op::GroupAsyncCopy, Op::GroupSMax)
            || between(self, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
            || matches!(
                self,
                Op::ControlBarrier
                    | Op::ImageSampleImplicitLod
                    | Op::ImageSampleDrefImplicitLod
                    | Op::ImageSampleProjImplicitLod
                    | Op::ImageSampleProjDrefImplicitLod
                    | Op::ImageSparseSampleImplicitLod
                    | Op::ImageSparseSampleDrefImplicitLod
                    | Op::ImageSparseSampleProjImplicitLod
                    | Op::ImageSparseSampleProjDrefImplicitLod
                    | Op::ImageQueryLod
            )
            || (is_extension(self) && !is_known_to_be_independent(self))
    }
}

fn between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

/// Vendors keep adding cooperative instructions, so one from an extension is convergent unless we know better.
fn is_extension(op: Op) -> bool {
    op as u32 >= 4096
}

fn is_known_to_be_independent(op: Op) -> bool {
    op.is_atomic()
        || op.is_terminator()
        || between(op, Op::SDot, Op::SUDotAccSat)
        || matches!(op, Op::DemoteToHelperInvocation | Op::IsHelperInvocationEXT | Op::ReadClockKHR)
}
