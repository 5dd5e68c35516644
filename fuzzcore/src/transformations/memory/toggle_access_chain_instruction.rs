//! Turns `OpAccessChain` into `OpInBoundsAccessChain` or back. They agree wherever the indices are in bounds.

use crate::log::ToggleAccessChainInstruction;
use crate::transformations::prelude::*;

impl Transformation for ToggleAccessChainInstruction {
    type Plan = (Inst, Op);

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<(Inst, Op), Skip> {
        let chain = module.find(self.instruction_descriptor)?;
        require(module.op(chain).is_access_chain(), "the instruction is not an access chain")?;
        if module.op(chain) == Op::InBoundsAccessChain {
            return Ok((chain, Op::AccessChain));
        }
        let is_provable = facts.is_in_dead_block(module, chain) || module.has_indices_in_bounds(facts, chain);
        notes.obey(is_provable, Rule::InBoundsPromise)?;
        Ok((chain, Op::InBoundsAccessChain))
    }

    fn apply((chain, op): (Inst, Op), editor: &mut Editor, _: &mut Facts) {
        let toggled =
            Instruction::value(op, editor.result_type(chain), editor.result(chain), editor.words(chain).into());
        editor.replace(chain, toggled);
    }
}
