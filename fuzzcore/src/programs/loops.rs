//! Writes loops of every form. Each iteration that does not leave both steps and tests its counter.

use super::branches::{Arms, Jump};
use super::composer::{Composer, Spread, Value};
use super::counters::Counter;
use super::flow::{Path, Purpose};
use super::swarm::Trait;
use super::types::Ty;
use super::variables::{Role, Var};
use crate::ir::spirv::LoopControl;
use crate::ir::{Id, Op, operands};

/// The most times that one place may run in an invocation. It keeps a program, and its variants, far below the
/// 65,535 iterations after which lavapipe leaves every loop.
pub(super) const MOST_REPEATS: u32 = 160;
const FEWEST_STEPS: u32 = 3;

/// Where a loop tests its counter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Header,
    /// In the block after the header, as glslang's `for` does.
    AfterHeader,
    BodyStart,
    BodyEnd,
    Latch,
    /// The header is the whole loop.
    OneBlock,
    /// Nowhere, since the body always breaks.
    Once,
}

#[derive(Clone, Copy)]
struct Loop {
    form: Form,
    counter: Counter,
    var: Var,
    spread: Spread,
    /// Nothing but its counter ends it.
    is_plain: bool,
    header: Id,
    latch: Id,
    merge: Id,
}

impl Composer {
    pub fn has_room_for_loop(&self) -> bool {
        self.frame.repeats * (FEWEST_STEPS + 1) <= MOST_REPEATS
    }

    pub fn loop_statement(&mut self, size: usize) {
        let is_odd = self.has(Trait::OddLoops);
        let form = self.choose(&[
            (true, Form::AfterHeader),
            (is_odd, Form::Header),
            (true, Form::BodyStart),
            (is_odd, Form::BodyEnd),
            (true, Form::Latch),
            (is_odd && size < 60, Form::OneBlock),
            (is_odd, Form::Once),
        ]);
        let most = (MOST_REPEATS / self.frame.repeats - 1).min(self.random.one_of([3, 4, 5, 7, 7, 18]));
        let spread = self.any_spread();
        let counter = if form == Form::Once { self.plain_counter(0) } else { self.any_counter(spread, most) };
        let before = self.frame.path.scope.len();
        let last = self.repeat(form, counter, spread, false, |this, _| match form {
            Form::OneBlock => this.straight_region(size),
            _ => this.region(size),
        });
        self.hold(last);
        // What the last iteration computed before every exit is still in scope.
        if !self.has(Trait::Survivors) {
            self.frame.path.scope.truncate(before);
        } else if let Some(survivor) = self.random.pick(&self.frame.path.scope[before..]) {
            self.hold(survivor);
        }
    }

    /// A loop that each invocation leaves once the first one still in it has its value, as in code that makes an
    /// index uniform. Only the iteration in which it leaves has any effect.
    pub fn waterfall(&mut self, size: usize) {
        let own = self.value(Ty::U32);
        let own = self.with(Op::BitwiseAnd, own, FEWEST_STEPS.into());
        let [header, first, latch, merge] = [(); 4].map(|()| self.assembler.fresh());
        let entry = self.leave_for(header);
        self.join(header, &[entry]);
        self.effect(Op::LoopMerge, operands![merge, latch, 0]);
        let path = self.leave_for(first);
        self.join(first, &[path]);
        let repeats = self.frame.repeats;
        self.count_repeats(FEWEST_STEPS + 1);
        let exits = self.nested(Spread::Varying, |this| {
            let exit = this.open_target(Purpose::LoopMerge, merge);
            let (is_its_turn, shared) = this.is_its_turn(own);
            this.branch(is_its_turn, Arms::Then, |this, _| {
                this.observe(shared);
                this.frame.path.scope.push(shared);
                this.region(size);
                this.jump(Jump::To(exit));
                false
            });
            let path = this.leave_for(latch);
            this.join(latch, &[path]);
            this.leave_for(header);
            this.close_target()
        });
        self.frame.repeats = repeats;
        self.join(merge, &exits);
    }

