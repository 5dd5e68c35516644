//! Brings values to the outputs.
//!
//! A value becomes one word, in which each of its bits counts. That word goes to a slot of its own where it can, and
//! otherwise into one of a few sums, which are written as `main` returns.

use super::composer::{Composer, Value};
use super::grain::float_bits;
use super::palette::MOST_SCALARS;
use super::swarm::Trait;
use super::types::{Scalar, ScalarKind, Ty};
use super::variables::{Home, Role, Var};
use crate::ir::{Op, StorageClass};

/// A store to a buffer costs a driver more to compile than a sum does.
const MOST_SLOTS: u32 = 24;

impl Composer {
    /// Puts a value in scope, and sees to it that it reaches the outputs by the end of its region.
    pub fn hold(&mut self, value: Value) {
        if !self.assembler.module.is_known_constant(value.id) {
            self.frame.path.scope.push(value);
            self.frame.held.push((value, self.uses_of(value)));
        }
    }

    /// Phis do not count, since they may only lead back to each other.
    fn uses_of(&self, value: Value) -> usize {
        let module = &self.assembler.module;
        module.uses(value.id).filter(|site| module.op(site.user) != Op::Phi).count()
    }

    /// Observes the values that were held after the first `kept`, unless something else has come to need them.
    pub fn release(&mut self, kept: usize) {
        for (value, uses) in self.frame.held.split_off(kept) {
            if self.uses_of(value) == uses || self.random.chance(30) {
                self.observe(value);
            }
        }
    }

    pub fn observe(&mut self, value: Value) {
        self.observe_together(&[value]);
    }

    /// Makes one word of them all.
    pub fn observe_together(&mut self, values: &[Value]) {
        let Some(word) = self.digest_all(values.len(), |_, index| values[index]) else { return };
        let runs_once = self.frame.depth == 0;
        match self.resources.results {
            Some(results) if self.resources.slots < MOST_SLOTS && (runs_once || self.has(Trait::Probes)) => {
                let index = [self.slot_index(self.resources.slots)];
                self.resources.slots += 1;
                let word = if runs_once { word } else { self.folded_into(results, &index, word) };
                self.store(results, &index, word);
            }
            _ => self.add_to(self.any_sum(), word),
        }
    }

    fn folded_into(&mut self, home: Home, indices: &[Value], word: Value) -> Value {
        let old = self.load(home, indices, Ty::U32);
        self.fold(old, word)
    }

    pub fn any_sum(&self) -> Var {
        let sums = self.variables_where(|var, variable| variable.role == Role::Sum && self.is_writable(var));
        self.random.pick(&sums).expect("every function has a sum, and every loop carries one")
    }

    pub fn add_to(&mut self, sum: Var, word: Value) {
        let old = self.read(sum);
        let new = self.fold(old, word);
        self.write(sum, new);
    }

    /// A change in either word changes the result.
    fn fold(&mut self, sum: Value, word: Value) -> Value {
        if self.assembler.module.constant_word(sum.id) == Some(0) {
            return word;
        }
        let scaled = self.with(Op::IMul, sum, 31);
        self.binary(Op::IAdd, scaled, word)
    }

    /// Where this invocation's word of a slot is in the results.
    pub fn slot_index(&mut self, slot: u32) -> Value {
        let invocation = self.invocation();
        if slot == 0 {
            invocation
        } else {
            self.with(Op::IAdd, invocation, (slot * self.resources.invocations()).into())
        }
    }

    fn digest(&mut self, value: Value) -> Value {
        let value = if value.ty.is_lanes() { self.as_words(value) } else { value };
        let count = self.assembler.parts(value.ty).len();
        self.digest_all(count, |this, index| this.extract(value, &[index as u32])).unwrap_or(value)
    }

    fn digest_all(&mut self, count: usize, part: impl Fn(&mut Self, usize) -> Value) -> Option<Value> {
        (0..count).fold(None, |sum, index| {
            let part = part(self, index);
            let word = self.digest(part);
            Some(sum.map_or(word, |sum| self.fold(sum, word)))
        })
    }

    /// A `uint` for each lane. A float gives the number of its units, since the sign of a zero is the driver's choice.
    fn as_words(&mut self, value: Value) -> Value {
        let scalar = value.ty.scalar();
        if scalar.is_float() {
            let factor = float_bits(scalar, value.grain.unit.recip());
            let scaled = if value.grain.unit == 1.0 { value } else { self.with(Op::FMul, value, factor) };
            let units = self.op(Op::ConvertFToS, value.ty.of(Scalar::I32), &[scaled]);
            return self.convert(units, Scalar::U32);
        }
        if scalar.bits < 64 {
            return self.convert(value, Scalar::U32);
        }
        let low = self.convert(value, Scalar { kind: ScalarKind::Unsigned, bits: 64 });
        let high = self.with(Op::ShiftRightLogical, low, 32);
        let [high, low] = [high, low].map(|half| self.convert(half, Scalar::U32));
        self.fold(high, low)
    }

    /// Observes what the variables from `first` on still hold. Those in buffers are outputs as they are.
    pub fn observe_variables(&mut self, first: usize) {
        let is_buffer = |home: Home| matches!(home.class, StorageClass::Uniform | StorageClass::StorageBuffer);
        let unread = self.variables_where(|var, variable| {
            let is_lost = var.0 >= first && variable.role == Role::Data && !variable.home.is_some_and(is_buffer);
            is_lost && self.frame.path.bindings[var.0].is_unread
        });
        for var in unread {
            let variable = self.variable(var);
            let parts = self.assembler.parts(variable.ty);
            match variable.home {
                Some(home) if self.assembler.scalars_in(variable.ty) > 2 * MOST_SCALARS => {
                    self.for_each_index(parts.len() as u32, |this, index| {
                        let element = this.load(home, &[index], parts[0]);
                        this.observe(element);
                    });
                }
                _ => {
                    let value = self.read(var);
                    self.observe(value);
                }
            }
        }
    }
}
