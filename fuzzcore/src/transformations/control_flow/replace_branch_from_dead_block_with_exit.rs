//! Ends a dead block with a return, `OpKill` or `OpUnreachable` instead of its branch. The block never runs.

use super::phis::{index_of_value_from, obey_usable, phis_of};
use crate::ir::ExecutionModel;
use crate::log::ReplaceBranchFromDeadBlockWithExit;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    block: Block,
    successor: Block,
    exit: Instruction,
}

impl Transformation for ReplaceBranchFromDeadBlockWithExit {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let block = module.need_block_around(self.block_id)?;
        require(facts.is_dead(module, block), "the block is not dead")?;
        let successor = module.branch_target(block).or_skip("the block does not end in OpBranch")?;
        require(module.predecessors(successor).len() >= 2, "the successor has no other predecessor")?;

        let op = Op::from_u32(self.opcode).filter(|op| op.is_terminator()).or_skip("the opcode ends no block")?;
        let return_type = module.return_type(module.owner(block));
        let mut operands = Operands::new();
        match op {
            Op::Kill => require(may_kill(module), "only fragment shaders can be killed")?,
            Op::Return => require(module.shape(return_type) == Type::Void, "the function returns a value")?,
            Op::ReturnValue => {
                let (value, ty) = module.need_available(self.return_value_id, module.terminator(block))?;
                require(ty == return_type, "the value lacks the return type")?;
                notes.obey(module.shape(ty) != Type::Void, Rule::Malformed)?;
                obey_usable(module, value, block, notes)?;
                operands.push(value.0);
            }
            _ => notes.obey(op == Op::Unreachable, Rule::Malformed)?,
        }

        require(!module.nesting(block).in_continue_construct, "the block is in a continue construct")?;
        let rerouted = module.rerouted(block, &[]);
        require(rerouted.keeps_dominance(), "a definition would no longer dominate its use")?;
        notes.obey(module.merge_instruction(block).is_none(), Rule::ExitFromHeader)?;
        notes.obey(rerouted.keeps_layout(), Rule::BrokenStructure)?;
        Ok(Plan { block, successor, exit: Instruction::effect(op, operands) })
    }

    fn apply(Plan { block, successor, exit }: Plan, editor: &mut Editor, _: &mut Facts) {
        for phi in phis_of(editor, successor) {
            if let Some(index) = index_of_value_from(editor, phi, block) {
                editor.edit_operands(phi, |words| drop(words.drain(index..index + 2)));
            }
        }
        editor.replace(editor.terminator(block), exit);
    }
}

pub(crate) fn may_kill(module: &Module) -> bool {
    module.entry_points().all(|entry_point| module.execution_model(entry_point) == Some(ExecutionModel::Fragment))
}
