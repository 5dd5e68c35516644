//! Swaps an instruction with the next, which neither uses its result nor touches relevant memory that it touches.

use super::access::is_unqualified;
use super::effect::Effect;
use crate::log::MoveInstructionDown;
use crate::transformations::prelude::*;

impl Transformation for MoveInstructionDown {
    type Plan = (Inst, Inst);

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<(Inst, Inst), Skip> {
        let inst = module.find(self.instruction)?;
        let effect = Effect::of(module, inst).or_skip("the instruction's effect is not known")?;
        let has_room = |&next: &Inst| module.next(next).is_some_and(|after| module.is_insertable_before(after));
        let next = module.next(inst).filter(has_room).or_skip("nothing can follow the next instruction")?;
        require(
            module.id_operands(next).all(|(_, id)| id != module.result(inst)),
            "the next instruction uses the result",
        )?;
        let next_effect = Effect::of(module, next);
        if effect == Effect::default() || next_effect == Some(Effect::default()) {
            return Ok((inst, next));
        }
        let next_effect = next_effect.or_skip("the next instruction's effect is not known")?;
        require(commute(facts, effect, next_effect), "the two may touch the same memory")?;
        let is_ordered = |inst, effect: Effect| effect.is_atomic || !is_unqualified(module, inst);
        notes.obey(!is_ordered(inst, effect) && !is_ordered(next, next_effect), Rule::OrderedAccess)?;
        // spirv-fuzz lets a copy from irrelevant memory pass another write, which may have the same target.
        let is_relevant = |target: Option<Id>| target.is_some_and(|target| !facts.has_irrelevant_pointee(target));
        notes.obey(!is_relevant(effect.writes) || !is_relevant(next_effect.writes), Rule::OrderedAccess)?;
        Ok((inst, next))
    }

    fn apply((inst, next): (Inst, Inst), editor: &mut Editor, _: &mut Facts) {
        editor.move_to(inst, Position::After(next));
    }
}

fn commute(facts: &Facts, a: Effect, b: Effect) -> bool {
    let is_free = |target| facts.has_irrelevant_pointee(target);
    let conflicts = |reader: Effect, writer: Effect| {
        reader.reads.zip(writer.writes).is_some_and(|(read, written)| !is_free(read) && !is_free(written))
    };
    match (a.writes, b.writes) {
        _ if a.is_barrier || b.is_barrier => false,
        (None, None) => true,
        (Some(first), Some(second)) if is_free(first) || is_free(second) => true,
        _ => !conflicts(a, b) && !conflicts(b, a) && (a.reads.is_some() || b.reads.is_some()),
    }
}
