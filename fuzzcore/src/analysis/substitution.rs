//! Which operands may be given another id, and of what type.

use super::{InstructionSet, Type};
use crate::facts::Facts;
use crate::ir::spirv::ImageOperands;
use crate::ir::{Capability, Id, Inst, Module, Op, OpClass, Slot, StorageClass, Use};

impl Module {
    /// The id that an operand holds.
    pub(crate) fn used(&self, site: Use) -> Id {
        self.operand(site.user, site.index)
    }

    /// spirv-fuzz's test of whether an operand may be changed. It misses much of [`Module::requires_constant`].
    pub(crate) fn is_replaceable(&self, facts: &Facts, site: Use) -> bool {
        match self.op(site.user) {
            op if op.is_access_chain() => {
                site.index == 0 || !(self.selects_member(site) || facts.is_irrelevant(self, self.used(site)))
            }
            Op::FunctionCall => self.pointer(self.type_of(self.used(site))).is_none(),
            Op::ImageTexelPointer => site.index != 2,
            Op::AtomicCompareExchangeWeak => true,
            op => !(is_core_atomic(op) && is_atomic_control(op, site.index) && self.has_capability(Capability::Shader)),
        }
    }

    /// Whether operand `index` of `op` takes either of two types alike: they are one, or it ignores their signs.
    pub(crate) fn are_compatible_at(&self, op: Op, index: usize, a: Id, b: Id) -> bool {
        a == b || (ignores_sign(op, index) && self.equal_up_to_sign(a, b))
    }

    /// Whether an operand is a constant and has to stay one, for SPIR-V or for Vulkan.
    pub(crate) fn requires_constant(&self, site: Use) -> bool {
        let Use { user, index } = site;
        self.is_constant(self.used(site))
            && match self.op(user) {
                op if op.is_access_chain() => self.selects_member(site) || self.selects_descriptor(site),
                op if op.is_atomic() => is_atomic_control(op, index),
                Op::PtrAccessChain | Op::InBoundsPtrAccessChain => index > 1,
                Op::Variable | Op::ControlBarrier | Op::MemoryBarrier => true,
                Op::EmitStreamVertex | Op::EndStreamPrimitive => true,
                // The scopes of memory operands.
                Op::Load | Op::Store | Op::CopyMemory => index > 1,
                Op::ImageTexelPointer | Op::ImageGather | Op::ImageSparseGather if index == 2 => true,
                op if op.is_between(Op::ImageSampleImplicitLod, Op::ImageWrite)
                    || op.is_between(Op::ImageSparseSampleImplicitLod, Op::ImageSparseDrefGather)
                    || op == Op::ImageSparseRead =>
                {
                    self.follows_level_of_detail(site)
                }
                Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap => {
                    index != 1
                }
                // The scope, and the size of a cluster.
                op if op.is_between(Op::GroupNonUniformElect, Op::GroupNonUniformLogicalXor) => matches!(index, 0 | 3),
                Op::ExtInst => self.instruction_set(user) != Some(InstructionSet::Glsl),
                // Any operand of an instruction that this table does not know may be special.
                op => op.is_between(Op::GroupAsyncCopy, Op::GroupSMax) || op.is_extension() || self.is_unknown(user),
            }
    }

    /// Whether an operand may be the index that `make_vector_operation_dynamic` wrote. spirv-fuzz goes on taking
    /// that for a literal, so it would lose track of anything but a global there.
    pub(crate) fn is_constant_lane_index(&self, site: Use) -> bool {
        matches!((self.op(site.user), site.index), (Op::VectorExtractDynamic, 1) | (Op::VectorInsertDynamic, 2))
            && self.is_constant(self.used(site))
    }

    /// Whether one live use of an irrelevant id can change while its other uses do not.
    ///
    /// A clamp or a guard is safe for any value, but only if its comparison and its select see the same one. Other kinds
    /// turn those into phis, or route them through calls, composites and variables, so this lists the uses that are free
    /// rather than those that are not.
    pub(crate) fn takes_any_value(&self, facts: &Facts, site: Use) -> bool {
        let Use { user, index } = site;
        match self.op(user) {
            Op::Variable | Op::BranchConditional | Op::LogicalNot => true,
            Op::Store => {
                let pointer = self.operand(user, 0);
                let overwrites = |next| self.op(next) == Op::Store && self.operand(next, 0) == pointer;
                facts.has_irrelevant_pointee(pointer) || self.next(user).is_some_and(overwrites)
            }
            Op::FunctionCall => self.callee(user).is_some_and(|callee| {
                let parameter = index.checked_sub(1).and_then(|position| self.parameters(callee).nth(position));
                facts.is_vetted(self, callee)
                    || parameter.is_some_and(|parameter| facts.is_recorded_irrelevant(self.result(parameter)))
            }),
            // The edge of a dead break or continue. A select that has become a phi has no such parent.
            Op::Phi => self.phi_parent(site).is_some_and(|parent| {
                self.op(self.terminator(parent)) == Op::BranchConditional && self.merge_instruction(parent).is_none()
            }),
            Op::CopyObject => facts.is_recorded_irrelevant(self.result(user)),
            _ => facts.is_padded(self.result(user)),
        }
    }

    /// Whether an index of an access chain steps into a struct.
    fn selects_member(&self, site: Use) -> bool {
        let step = |ty, &index: &u32| match self.shape(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            Type::Struct { .. } => self.component_type(ty, self.constant_bits(Id(index))?.try_into().ok()?),
            _ => self.component_type(ty, 0),
        };
        let indexed = || self.words(site.user).get(1..site.index)?.iter().try_fold(self.base_type(site.user)?, step);
        indexed().is_some_and(|ty| matches!(self.shape(ty), Type::Struct { .. }))
    }

    /// Whether an index of an access chain steps into an array of descriptors, which takes a capability to vary.
    fn selects_descriptor(&self, site: Use) -> bool {
        let is_resource = |class| {
            matches!(class, StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer)
        };
        site.index == 1 && self.global_class(self.operand(site.user, 0)).is_some_and(is_resource)
    }

    fn base_type(&self, chain: Inst) -> Option<Id> {
        self.pointer(self.type_of(self.operand(chain, 0))).map(|pointer| pointer.pointee)
    }

    /// Whether an image operand comes after the bias, level and gradients: offsets and scopes are among the rest.
    fn follows_level_of_detail(&self, site: Use) -> bool {
        self.slots(site.user).iter().position(|&slot| slot == Slot::Literal).is_some_and(|position| {
            let mask = ImageOperands::from_bits_retain(self.word(site.user, position));
            let count = |operand| usize::from(mask.contains(operand));
            site.index
                > position + count(ImageOperands::BIAS) + count(ImageOperands::LOD) + 2 * count(ImageOperands::GRAD)
        })
    }
}

/// Whether operand `index` of `op` takes an integer of either sign alike.
pub(crate) fn ignores_sign(op: Op, index: usize) -> bool {
    match op {
        Op::SNegate | Op::Not | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => true,
        Op::AccessChain => index > 0,
        _ if op.is_atomic() => is_atomic_control(op, index),
        _ => op.is_between(Op::ShiftRightLogical, Op::BitwiseAnd) || op.is_between(Op::IEqual, Op::SLessThanEqual),
    }
}

fn is_core_atomic(op: Op) -> bool {
    op.is_between(Op::AtomicLoad, Op::AtomicXor)
}

/// Whether an operand of an atomic is its scope or its semantics.
fn is_atomic_control(op: Op, index: usize) -> bool {
    let has_two_semantics = matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
    matches!(index, 1 | 2) || (index == 3 && has_two_semantics)
}
