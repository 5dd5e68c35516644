//! Runs the first few trips of a loop in a copy, and the others in the loop itself. Invocations may change over after
//! different trips, since none depends on another.

use super::loop_copy::{LoopCopy, Plan};
use super::loops::Loop;
use crate::log::SplitLoop;
use crate::transformations::building::prelude::*;

impl Transformation for SplitLoop {
    type Plan = Plan<(Hidden, u32)>;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        require(self.most_trips > 0, "the copy would have no trip")?;
        let original = Loop::find(module, facts, self.header_id)?;
        original.need_resumable(module, facts)?;
        let source = Hidden::find(module, facts, &self.source, original.header)?;
        let (copy, run) = LoopCopy::plan(module, notes, original, &self.copy_id, self.first_fresh_id)?;
        Ok((copy, run, (source, self.most_trips)))
    }

    fn apply((copy, run, (source, most_trips)): Self::Plan, editor: &mut Editor, facts: &mut Facts) {
        copy.run_ahead(&mut Builder::new(editor, facts, run), |b, header, latch| {
            let (zero, mut entries) = (b.uint(0), b.distinct_predecessors(header));
            entries.retain(|entry| *entry != latch);
            let trip = b.phi(header, &entries.iter().map(|&entry| (zero, entry)).collect::<Vec<_>>());
            let next = b.compute(trip, |trip| trip + 1);
            b.extend_phi(trip, next, latch);
            let last = b.number_below(&source, most_trips);
            b.compare(Op::ULessThan, trip, last)
        });
    }

    fn fresh_ids(&self) -> FreshIds {
        LoopCopy::fresh_ids(&self.copy_id, self.first_fresh_id)
    }

    fn completed(&self, (copy, ..): &Self::Plan) -> Self {
        SplitLoop { copy_id: copy.pairs(), ..self.clone() }
    }
}
