//! Finds what naga 31 refuses to read in a valid module.
//!
//! Only refusals are obstacles. What makes naga panic or compute the wrong thing is a bug to be found.

use rspirv::spirv::{GlslStd450Op as Glsl, GroupOperation};

use super::Type;
use crate::ir::{Block, Func, Id, Inst, Module, Op, OpClass, Section, StorageClass};

impl Module {
    /// The number of places that naga may refuse. It errs on the high side.
    pub(crate) fn naga_obstacles(&self) -> usize {
        let in_function = |func| {
            let scopes = Scopes::of(self, func);
            let code: usize = self.code(func).map(|inst| self.obstacles_at(inst, &scopes)).sum();
            code + self.blocks(func).filter(|&block| self.hides_back_edge(block, &scopes)).count()
        };
        let declarations = self.section(Section::Globals).filter(|&inst| self.is_refused_declaration(inst)).count();
        declarations + self.functions().map(in_function).sum::<usize>()
    }

    /// The number of branches from inside a switch to the merge block of the loop around it. naga reads each as a break
    /// out of the switch alone, so the loop may never end.
    pub(crate) fn naga_pitfalls(&self) -> usize {
        let breaks_twice = |&block: &Block| {
            let nesting = self.nesting(block);
            let merge = nesting.switch_header.and(nesting.loop_header).and_then(|header| self.merge_block(header));
            merge.is_some_and(|merge| self.successors(block).any(|next| next == merge))
        };
        self.functions().flat_map(|func| self.blocks(func)).filter(breaks_twice).count()
    }

    fn is_refused_declaration(&self, inst: Inst) -> bool {
        match self.op(inst) {
            Op::SpecConstantOp => true,
            Op::TypePointer => self.pointer(self.result(inst)).is_some_and(|pointer| {
                pointer.class != StorageClass::StorageBuffer
                    && matches!(self.shape(pointer.pointee), Type::RuntimeArray { .. })
            }),
            _ => false,
        }
    }

    fn obstacles_at(&self, inst: Inst, scopes: &Scopes) -> usize {
        let (result, ty) = (self.result(inst), self.result_type(inst));
        let is_vector = || matches!(self.shape(ty), Type::Vector { .. });
        match self.op(inst) {
            Op::IAddCarry
            | Op::ISubBorrow
            | Op::UMulExtended
            | Op::SMulExtended
            | Op::QuantizeToF16
            | Op::CopyLogical
            | Op::GroupNonUniformAllEqual
            | Op::GroupNonUniformBallotBitExtract
            | Op::TerminateInvocation
            | Op::DemoteToHelperInvocation => 1,
            Op::GroupNonUniformBitwiseOr
            | Op::GroupNonUniformBitwiseAnd
            | Op::GroupNonUniformUMin
            | Op::GroupNonUniformUMax => usize::from(self.word(inst, 1) != GroupOperation::Reduce as u32),
            op if op.is_between(Op::GroupNonUniformShuffle, Op::GroupNonUniformShuffleDown)
                || op == Op::GroupNonUniformBroadcastFirst =>
            {
                usize::from(self.lane_shape(ty) == Type::Bool)
            }
            Op::SNegate => usize::from(self.int(self.lanes(ty).0).is_some_and(|int| !int.is_signed())),
            Op::LogicalAnd | Op::LogicalOr => usize::from(is_vector()),
            Op::SMod if is_vector() => 1,
            Op::SMod | Op::BitFieldInsert => self.sign_clashes(inst, 0..2),
            Op::ShiftLeftLogical
            | Op::ShiftRightLogical
            | Op::ShiftRightArithmetic
            | Op::BitCount
            | Op::BitFieldSExtract
            | Op::BitFieldUExtract => self.sign_clashes(inst, 0..1),
            Op::ExtInst => match self.glsl_op(inst) {
                Some(Glsl::Modf | Glsl::Frexp | Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32) => 1,
                Some(op) if (Glsl::PackSnorm4x8 as u32..=Glsl::PackHalf2x16 as u32).contains(&(op as u32)) => 0,
                Some(_) if self.int(self.lanes(ty).0).is_some() => self.sign_clashes(inst, 2..self.words(inst).len()),
                _ => 0,
            },
            op if op.is_access_chain() || matches!(op, Op::CopyObject | Op::Load) => match self.shape(ty) {
                Type::Pointer(_) | Type::Opaque => self.uses_out_of_scope(result, inst, scopes),
                _ => 0,
            },
            _ => 0,
        }
    }