    fn count_repeats(&mut self, iterations: u32) {
        self.frame.repeats *= iterations;
        self.frame.most_repeats = self.frame.most_repeats.max(self.frame.repeats);
    }

    /// A plain loop that gives `body` each index below `count`.
    pub fn for_each_index(&mut self, count: u32, body: impl FnOnce(&mut Self, Value)) {
        let counter = self.plain_counter(count);
        self.repeat(Form::AfterHeader, counter, Spread::Uniform, true, |this, var| {
            let index = this.read(var);
            body(this, index);
        });
    }

    /// Gives the counter's last value, or for a plain loop its first.
    fn repeat(
        &mut self,
        form: Form,
        counter: Counter,
        spread: Spread,
        is_plain: bool,
        body: impl FnOnce(&mut Self, Var),
    ) -> Value {
        // Invocations that have parted may meet in different iterations.
        let counter_spread = if self.frame.is_together { spread } else { Spread::Varying };
        let var = self.declare(Role::Input(counter_spread), counter.start);
        let [header, latch, merge] = [(); 3].map(|()| self.assembler.fresh());
        let latch = if form == Form::OneBlock { header } else { latch };
        let plan = Loop { form, counter, var, spread, is_plain, header, latch, merge };
        let (repeats, frozen) = (self.frame.repeats, self.frame.frozen.len());
        self.count_repeats(counter.steps + 1);

        let phis = self.enter(plan);
        let exits = self.nested(spread, |this| {
            let exit = this.open_target(Purpose::LoopMerge, merge);
            let back = match form {
                Form::OneBlock => this.one_block(plan, exit, body),
                _ => this.several_blocks(plan, exit, body),
            };
            for (var, phi) in phis {
                let (pair, phi) = (this.phi_operands(var, &back), this.assembler.module.def(phi));
                this.assembler.edit().edit_operands(phi.expect("the header has the phi"), |words| words.extend(pair));
            }
            this.close_target()
        });
        self.join(merge, &exits);
        self.frame.frozen.truncate(frozen);
        self.frame.repeats = repeats;
        let last = if is_plain { counter.start } else { self.read(var) };
        self.forget();
        last
    }

    /// Begins the header, with a phi for each variable in SSA form that the loop may write.
    fn enter(&mut self, plan: Loop) -> Vec<(Var, Id)> {
        let entry = [self.leave_for(plan.header)];
        self.join(plan.header, &entry);
        let sum = self.any_sum();
        let mut phis = Vec::new();
        for var in self.variables_where(|var, variable| variable.home.is_none() && self.is_writable(var)) {
            let is_data = self.variable(var).role == Role::Data;
            if var == plan.var || var == sum || is_data && !plan.is_plain && self.random.chance(65) {
                self.frame.path.bindings[var.0] = self.phi(var, &entry);
                phis.push((var, self.frame.path.bindings[var.0].value));
            } else {
                self.frame.frozen.push(var);
            }
        }
        for var in self.variables_where(|_, variable| variable.home.is_some() && variable.role == Role::Data) {
            self.frame.path.bindings[var.0].is_unread |= !plan.is_plain;
        }
        phis
    }

    /// Gives the path of the back edge.
    fn one_block(&mut self, plan: Loop, exit: usize, body: impl FnOnce(&mut Self, Var)) -> Path {
        body(self, plan.var);
        self.step(plan);
        self.test_and_branch(plan, exit, plan.header, true)
    }

