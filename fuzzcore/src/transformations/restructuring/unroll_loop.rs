//! Runs two trips of a loop for each back edge: a copy of the body, then the body itself. Each keeps its exits.
//!
//! Where the body continues early, its copy goes in a switch with only a default, and breaks out of that instead.

use super::loop_copy::{LoopCopy, Plan};
use super::loops::{Loop, add_pair, take_pair};
use crate::log::UnrollLoop;
use crate::transformations::building::prelude::*;

impl Transformation for UnrollLoop {
    /// With whether the body continues early.
    type Plan = Plan<bool>;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let original @ Loop { header, merge, continue_target, .. } = Loop::find(module, facts, self.header_id)?;
        let is_apart = continue_target != header && !module.is_merge_block(continue_target);
        require(is_apart, "the continue target has another role")?;
        let mut entered = module.successors(header).filter(|&next| next != merge && next != continue_target);
        require(entered.nth(1).is_none(), "the header chooses between two parts of the body")?;
        let sources = module.predecessors(continue_target);
        let mut continuing = sources.iter().filter(|&&source| !module.dominates(continue_target, source));
        let is_in_switch = |&source: &Block| {
            source != header
                && (module.nesting(source).switch_header.is_some()
                    || module.op(module.terminator(source)) == Op::Switch)
        };
        require(!sources.iter().any(is_in_switch), "the body continues from inside a switch")?;
        let ends_plainly = |&source: &Block| {
            module.branch_target(source).is_some()
                && (source == header || module.nesting(source).construct == Some(header))
        };
        let continues_early = !(continuing.next().is_some_and(ends_plainly) && continuing.next().is_none());
        let (copy, run) = LoopCopy::plan(module, notes, original, &self.copy_id, self.first_fresh_id)?;
        Ok((copy, run, continues_early))
    }

    fn apply((copy, run, continues_early): Self::Plan, editor: &mut Editor, facts: &mut Facts) {
        let b = &mut Builder::new(editor, facts, run);
        let Loop { header: second, merge, continue_target, latch, .. } = copy.original;
        for phi in copy.insert(b) {
            let pairs = b.phi_pairs(phi).flat_map(|(value, parent)| [copy.value(value).0, copy.value(parent).0]);
            let pairs: Operands = pairs.collect();
            b.editor.edit_operands(phi, |words| words.extend(pairs));
        }
        let [header, first_continue, first_latch] = [second, continue_target, latch].map(|block| copy.block(b, block));
        for (phi, next) in copy.carried(b) {
            let (copied, back) = (b.def(copy.value(b.result(phi))), take_pair(b, phi, latch));
            if let Some((copied, back)) = copied.zip(back) {
                take_pair(b, copied, first_latch);
                add_pair(b, copied, back, latch);
            }
            let parent = b.label(first_latch);
            b.editor.edit_operands(phi, |words| *words = operands![next, parent]);
        }
        for (from, old, new) in [(first_latch, header, second), (latch, second, header)] {
            let (terminator, old, new) = (b.terminator(from), b.label(old), b.label(new));
            b.editor.replace_uses(old, new, |_, site| site.user == terminator);
        }
        b.editor.remove(b.editor.end_of(second));

        b.editor.remove(b.editor.end_of(header));
        let (_, body) = b.cut(b.terminator(header));
        b.loop_merge(merge, continue_target);
        if continues_early {
            let scope = b.block_before(body);
            b.jump(scope);
            b.enter(scope);
            let selector = b.uint(0);
            b.switch(selector, body, &[], first_continue);
        } else {
            b.jump(body);
        }
    }

    fn fresh_ids(&self) -> FreshIds {
        LoopCopy::fresh_ids(&self.copy_id, self.first_fresh_id)
    }

    fn completed(&self, (copy, ..): &Self::Plan) -> Self {
        UnrollLoop { copy_id: copy.pairs(), ..*self }
    }
}
