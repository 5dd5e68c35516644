//! Exchanges two variables of a function. The order of declarations means nothing.

use crate::log::SwapFunctionVariables;
use crate::transformations::prelude::*;

impl Transformation for SwapFunctionVariables {
    /// In layout order.
    type Plan = [Inst; 2];

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<[Inst; 2], Skip> {
        let variable = |id| module.def_as(Id(id), Op::Variable).ok_or(Skip::WrongSort(Id(id), "variable"));
        let mut pair = [variable(self.result_id1)?, variable(self.result_id2)?];
        pair.sort_unstable_by_key(|&variable| module.rank(variable));
        let ([first, second], block) = (pair, module.block_of(pair[0]));
        require(block.is_some() && block == module.block_of(second), "they are not in one block")?;
        // Debug information may sit among the variables.
        let is_passed = |site: Use| module.block_of(site.user) == block && module.rank(site.user) < module.rank(second);
        notes.obey(!module.uses(module.result(first)).any(is_passed), Rule::UnavailableOperand)?;
        Ok(pair)
    }

    fn apply([first, second]: [Inst; 2], editor: &mut Editor, _: &mut Facts) {
        let Some(after) = editor.next(second).filter(|_| first != second) else {
            return;
        };
        editor.move_to(second, Position::Before(first));
        editor.move_to(first, Position::Before(after));
    }
}
