//! Replaces a use of an id whose value cannot affect the result by any other value of its type.

use super::{Substitution, obey_variable_operand};
use crate::log::ReplaceIrrelevantId;
use crate::transformations::prelude::*;

impl Transformation for ReplaceIrrelevantId {
    type Plan = Substitution;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Substitution, Skip> {
        let site = module.find_use(self.id_use_descriptor)?;
        let (old, (new, ty)) = (module.used(site), module.need_value(self.replacement_id)?);
        require(facts.is_irrelevant(module, old), "the id is not irrelevant")?;
        require(module.type_of(old) == ty, "the replacement has another type")?;
        require(module.is_replaceable(facts, site), "the operand cannot be replaced")?;
        let is_initializer = module.op(site.user) == Op::Variable;
        require(!is_initializer || module.is_constant(new), "an initializer must be a constant")?;
        let block = module.block_of_use(site).filter(|_| module.is_available_at(new, site));
        let block = block.ok_or(Skip::Unavailable(new))?;

        if !is_initializer {
            obey_variable_operand(module, site, notes)?;
        }
        notes.obey(!module.summary(ty).has_opaque(), Rule::OpaqueSubstitute)?;
        if !facts.is_dead(module, block) {
            notes.obey(module.takes_any_value(facts, site), Rule::BrokenClamp)?;
            notes.obey(module.is_defined(facts, new), Rule::UndefinedValue)?;
            notes.obey(module.is_constant(new) || !steers_convergent_code(module, site.user), Rule::Divergence)?;
        }
        Ok(Substitution { site, id: new })
    }

    fn apply(plan: Substitution, editor: &mut Editor, _: &mut Facts) {
        plan.apply(editor);
    }
}

/// Whether `user` is a branch that decides which invocations reach a convergent instruction together.
fn steers_convergent_code(module: &Module, user: Inst) -> bool {
    let Some(header) = module.block_of(user).filter(|_| module.op(user) == Op::BranchConditional) else {
        return false;
    };
    let (func, merge) = (module.owner(header), module.merge_block(header));
    let is_inside = |&block: &Block| {
        merge.is_none_or(|merge| block != header && module.dominates(header, block) && !module.dominates(merge, block))
    };
    let mut code = module.blocks(func).filter(is_inside).flat_map(|block| module.body(block));
    module.is_convergent_function(func) && code.any(|inst| module.is_convergent(inst))
}