    /// naga gives these instructions the type of their first operand, and wants the other `operands` to have it too.
    fn sign_clashes(&self, inst: Inst, mut operands: std::ops::Range<usize>) -> usize {
        let type_at = |index| self.type_of(self.operand(inst, index));
        let Some(first) = operands.next().map(type_at) else { return 0 };
        let users = self.uses(self.result(inst)).filter(|site| self.op(site.user) != Op::Bitcast);
        let misled = if first == self.result_type(inst) { 0 } else { users.count() };
        misled + operands.filter(|&index| type_at(index) != first).count()
    }

    /// A value leaves its scope through a variable, which cannot hold a pointer or an image.
    fn uses_out_of_scope(&self, id: Id, def: Inst, scopes: &Scopes) -> usize {
        let Some(home) = self.block_of(def) else { return 0 };
        let blocks = self.uses(id).filter_map(|site| self.block_of(site.user));
        blocks.filter(|&block| !scopes.sees(self.block_number(block), self.block_number(home))).count()
    }

    /// naga takes a conditional back edge for one only at the top level of the continue construct, before it has read
    /// the loop's merge block, and if the header has no other role. Otherwise it writes a `break` where none may be.
    fn hides_back_edge(&self, header: Block, scopes: &Scopes) -> bool {
        let (Some(merge), Some(target)) = (self.merge_block(header), self.continue_target(header)) else {
            return false;
        };
        let scope = |block| scopes.of_block[self.block_number(block)];
        let is_hidden = |from| {
            scope(from) != scope(target)
                || self.block_rank(merge) < self.block_rank(from)
                || self.is_merge_block(header)
                || self.is_continue_target(header)
        };
        self.predecessors(header).iter().any(|&from| {
            self.op(self.terminator(from)) == Op::BranchConditional && self.dominates(header, from) && is_hidden(from)
        })
    }
}

/// The nested statements into which naga sorts a function's blocks. Each side of a conditional branch opens one.
struct Scopes {
    /// By block number.
    of_block: Vec<Option<usize>>,
    /// By scope. A parent comes before its children, and the function's own scope is the first.
    parents: Vec<usize>,
}

impl Scopes {
    fn of(module: &Module, func: Func) -> Scopes {
        let mut scopes = Scopes { of_block: vec![None; module.blocks_ever(func)], parents: vec![0] };
        let number = |block| module.block_number(block);
        for block in module.blocks(func) {
            let mut scope = *scopes.of_block[number(block)].get_or_insert(0);
            if let Some(merge) = module.merge_block(block) {
                scopes.of_block[number(merge)].get_or_insert(scope);
            }
            if let Some(target) = module.continue_target(block) {
                scope = scopes.open(scope);
                scopes.of_block[number(block)] = Some(scope);
                let continuing = scopes.open(scope);
                scopes.of_block[number(target)].get_or_insert(continuing);
            }
            let forks = module.op(module.terminator(block)) != Op::Branch;
            for target in module.successors(block) {
                let entered = if forks { scopes.open(scope) } else { scope };
                scopes.of_block[number(target)].get_or_insert(entered);
            }
        }
        scopes
    }

    fn open(&mut self, parent: usize) -> usize {
        self.parents.push(parent);
        self.parents.len() - 1
    }

    /// Whether the values of the block numbered `home` are in scope in the block numbered `user`.
    fn sees(&self, user: usize, home: usize) -> bool {
        let [mut scope, home] = [user, home].map(|block| self.of_block[block].unwrap_or(0));
        while scope > home {
            scope = self.parents[scope];
        }
        scope == home
    }
}
