//! Adds a dead block behind a test of one of the program's own values, which on these inputs never leaves its range.

use super::{KnownRange, obey_knowledge_rules};
use crate::log::GuardWithKnownRange;
use crate::transformations::building::prelude::*;

impl Transformation for GuardWithKnownRange {
    type Plan = (Run, Inst, Id, KnownRange);

    const STATES_AN_OBSERVATION: bool = true;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let (range, point) = (KnownRange::new(self.low, self.high)?, module.find(self.before)?);
        need_live(module, facts, need_cut(module, point)?)?;
        let (value, ty) = module.need_available(self.value_id, point)?;
        require(module.int(ty).is_some_and(|int| int.width == 32), "the value is no 32-bit integer")?;
        obey(!module.is_decorated(value), Rule::LostDecoration)?;
        obey_knowledge_rules(facts, notes, self.inputs_hash)?;
        Ok((Run::new(module, self.first_fresh_id)?, point, value, range))
    }

    fn apply((run, point, value, KnownRange { low, high }): Self::Plan, editor: &mut Editor, facts: &mut Facts) {
        let b = &mut Builder::new(editor, facts, run);
        let (_, rest) = b.cut(point);
        let dead = b.block_before(rest);
        let is_outside = b.compute(value, |x| match (x.to(Int::U32), low) {
            (x, _) if low == high => x.compare(Op::INotEqual, low),
            (x, 0) => x.compare(Op::UGreaterThan, high),
            (x, _) => (x - low).compare(Op::UGreaterThan, high - low),
        });
        b.selection(is_outside, [dead, rest], rest);
        b.link(dead, rest);
        b.mark_dead(dead);
    }

    fn fresh_ids(&self) -> FreshIds {
        Run::ends(self.first_fresh_id)
    }
}
