//! Rewrites `a op b` as `b op a`. The result keeps its id and value, so its uses and facts still hold.

use crate::log::SwapCommutableOperands;
use crate::transformations::prelude::*;

impl Transformation for SwapCommutableOperands {
    type Plan = Inst;

    fn plan(&self, module: &Module, _: &Facts, _: &mut Notes) -> Result<Inst, Skip> {
        let inst = module.find(self.instruction_descriptor)?;
        require(module.op(inst).is_commutative(), "the instruction is not commutative")?;
        Ok(inst)
    }

    fn apply(inst: Inst, editor: &mut Editor, _: &mut Facts) {
        let (lhs, rhs) = (editor.operand(inst, 0), editor.operand(inst, 1));
        editor.set_operand(inst, 0, rhs);
        editor.set_operand(inst, 1, lhs);
    }
}
