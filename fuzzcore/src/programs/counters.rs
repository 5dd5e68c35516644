//! Draws the counters that make loops end.

use super::composer::{Composer, Spread, Value};
use super::integers::Reading;
use super::swarm::Trait;
use super::types::{Scalar, Ty};
use crate::ir::Op;

/// A counter starts at `start`, becomes `counter STEP by`, and the loop goes on while `counter TEST limit`.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub start: Value,
    pub step: Op,
    pub by: Value,
    pub test: Op,
    pub limit: Value,
    /// The test fails after at least one step and at most this many.
    pub steps: u32,
}

fn stepped(step: Op, scalar: Scalar, counter: u64, by: u64) -> u64 {
    let next = match step {
        Op::IAdd => counter.wrapping_add(by),
        Op::ISub => counter.wrapping_sub(by),
        Op::IMul => counter.wrapping_mul(by),
        Op::ShiftLeftLogical => counter << by,
        Op::ShiftRightLogical => counter >> by,
        _ => (scalar.signed(counter) >> by) as u64,
    };
    next & scalar.mask()
}

fn passes(test: Op, scalar: Scalar, counter: u64, limit: u64) -> bool {
    let order =
        if scalar.is_signed() { scalar.signed(counter).cmp(&scalar.signed(limit)) } else { counter.cmp(&limit) };
    match test {
        Op::IEqual => order.is_eq(),
        Op::INotEqual => order.is_ne(),
        Op::ULessThan | Op::SLessThan => order.is_lt(),
        Op::ULessThanEqual | Op::SLessThanEqual => order.is_le(),
        Op::UGreaterThan | Op::SGreaterThan => order.is_gt(),
        _ => order.is_ge(),
    }
}

impl Composer {
    /// A counter of at most `steps`, which is 3 or more.
    pub fn any_counter(&mut self, spread: Spread, steps: u32) -> Counter {
        let scalar = if self.has(Trait::OddCounters) { self.any_number() } else { self.any_word() };
        match scalar.is_float() {
            true => self.float_counter(scalar.lanes(1), steps),
            false if self.random.chance(45) => {
                self.limited(spread, |this| this.computed_counter(scalar.lanes(1), steps))
            }
            false => self.known_counter(scalar, steps),
        }
    }

    /// From 0 to below `count`.
    pub fn plain_counter(&mut self, count: u32) -> Counter {
        let [start, by, limit] = [0, 1, count].map(|number| self.word(number));
        Counter { start, step: Op::IAdd, by, test: Op::ULessThan, limit, steps: count }
    }

    fn float_counter(&mut self, ty: Ty, steps: u32) -> Counter {
        let (by, steps) = (self.random.one_of([0.5, 1.0]), steps.min(4));
        let first = self.random.one_of([0.0, -1.0, -1.5]);
        let last = first + by * f64::from(self.between(1, steps)) - 0.5;
        let [start, by, limit] = [first, by, last].map(|number| self.float(ty, number));
        Counter {
            start,
            step: Op::FAdd,
            by,
            test: self.random.one_of([Op::FOrdLessThan, Op::FOrdLessThanEqual]),
            limit,
            steps,
        }
    }

    /// A counter with an end that depends on the data.
    fn computed_counter(&mut self, ty: Ty, steps: u32) -> Counter {
        let reading = Reading { is_signed: ty.scalar().is_signed(), ty };
        let (mask, value) = (if steps >= 7 && self.random.coin() { 7 } else { 3 }, self.expression(ty, 1));
        let (few, [zero, one]) = (self.with(Op::BitwiseAnd, value, mask), [0, 1].map(|bits| self.splat(ty, bits)));
        let less = reading.pick(Op::ULessThan, Op::SLessThan);
        let upward = Counter { start: zero, step: Op::IAdd, by: one, test: less, limit: few, steps: mask as u32 };
        match self.random.below(4) {
            0 => Counter { start: few, limit: self.splat(ty, mask), ..upward },
            1 => {
                let (start, test) = (self.with(Op::BitwiseOr, few, 1), reading.pick(Op::INotEqual, Op::SGreaterThan));
                Counter { start, step: Op::ISub, test, limit: zero, ..upward }
            }
            2 if self.has(Trait::OddCounters) => {
                let step = reading.pick(Op::ShiftRightLogical, Op::ShiftRightArithmetic);
                Counter { start: few, step, test: Op::INotEqual, limit: zero, ..upward }
            }
            _ => upward,
        }
    }

    /// Draws counters until one is seen to end in time.
    fn known_counter(&mut self, scalar: Scalar, most: u32) -> Counter {
        let (ty, is_odd) = (scalar.lanes(1), self.has(Trait::OddCounters));
        let reading = Reading { is_signed: scalar.is_signed(), ty };
        let right = reading.pick(Op::ShiftRightLogical, Op::ShiftRightArithmetic);
        loop {
            let small = u64::from(self.between(1, 3));
            let (start, (step, by)) = match is_odd {
                true => {
                    let (near, far) =
                        (self.any_bits(scalar).wrapping_sub(self.between(0, 3).into()), self.any_bits(scalar));
                    let steps = [
                        (Op::IAdd, small),
                        (Op::ISub, small),
                        (Op::IAdd, far),
                        (Op::IMul, small + 1),
                        (Op::ShiftLeftLogical, small),
                        (right, small),
                    ];
                    (near & scalar.mask(), self.random.one_of(steps))
                }
                false => self.random.one_of([
                    (0, (Op::IAdd, 1)),
                    (0, (Op::IAdd, 1)),
                    (1, (Op::IAdd, small)),
                    (7, (Op::ISub, small)),
                ]),
            };
            let values: Vec<_> = std::iter::successors(Some(start), |&value| Some(stepped(step, scalar, value, by)))
                .take(most as usize + 1)
                .collect();
            let near = values[self.random.below(values.len())];
            let (limit, test) = (
                near.wrapping_add(self.random.one_of([0, 0, 1, !0])) & scalar.mask(),
                self.integer_comparison(reading),
            );
            let Some(steps) = (1..=most).find(|&index| !passes(test, scalar, values[index as usize], limit)) else {
                continue;
            };
            if steps > 1 && passes(test, scalar, start, limit) || self.random.chance(4) {
                let [start, by, limit] = [start, by, limit].map(|bits| match self.random.chance(12) {
                    true => self.opaque(scalar, bits),
                    false => self.splat(ty, bits),
                });
                return Counter { start, step, by, test, limit, steps };
            }
        }
    }
}
