//! Changes the value that a phi takes from a dead block. Control never arrives from there.

use super::phis::{index_of_value_from, obey_usable};
use crate::log::ReplaceOpphiIdFromDeadPredecessor;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    site: Use,
    replacement: Id,
}

impl Transformation for ReplaceOpphiIdFromDeadPredecessor {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let phi = module.def_as(Id(self.opphi_id), Op::Phi).ok_or(Skip::WrongSort(Id(self.opphi_id), "phi"))?;
        let parent = module.need_block(self.pred_label_id)?;
        require(facts.is_dead(module, parent), "the block is not dead")?;
        let index = index_of_value_from(module, phi, parent).or_skip("the block is not a parent of the phi")?;
        let (replacement, ty) = module.need_available(self.replacement_id, module.terminator(parent))?;
        require(ty == module.result_type(phi), "the replacement lacks the type of the phi")?;
        obey_usable(module, replacement, parent, notes)?;
        Ok(Plan { site: Use { user: phi, index }, replacement })
    }

    fn apply(Plan { site, replacement }: Plan, editor: &mut Editor, _: &mut Facts) {
        editor.set_operand(site.user, site.index, replacement);
    }
}
