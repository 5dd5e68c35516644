//! Deletes the stores, and the calls whose results nothing uses, from a block that never runs on these inputs.

use super::obey_knowledge_rules;
use crate::ir::ExecutionModel;
use crate::log::PruneUnrunBlock;
use crate::transformations::building::prelude::*;

impl Transformation for PruneUnrunBlock {
    type Plan = Vec<Inst>;

    const STATES_AN_OBSERVATION: bool = true;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Vec<Inst>, Skip> {
        let block = module.need_block(self.block_id)?;
        require(module.census(module.owner(block)).unknown == 0, "the function has an unknown instruction")?;
        // Whether a shader has any write of an output matters, even if that never runs. Only a compute shader's
        // functions are sure to have none.
        let is_output =
            |pointer| module.pointer(module.type_of(pointer)).is_some_and(|it| it.class == StorageClass::Output);
        let is_spare = |&inst: &Inst| match module.op(inst) {
            Op::Store => !is_output(module.operand(inst, 0)),
            Op::FunctionCall => {
                module.uses(module.result(inst)).next().is_none()
                    && module.runs_only_in(module.owner(block), ExecutionModel::GLCompute)
            }
            _ => false,
        };
        let pruned: Vec<Inst> = module.body(block).filter(is_spare).collect();
        require(!pruned.is_empty(), "the block has nothing to delete")?;
        obey_knowledge_rules(facts, notes, self.inputs_hash)?;
        Ok(pruned)
    }

    fn apply(pruned: Vec<Inst>, editor: &mut Editor, _: &mut Facts) {
        pruned.into_iter().for_each(|inst| editor.delete(inst));
    }
}
