//! Changes the hint on whether to flatten a selection. A hint has no effect on results.

use crate::ir::spirv::SelectionControl;
use crate::log::SetSelectionControl;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    merge: Inst,
    control: u32,
}

impl Transformation for SetSelectionControl {
    type Plan = Plan;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let merge = module.merge_instruction(module.need_block_around(self.block_id)?);
        let merge = merge.filter(|&merge| module.op(merge) == Op::SelectionMerge);
        let merge = merge.or_skip("the block is not a selection header")?;
        let control = SelectionControl::from_bits(self.selection_control);
        notes.obey(control.is_some_and(|control| !control.is_all()), Rule::Malformed)?;
        Ok(Plan { merge, control: self.selection_control })
    }

    fn apply(Plan { merge, control }: Plan, editor: &mut Editor, _: &mut Facts) {
        editor.set_operand(merge, 1, control);
    }
}
