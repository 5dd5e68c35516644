//! Changes a function's control mask. Its hints leave meaning alone, and its promises may only be withdrawn.

use crate::ir::spirv::FunctionControl;
use crate::log::SetFunctionControl;
use crate::transformations::prelude::*;

impl Transformation for SetFunctionControl {
    type Plan = (Inst, u32);

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let def = module.function_def(module.need_function(self.function_id)?);
        let mask = FunctionControl::from_bits_retain(self.function_control);
        let added = mask - FunctionControl::from_bits_retain(module.word(def, 0));
        require(!added.intersects(FunctionControl::PURE | FunctionControl::CONST), "the mask adds a promise")?;
        let hints = FunctionControl::INLINE | FunctionControl::DONT_INLINE;
        notes.obey(hints.contains(added) && !mask.contains(hints), Rule::Malformed)?;
        Ok((def, self.function_control))
    }

    fn apply((def, mask): Self::Plan, editor: &mut Editor, _: &mut Facts) {
        editor.set_operand(def, 0, mask);
    }
}
