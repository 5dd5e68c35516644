//! Runs the first trip of a loop in a copy, which never takes its back edge. The loop goes on from there, unless that
//! trip left it.

use super::loop_copy::{LoopCopy, Plan};
use super::loops::Loop;
use crate::log::PeelLoop;
use crate::transformations::building::prelude::*;

impl Transformation for PeelLoop {
    type Plan = Plan<()>;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let original = Loop::find(module, facts, self.header_id)?;
        original.need_resumable(module, facts)?;
        let (copy, run) = LoopCopy::plan(module, notes, original, &self.copy_id, self.first_fresh_id)?;
        Ok((copy, run, ()))
    }

    fn apply((copy, run, ()): Self::Plan, editor: &mut Editor, facts: &mut Facts) {
        copy.run_ahead(&mut Builder::new(editor, facts, run), |b, _, _| b.truth(false));
    }

    fn fresh_ids(&self) -> FreshIds {
        LoopCopy::fresh_ids(&self.copy_id, self.first_fresh_id)
    }

    fn completed(&self, (copy, ..): &Self::Plan) -> Self {
        PeelLoop { copy_id: copy.pairs(), ..*self }
    }
}
