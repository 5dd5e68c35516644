//! Finds operands to make synonyms for.
//!
//! A driver deletes a synonym that nothing uses. So a pass starts from an operand, builds a synonym where that
//! operand can reach it, and mostly puts it there at once.

use super::substitute;
use crate::log::InstructionDescriptor;
use crate::passes::prelude::*;

/// The other synonyms wait for `apply_id_synonyms`, which may use them far from where they were made.
const PERCENT_USED_AT_ONCE: u32 = 75;
/// How many instructions ahead of its use a synonym may be built.
const MAX_LEAD: usize = 12;
/// A synonym of a composite brings facts about each of its components.
pub(super) const MAX_SCALARS: u16 = 48;

/// An operand in live code, and a place before it where its value is available.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub site: Use,
    pub value: Id,
    pub ty: Id,
    pub point: Inst,
    pub before: Option<InstructionDescriptor>,
}

/// Operands whose type `suits`, and which a synonym could replace.
fn targets(g: &Generator, suits: impl Fn(&Module, Id) -> bool) -> Vec<Use> {
    g.uses(|module, site| {
        let (value, facts) = (module.used(site), g.facts());
        let ty = module.type_of(value);
        ty.is_some()
            && suits(module, ty)
            && module.summary(ty).scalars <= MAX_SCALARS
            && !matches!(module.op_of(value), Op::Function | Op::Undef | Op::ConstantNull)
            && !facts.is_in_dead_block(module, site.user)
            && facts.may_have_synonym(module, value)
            && takes_variable(g, site)
    })
}

/// Whether something other than a constant may be put in an operand, and its instruction has an effect or a use.
pub(crate) fn takes_variable(g: &Generator, site: Use) -> bool {
    let module = g.module();
    let result = module.result(site.user);
    (!result.is_some() || module.op(site.user) == Op::FunctionCall || module.uses(result).next().is_some())
        && !module.requires_constant(site)
        && !module.is_constant_lane_index(site)
        && module.is_replaceable(g.facts(), site)
}

impl Target {
    pub(super) fn of(g: &Generator, site: Use) -> Option<Target> {
        let module = g.module();
        let (value, last) = (module.used(site), module.point_before_use(site));
        let def = module.def(value)?;
        let lead = if g.random().coin() { 0 } else { g.random().below(MAX_LEAD) };
        let earlier = module.preceding(last).take(lead);
        let point = earlier.take_while(|&inst| inst != def && module.is_insertable_before(inst)).last().unwrap_or(last);
        let block = module.block_of(point)?;
        (!g.facts().is_dead(module, block) && module.is_reachable(block)).then(|| Target {
            site,
            value,
            ty: module.type_of(value),
            point,
            before: module.describe(point),
        })
    }

    /// Most of the time, puts `synonym` in the operand.
    fn offer(self, g: &mut Generator, synonym: Id) -> Option<()> {
        if g.random().chance(PERCENT_USED_AT_ONCE) { substitute(g, self.site, synonym) } else { Some(()) }
    }
}

/// Runs `build` for operands whose type `suits`, and offers each the synonym that it gives.
pub(crate) fn build_synonyms(
    g: &mut Generator,
    suits: impl Fn(&Module, Id) -> bool,
    build: impl Fn(&mut Generator, Target) -> Option<Id>,
) {
    for site in targets(g, suits) {
        if let Some(target) = Target::of(g, site)
            && let Some(synonym) = build(g, target)
        {
            target.offer(g, synonym);
        }
    }
}
