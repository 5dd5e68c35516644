//! Records as dead a block that never runs on these inputs, so that other kinds may fill it with anything. The module
//! does not change.

use super::obey_knowledge_rules;
use crate::log::MarkUnrunBlock;
use crate::transformations::building::prelude::*;

impl Transformation for MarkUnrunBlock {
    type Plan = Id;

    const STATES_AN_OBSERVATION: bool = true;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Id, Skip> {
        let block = module.need_block(self.block_id)?;
        need_live(module, facts, block)?;
        obey_knowledge_rules(facts, notes, self.inputs_hash)?;
        Ok(Id(self.block_id))
    }

    fn apply(label: Id, editor: &mut Editor, facts: &mut Facts) {
        facts.mark_dead(editor, label);
    }
}
