//! Turns `if (c) A; B` into a switch whose case `A` falls through into the case `B`. The edges stay as they are.

use super::selections::Selection;
use crate::log::ConvertConditionalToFallThrough;
use crate::transformations::building::prelude::*;

impl Construction for ConvertConditionalToFallThrough {
    /// With the position of the arm among the targets.
    type Found = (Selection, usize, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let selection @ Selection { header, merge, .. } = Selection::conditional(module, facts, self.header_id)?;
        let skipping = selection.targets.iter().position(|&target| target == merge).or_skip("the if has two arms")?;
        let falls_through = match module.predecessors(merge)[..] {
            [first, last] => {
                first == header
                    && module.branch_target(last).is_some()
                    && module.nesting(last).construct == Some(header)
            }
            _ => false,
        };
        require(falls_through && !module.is_continue_target(merge), "the arm does not simply end at the merge block")?;
        need_cut(module, module.end_of(merge))?;
        // Invocations need no longer meet again before the old merge block.
        obey(!module.body(merge).any(|inst| module.is_convergent(inst)), Rule::Divergence)?;
        Ok((selection, 1 - skipping, Hidden::find(module, facts, &self.source, header)?))
    }

    fn build(&self, (selection, arm, source): Self::Found, b: &mut Builder) {
        let (_, rest) = b.cut(b.end_of(selection.merge));
        b.jump(rest);
        selection.switch_on(b, [1, 0], if self.arm_is_default { arm } else { 1 - arm }, &source, rest);
    }
}