    /// Gives the path of the back edge.
    fn several_blocks(&mut self, plan: Loop, exit: usize, body: impl FnOnce(&mut Self, Var)) -> Path {
        let first = self.assembler.fresh();
        let mut path = match plan.form {
            Form::Header => self.test_and_branch(plan, exit, first, true),
            _ => {
                self.loop_merge(plan);
                self.leave_for(first)
            }
        };
        self.join(first, std::slice::from_ref(&path));
        if plan.form == Form::AfterHeader {
            let second = self.assembler.fresh();
            path = self.test_and_branch(plan, exit, second, false);
            self.join(second, std::slice::from_ref(&path));
        } else if plan.form == Form::BodyStart {
            self.test_and_break(plan, exit);
        }
        let steps_first = !plan.is_plain && plan.form != Form::Once && self.random.chance(25);
        if steps_first {
            self.step(plan);
        }
        let arrivals = self.loop_body(plan, exit, body);
        self.join(plan.latch, &arrivals);
        if arrivals.is_empty() {
            return Path { block: self.leave_for(plan.header).block, ..path };
        }
        if !plan.is_plain && self.sometimes(Trait::BusyLatches, 60) {
            self.open_target(Purpose::Fence, plan.latch);
            self.region(self.random.below(25));
            self.close_target();
        }
        if !steps_first {
            self.step(plan);
        }
        if plan.form == Form::Latch {
            self.test_and_branch(plan, exit, plan.header, false)
        } else {
            self.leave_for(plan.header)
        }
    }

    /// Gives the paths to the latch.
    fn loop_body(&mut self, plan: Loop, exit: usize, body: impl FnOnce(&mut Self, Var)) -> Vec<Path> {
        // A continue would pass over the test.
        if matches!(plan.form, Form::BodyEnd | Form::Once) {
            body(self, plan.var);
            if plan.form == Form::Once {
                self.jump(Jump::To(exit));
                return Vec::new();
            }
            self.test_and_break(plan, exit);
            return vec![self.leave_for(plan.latch)];
        }
        let next = Jump::To(self.open_target(Purpose::Continue, plan.latch));
        body(self, plan.var);
        // A continue construct may hold no unreachable block.
        if !plan.is_plain && !self.frame.is_in_latch() && self.sometimes(Trait::Forks, 50) {
            let (condition, continues_if) = (self.condition(plan.spread), self.random.coin());
            self.branch(condition, Arms::Both, |this, side| {
                this.region(this.random.below(8));
                this.jump(if side == continues_if || this.random.chance(25) { next } else { Jump::To(exit) });
                false
            });
        } else {
            self.jump(next);
        }
        self.close_target()
    }

    fn loop_merge(&mut self, plan: Loop) {
        let hint = self.random.one_of([LoopControl::UNROLL, LoopControl::DONT_UNROLL]).bits();
        let control = if self.sometimes(Trait::Hints, 60) { hint } else { 0 };
        self.effect(Op::LoopMerge, operands![plan.merge, plan.latch, control]);
    }

    fn step(&mut self, plan: Loop) {
        let counter = self.read(plan.var);
        let next = self.binary(plan.counter.step, counter, plan.counter.by);
        self.write(plan.var, next);
    }

    /// A condition, and the value for which the loop goes on.
    fn test(&mut self, plan: Loop) -> (Value, bool) {
        let counter = self.read(plan.var);
        let mut condition = self.compare(plan.counter.test, counter, plan.counter.limit);
        if !plan.is_plain && self.random.chance(15) {
            let also = self.limited(plan.spread, |this| this.value(Ty::BOOL));
            condition = self.binary(Op::LogicalAnd, condition, also);
        }
        if self.random.chance(25) {
            (self.op(Op::LogicalNot, Ty::BOOL, &[condition]), false)
        } else {
            (condition, true)
        }
    }

    fn test_and_break(&mut self, plan: Loop, exit: usize) {
        let (condition, goes_on) = self.test(plan);
        self.jump_if(condition, !goes_on, Jump::To(exit));
    }

    /// Ends the block, with a branch to `next` or out of the loop.
    fn test_and_branch(&mut self, plan: Loop, exit: usize, next: Id, is_header: bool) -> Path {
        let (condition, goes_on) = self.test(plan);
        if is_header {
            self.loop_merge(plan);
        }
        let [yes, no] = if goes_on { [next, plan.merge] } else { [plan.merge, next] };
        let path = self.leave(Op::BranchConditional, operands![condition.id, yes, no]);
        self.frame.targets[exit].arrivals.push(path.clone());
        path
    }
}
