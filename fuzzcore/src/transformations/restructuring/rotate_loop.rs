//! Turns `while (c) body` into `if (c) do body while (c)`. The test runs as often as before, and at the same times.
//!
//! Both tests are copies. A value of the test that the body uses becomes a phi under its old id, so facts about it hold
//! for the whole of a trip.

use super::loops::{Loop, add_pair, take_pair};
use crate::log::{RotateLoop, UInt32Pair};
use crate::transformations::building::prelude::*;
use crate::transformations::control_flow::{phis_of, value_from};

const MAX_TEST: usize = 32;

pub(crate) struct Found {
    original: Loop,
    /// The block whose branch may leave the loop: the header, or the one after it.
    decider: Block,
    body: Block,
    /// What runs from the header's phis up to that branch.
    test: Vec<Inst>,
    /// The results of the test that the rest of the loop uses.
    kept: Vec<Id>,
}

impl Construction for RotateLoop {
    type Found = Found;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Found, Skip> {
        let original @ Loop { header, merge, latch, .. } = Loop::find(module, facts, self.header_id)?;
        let decider = module.branch_target(header).unwrap_or(header);
        let is_plain = decider == header
            || (module.merge_instruction(decider).is_none()
                && module.phis(decider).next().is_none()
                && module.blocks_leading_to(decider).all(|source| source == header));
        let body = match module.successors(decider).collect::<Vec<_>>()[..] {
            [first, second] if is_plain && (first == merge) != (second == merge) => {
                Some(if first == merge { second } else { first })
            }
            _ => None,
        };
        let body = body.filter(|_| module.op(module.terminator(decider)) == Op::BranchConditional);
        let body = body.filter(|_| module.branch_target(latch).is_some() && latch != header);
        let body = body.or_skip("the loop does not test at its start alone")?;

        let blocks = [header].into_iter().chain((decider != header).then_some(decider));
        let code = blocks.flat_map(|block| module.body(block).take_while(move |&inst| inst != module.end_of(block)));
        let test: Vec<Inst> = code.filter(|&inst| module.op(inst) != Op::Phi).collect();
        let is_simple = |&inst: &Inst| module.op(inst) != Op::FunctionCall && !module.is_debug_info(inst);
        require(test.len() <= MAX_TEST && test.iter().all(is_simple), "the test is too long, or has a call")?;
        obey(!test.iter().any(|&inst| module.is_decorated(module.result(inst))), Rule::LostDecoration)?;
        // Each use of a phi in the test becomes a use of its value.
        let is_free = |phi| value_from(module, phi, latch).is_some_and(|value| facts.is_recorded_irrelevant(value));
        obey(!module.phis(header).any(is_free), Rule::SplitIrrelevant)?;
        let is_outside = |site: Use| !test.contains(&site.user) && site.user != module.terminator(decider);
        let kept = Escaping::find(module, test.iter().copied(), is_outside)?.iter().map(|kept| kept.value).collect();
        Ok(Found { original, decider, body, test, kept })
    }

    fn build(&self, Found { original, decider, body, test, kept }: Found, b: &mut Builder) {
        let Loop { header, merge, continue_target, latch, .. } = original;
        let exit_phis = original.close(b);
        let leaving: Vec<_> = exit_phis.iter().map(|&phi| take_pair(b, phi, decider).unwrap_or_default()).collect();
        let inner_merge = original.move_merge(b, &exit_phis);
        let guard = b.block_before(header);
        original.enter_at(b, guard);

        let (mut at_guard, mut at_latch) = (Vec::new(), Vec::new());
        b.enter(guard);
        for phi in phis_of(b, header) {
            let (id, back) = (b.result(phi), take_pair(b, phi, latch).unwrap_or_default());
            let entering = b.value(Op::Phi, b.result_type(phi), b.words(phi).into());
            let pairs = operands![entering, b.label(guard), back, b.label(latch)];
            b.editor.edit_operands(phi, |words| *words = pairs);
            at_guard.push(UInt32Pair { first: id.0, second: entering.0 });
            at_latch.push(UInt32Pair { first: id.0, second: back.0 });
        }
        let (condition, stays_if) = (b.operand(b.terminator(decider), 0), b.successors(decider).next() == Some(body));
        let targets = |exit| if stays_if { [header, exit] } else { [exit, header] };
        let first = copy_test(b, &test, at_guard);
        b.selection(first.apply(condition), targets(merge), merge);
        b.reopen(latch);
        let again = copy_test(b, &test, at_latch);
        b.fork(again.apply(condition), targets(inner_merge)[0], targets(inner_merge)[1]);

        for (phi, value) in exit_phis.into_iter().zip(leaving) {
            b.extend_phi(b.operand(phi, 0), again.apply(value), latch);
            add_pair(b, phi, first.apply(value), guard);
        }
        for inst in test {
            let id = b.result(inst);
            b.editor.delete(inst);
            if kept.contains(&id) {
                b.define_phi(id, header, &[(first.apply(id), guard), (again.apply(id), latch)]);
            }
        }
        b.reopen(header);
        b.loop_merge(inner_merge, continue_target);
        if decider != header {
            b.jump(decider);
            b.reopen(decider);
        }
        b.jump(body);
    }
}

/// Adds a copy of the test in which the header's phis have the given values, and gives what each id has become.
fn copy_test(b: &mut Builder, test: &[Inst], mut renamed: Vec<UInt32Pair>) -> IdMap {
    let results: Vec<Id> = test.iter().map(|&inst| b.result(inst)).filter(|id| id.is_some()).collect();
    renamed.extend(results.into_iter().map(|id| UInt32Pair { first: id.0, second: b.id().0 }));
    let renaming = IdMap::new(&renamed);
    test.iter().for_each(|&inst| b.add(b.copy(inst).renamed(|id| renaming.apply(id))));
    renaming
}
