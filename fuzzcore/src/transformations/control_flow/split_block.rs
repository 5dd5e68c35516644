//! Cuts a block in two. The first half branches straight to the second, so the same instructions run in order.

use super::phis::phis_of;
use crate::analysis::Growth;
use crate::log::SplitBlock;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    block: Block,
    point: Inst,
    label: FreshId,
}

impl Transformation for SplitBlock {
    type Plan = Plan;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let label = module.fresh(self.fresh_id)?;
        let point = module.find(self.instruction_to_split_before)?;
        let block = module.block_of(point).ok_or(Skip::NoSuchInstruction)?;
        require(!module.is_loop_header(block), "the block is a loop header")?;
        let is_single_phi = module.op(point) == Op::Phi && module.phi_pairs(point).len() == 1;
        require(is_single_phi || module.is_insertable_before(point), "the block cannot be split there")?;
        obey_cut_rules(module, notes, point, block)?;
        Ok(Plan { block, point, label })
    }

    fn apply(Plan { block, point, label }: Plan, editor: &mut Editor, facts: &mut Facts) {
        let second = editor.grow(Growth::Split, block, |editor| {
            let second = editor.split_before(point, label);
            editor.push(block, Instruction::branch(label));
            second
        });
        for phi in phis_of(editor, second) {
            editor.set_operand(phi, 1, editor.label(block));
        }
        if facts.is_dead(editor, block) {
            facts.mark_dead(editor, label.id());
        }
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}

/// What has to hold for `point` and the rest of its `block` to become another block.
pub(crate) fn obey_cut_rules(module: &Module, notes: &mut Notes, point: Inst, block: Block) -> Result<(), Skip> {
    let is_used_later = |inst| {
        let is_later = |user| module.block_of(user) == Some(block) && module.rank(user) >= module.rank(point);
        module.uses(module.result(inst)).any(|site| is_later(site.user))
    };
    let mut sampled_images = module.preceding(point).filter(|&inst| module.op(inst) == Op::SampledImage);
    require(!sampled_images.any(is_used_later), "a sampled image would leave its block")?;
    // The marker that ties a function to its debug description has to stay in the entry block.
    let moves_marker = module.prev_block(block).is_none()
        && module.onward(point).any(|inst| module.is_debug_function_definition(inst));
    notes.obey(!moves_marker, Rule::ForbiddenPosition)
}
