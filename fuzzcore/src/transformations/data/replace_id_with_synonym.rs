//! Replaces a use of an id by another id that is known to hold the same bits.

use super::{Substitution, obey_variable_operand};
use crate::ir::Decoration;
use crate::log::ReplaceIdWithSynonym;
use crate::transformations::prelude::*;

impl Transformation for ReplaceIdWithSynonym {
    type Plan = Substitution;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Substitution, Skip> {
        let site = module.find_use(self.id_use_descriptor)?;
        let (old, (new, ty)) = (module.used(site), module.need_value(self.synonymous_id)?);
        require(facts.synonyms.are_synonymous(Datum::whole(old), Datum::whole(new)), "the ids are not synonyms")?;
        let is_compatible = module.are_compatible_at(module.op(site.user), site.index, module.type_of(old), ty);
        require(is_compatible, "the operand does not take the synonym's type")?;
        require(module.is_replaceable(facts, site), "the operand cannot be replaced")?;
        let block = module.block_of_use(site).filter(|_| module.is_available_at(new, site));
        let func = module.owner(block.ok_or(Skip::Unavailable(new))?);

        let is_like_constant = module.is_constant(new) && module.op_of(new) == module.op_of(old);
        if !is_like_constant {
            obey_variable_operand(module, site, notes)?;
        }
        notes.obey(!module.is_debug_info(site.user) && !module.is_unknown(site.user), Rule::Malformed)?;
        notes.obey(!module.summary(ty).has_opaque(), Rule::OpaqueSubstitute)?;
        notes.obey(!is_qualified(module, old) && !is_qualified(module, new), Rule::LostDecoration)?;
        notes.obey(module.may_use_in(new, func), Rule::Interface)?;
        // Outlining turns a synonym's source into a parameter, which a new call of a livesafe function sets freely.
        let may_follow_argument =
            facts.is_livesafe(module, func) && module.is_defined(facts, old) && !module.is_defined(facts, new);
        notes.obey(!may_follow_argument, Rule::BrokenClamp)?;
        Ok(Substitution { site, id: new })
    }

    fn apply(plan: Substitution, editor: &mut Editor, _: &mut Facts) {
        plan.apply(editor);
    }
}

/// Equations and phis make synonyms of decorated ids too, and these decorations say something about each use.
fn is_qualified(module: &Module, id: Id) -> bool {
    module.has_decoration(id, Decoration::NonUniform) || module.has_decoration(id, Decoration::RelaxedPrecision)
}
