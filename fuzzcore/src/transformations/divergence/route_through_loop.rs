//! Makes an operand depend on a value that leaves a new loop, which invocations may leave after different trips.
//!
//! Within the loop a counter is uniform, and after it each invocation has to see the one from its own last trip.

use super::need_trips;
use crate::log::RouteThroughLoop;
use crate::log::route_through_loop::Form;
use crate::transformations::building::prelude::*;

impl Construction for RouteThroughLoop {
    type Found = (Operand, Hidden, Form);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        need_trips(self.most_trips)?;
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        need_cut(module, operand.point)?;
        Ok((operand, source, known(self.form)?))
    }

    fn build(&self, (operand, source, form): Self::Found, b: &mut Builder) {
        let (before, rest) = b.cut(operand.point);
        // The number of the last trip, from 0.
        let last = b.number_below(&source, self.most_trips);
        let header = b.block_before(rest);
        b.jump(header);
        let blocks = [before, header, rest];
        match form {
            Form::Counter => {
                let count = test_first(b, blocks, last);
                operand.replace(b, |b, value| tie_if_equal(b, value, count, last));
            }
            Form::Break => {
                let tripled = break_in_the_middle(b, blocks, last);
                operand.replace(b, |b, value| {
                    let expected = b.compute(last, |last| last * 3);
                    tie_if_equal(b, value, tripled, expected)
                });
            }
            Form::PreviousValue => {
                let count = test_last(b, blocks, last);
                operand.replace(b, |b, value| tie_if_equal(b, value, count, last));
            }
            Form::Swap => {
                test_last(b, blocks, last);
                let other = b.null(operand.ty);
                let [even, odd] = [operand.value, other].map(|first| b.phi(header, &[(first, before)]));
                b.extend_phi(even, odd, header);
                b.extend_phi(odd, even, header);
                operand.replace(b, |b, _| {
                    let is_odd = b.compute(last, |last| last.has_bit(0));
                    b.select(is_odd, odd, even)
                });
            }
        }
    }
}

fn tie_if_equal(b: &mut Builder, value: Id, actual: Id, expected: Id) -> Id {
    let zero = b.binary(Op::ISub, actual, expected);
    b.tie(value, zero)
}

/// `for (i = 0; i < last; i++);` gives `i`.
fn test_first(b: &mut Builder, [before, header, rest]: [Block; 3], last: Id) -> Id {
    let latch = b.block_before(rest);
    let (count, _) = b.counter(before, header, latch);
    b.jump(header);
    b.enter(header);
    let goes_on = b.compare(Op::ULessThan, count, last);
    b.loop_merge(rest, latch);
    b.fork(goes_on, latch, rest);
    count
}

/// `for (i = 0; ; i++) { j = 3 * i; if (i >= last) break; }` gives `j`.
fn break_in_the_middle(b: &mut Builder, [before, header, rest]: [Block; 3], last: Id) -> Id {
    let [body, leaving, staying, latch] = b.blocks_before(rest);
    let (count, _) = b.counter(before, header, latch);
    b.jump(header);
    b.enter(header);
    b.loop_merge(rest, latch);
    b.jump(body);
    b.enter(body);
    let tripled = b.compute(count, |count| count * 3);
    let is_done = b.compare(Op::UGreaterThanEqual, count, last);
    b.selection(is_done, [leaving, staying], staying);
    b.link(leaving, rest);
    b.link(staying, latch);
    tripled
}

/// A loop of one block, which gives the count from before its last increment.
fn test_last(b: &mut Builder, [before, header, rest]: [Block; 3], last: Id) -> Id {
    let (count, next) = b.counter(before, header, header);
    let goes_on = b.compare(Op::ULessThanEqual, next, last);
    b.loop_merge(rest, header);
    b.fork(goes_on, header, rest);
    count
}
