//! Classes of opcodes.

use super::Op;

pub(crate) trait OpClass: Copy {
    /// From `first` to `last` inclusive, by number.
    fn is_between(self, first: Op, last: Op) -> bool;
    /// Numbered beyond the core specification's own range.
    fn is_extension(self) -> bool;
    fn is_terminator(self) -> bool;
    fn is_return(self) -> bool;
    /// A terminator that neither branches nor returns, and that any function of a shader may have.
    fn is_early_terminator(self) -> bool;
    fn is_merge(self) -> bool;
    fn is_access_chain(self) -> bool;
    fn is_atomic(self) -> bool;
    fn is_arithmetic(self) -> bool;
    fn is_commutative(self) -> bool;
    /// Samples an image at the coordinate in operand 1.
    fn is_image_sample(self) -> bool;
    /// Names and decorations: they mention an id without computing with it.
    fn is_note(self) -> bool;
    /// The result depends on the operands alone, and nothing else happens. It may still be undefined.
    fn is_pure(self) -> bool;
    /// The result or effect depends on which invocations run the instruction together.
    fn is_convergent(self) -> bool;
}

impl OpClass for Op {
    fn is_between(self, first: Op, last: Op) -> bool {
        (first as u32..=last as u32).contains(&(self as u32))
    }

    fn is_extension(self) -> bool {
        self as u32 >= 4096
    }

    fn is_terminator(self) -> bool {
        rspirv::grammar::reflect::is_block_terminator(self)
    }

    fn is_return(self) -> bool {
        matches!(self, Op::Return | Op::ReturnValue)
    }

    fn is_early_terminator(self) -> bool {
        matches!(self, Op::Kill | Op::Unreachable | Op::TerminateInvocation)
    }

    fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }

    fn is_atomic(self) -> bool {
        self.is_between(Op::AtomicLoad, Op::AtomicXor)
            || matches!(
                self,
                Op::AtomicFlagTestAndSet
                    | Op::AtomicFlagClear
                    | Op::AtomicFAddEXT
                    | Op::AtomicFMinEXT
                    | Op::AtomicFMaxEXT
            )
    }

    fn is_arithmetic(self) -> bool {
        self.is_between(Op::SNegate, Op::SMulExtended)
    }

    fn is_image_sample(self) -> bool {
        self.is_between(Op::ImageSampleImplicitLod, Op::ImageSampleProjDrefExplicitLod)
            || self.is_between(Op::ImageSparseSampleImplicitLod, Op::ImageSparseSampleDrefExplicitLod)
            || self == Op::ImageSampleFootprintNV
    }

    fn is_commutative(self) -> bool {
        self.is_between(Op::BitwiseOr, Op::BitwiseAnd)
            || self.is_between(Op::Ordered, Op::LogicalAnd)
            || self.is_between(Op::FOrdEqual, Op::FUnordNotEqual)
            || matches!(self, Op::IAdd | Op::FAdd | Op::IMul | Op::FMul | Op::Dot | Op::IEqual | Op::INotEqual)
            || matches!(self, Op::IAddCarry | Op::UMulExtended | Op::SMulExtended | Op::PtrEqual | Op::PtrNotEqual)
    }

    fn is_note(self) -> bool {
        self.is_annotation() || matches!(self, Op::Name | Op::MemberName)
    }

    fn is_pure(self) -> bool {
        self.is_between(Op::VectorExtractDynamic, Op::Transpose)
            || self.is_between(Op::ConvertFToU, Op::QuantizeToF16)
            || self.is_arithmetic()
            || self.is_between(Op::Any, Op::FUnordGreaterThanEqual)
            || self.is_between(Op::ShiftRightLogical, Op::BitCount)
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
        self.is_between(Op::DPdx, Op::FwidthCoarse)
            || self.is_between(Op::GroupAsyncCopy, Op::GroupSMax)
            || self.is_between(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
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
            || (self.is_extension() && !is_known_to_be_independent(self))
    }
}

/// Vendors keep adding cooperative instructions, so one from an extension is convergent unless we know better.
fn is_known_to_be_independent(op: Op) -> bool {
    op.is_atomic()
        || op.is_terminator()
        || op.is_between(Op::SDot, Op::SUDotAccSat)
        || matches!(op, Op::DemoteToHelperInvocation | Op::IsHelperInvocationEXT | Op::ReadClockKHR)
}
