//! Recognises the selections that can be flattened.

use std::iter::successors;

use super::phis::obey_selectable;
use super::wrapper::{can_be_wrapped, needs_placeholder, needs_wrapper};
use crate::analysis::Blocks;
use crate::ir::Version;
use crate::transformations::prelude::*;

/// A selection whose arms are plain chains of blocks.
pub(crate) struct Diamond {
    pub(super) header: Block,
    pub(super) condition: Id,
    /// The true arm, then the false one. Either may be empty.
    pub(super) arms: [Blocks; 2],
    /// Where the arms meet, which may be ahead of the merge block.
    pub(super) convergence: Block,
}

impl Diamond {
    /// The selection that `header` heads, if it can be flattened given the ids and types for that.
    pub fn find(module: &Module, facts: &Facts, header: Block, notes: &mut Notes) -> Result<Diamond, Skip> {
        let branch = module.terminator(header);
        let is_selection = module.op(branch) == Op::BranchConditional && !module.is_loop_header(header);
        let merge = module.merge_block(header).filter(|_| is_selection).or_skip("the block does not head an if")?;
        let condition = module.operand(branch, 0);
        require(!facts.is_irrelevant(module, condition), "the condition is irrelevant")?;
        let is_closed = module.dominates(header, merge) && module.post_dominates(merge, header);
        require(is_closed, "the selection has another way in or out")?;
        let (if_true, convergence) = follow_arm(module, header, module.need_block(module.word(branch, 1))?)?;
        let (if_false, other_end) = follow_arm(module, header, module.need_block(module.word(branch, 2))?)?;
        require(convergence == other_end, "the arms do not meet")?;
        let diamond = Diamond { header, condition, arms: [if_true, if_false], convergence };

        let is_dead = facts.is_dead(module, header);
        require(is_dead || !diamond.blocks().any(|block| facts.is_dead(module, block)), "an arm is dead")?;
        for inst in diamond.code(module) {
            let id = module.result(inst);
            require(!facts.synonyms.mentions(id), "a value in an arm has synonyms")?;
            if needs_wrapper(module, inst) {
                require(can_be_wrapped(module, inst), "an arm has an instruction that cannot be wrapped")?;
                notes.obey(module.is_insertable_before(inst), Rule::ForbiddenPosition)?;
                if needs_placeholder(module, inst) {
                    obey_selectable(module, module.result_type(inst), notes)?;
                    notes.obey(!module.is_decorated(id), Rule::LostDecoration)?;
                }
            } else if module.op(inst).is_pure() && !is_dead {
                notes.obey(module.is_speculatable(facts, inst), Rule::Speculation)?;
            }
        }
        for ty in module.phis(convergence).map(|phi| module.result_type(phi)) {
            let is_composite = matches!(module.op_of(ty), Op::TypeMatrix | Op::TypeArray | Op::TypeStruct);
            let is_allowed =
                if is_composite { module.version() >= Version::V1_4 } else { module.shape(ty) != Type::Opaque };
            require(is_allowed, "no select can have the type of a phi")?;
        }
        notes.obey(diamond.has_no_other_edges(module, merge), Rule::BrokenStructure)?;
        Ok(diamond)
    }

    /// The instructions of both arms.
    pub fn code(&self, module: &Module) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| module.body(block))
    }

    /// The phis where the arms meet.
    pub fn phis(&self, module: &Module) -> impl Iterator<Item = Inst> {
        module.phis(self.convergence)
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.arms.iter().flatten().copied()
    }

    pub(super) fn has_arms(&self) -> bool {
        self.blocks().next().is_some()
    }

    /// Whether nothing else enters the arms or feeds the phis, and nothing after them relies on the merge instruction.
    fn has_no_other_edges(&self, module: &Module, merge: Block) -> bool {
        let has_break = || match module.predecessors(merge)[..] {
            [source] => module.branch_target(source).is_none(),
            _ => true,
        };
        self.blocks().all(|block| module.predecessors(block).len() == 1)
            && (!self.has_arms() || self.phis(module).all(|phi| module.phi_pairs(phi).len() == 2))
            && (self.convergence == merge || !has_break())
    }
}

/// The chain of blocks from `start` up to the first that post-dominates the header, and that block.
fn follow_arm(module: &Module, header: Block, start: Block) -> Result<(Blocks, Block), Skip> {
    let mut arm = Blocks::new();
    let chain = successors(Some(start), |&block| module.branch_target(block));
    for block in chain.take(module.blocks_ever(module.owner(header))) {
        let is_inside = Some(block) == module.merge_block(header) || module.nesting(block).construct == Some(header);
        require(is_inside, "an arm leaves the selection")?;
        if module.post_dominates(block, header) {
            return Ok((arm, block));
        }
        require(module.merge_instruction(block).is_none(), "an arm holds a construct")?;
        arm.push(block);
    }
    Err(Skip::Unmet("an arm branches"))
}
