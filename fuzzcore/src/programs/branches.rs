//! Writes selections, switches and jumps.

use super::composer::{Composer, Spread, Value};
use super::flow::Purpose;
use super::swarm::Trait;
use super::types::Ty;
use super::variables::Role;
use crate::ir::spirv::SelectionControl;
use crate::ir::{Capability, Id, Op, operands};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    /// To the frame's target with this index.
    To(usize),
    Return,
    Kill,
}

/// The arms that a selection has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arms {
    Then,
    Else,
    Both,
}

impl Composer {
    /// The jumps that the program may make from here, under a further condition of this spread.
    pub fn jumps(&self, spread: Spread) -> Vec<Jump> {
        let (frame, mut jumps) = (&self.frame, Vec::new());
        let is_together = frame.is_together && spread <= Spread::Uniform;
        let mut has_left_switch = false;
        for (index, target) in frame.targets.iter().enumerate().rev() {
            let is_open = match target.purpose {
                Purpose::Fence => break,
                Purpose::SwitchMerge => self.has(Trait::Breaks) && !has_left_switch,
                Purpose::Continue => self.has(Trait::Continues),
                Purpose::LoopMerge => {
                    self.has(if has_left_switch { Trait::BreaksThroughSwitches } else { Trait::Breaks })
                }
            };
            if is_open && (is_together || !target.is_together) {
                jumps.extend([Jump::To(index); 3]);
            }
            has_left_switch |= target.purpose == Purpose::SwitchMerge;
            if target.purpose == Purpose::LoopMerge {
                break;
            }
        }
        if !frame.is_in_latch() {
            if self.has(Trait::Returns) && (is_together || !frame.began_together) {
                jumps.push(Jump::Return);
            }
            if self.has(Trait::Kill) && self.resources.is_fragment() && !self.resources.needs_convergence {
                jumps.push(Jump::Kill);
            }
        }
        jumps
    }

    /// Ends the block.
    pub fn jump(&mut self, jump: Jump) {
        match jump {
            Jump::To(index) => {
                let path = self.leave_for(self.frame.targets[index].label);
                self.frame.targets[index].arrivals.push(path);
            }
            Jump::Return => self.finish_function(),
            Jump::Kill if self.swarm.minor >= 6 && !self.swarm.is_for_naga() && self.random.coin() => {
                self.effect(Op::TerminateInvocation, operands![]);
            }
            Jump::Kill => self.effect(Op::Kill, operands![]),
        }
    }

    /// Jumps if the condition has the value `when`.
    pub fn jump_if(&mut self, condition: Value, when: bool, jump: Jump) {
        if let Jump::To(index) = jump
            && self.sometimes(Trait::BareExits, 60)
        {
            let (target, next) = (self.frame.targets[index].label, self.assembler.fresh());
            let [yes, no] = if when { [target, next] } else { [next, target] };
            let path = self.leave(Op::BranchConditional, operands![condition.id, yes, no]);
            self.join(next, std::slice::from_ref(&path));
            return self.frame.targets[index].arrivals.push(path);
        }
        self.branch(condition, if when { Arms::Then } else { Arms::Else }, |this, _| {
            this.jump(jump);
            false
        });
    }

    fn selection_merge(&mut self) -> Id {
        let hint = self.random.one_of([SelectionControl::FLATTEN, SelectionControl::DONT_FLATTEN]);
        let (merge, control) = (self.assembler.fresh(), if self.sometimes(Trait::Hints, 50) { hint.bits() } else { 0 });
        self.effect(Op::SelectionMerge, operands![merge, control]);
        merge
    }

    /// A selection. `arm` writes the arm for each value of the condition, and says whether it reaches the merge block.
    pub fn branch(&mut self, condition: Value, arms: Arms, mut arm: impl FnMut(&mut Self, bool) -> bool) {
        let merge = self.selection_merge();
        let labels = [Arms::Else, Arms::Then].map(|other| if arms == other { merge } else { self.assembler.fresh() });
        let header = self.leave(Op::BranchConditional, operands![condition.id, labels[0], labels[1]]);
        let mut arrivals = Vec::new();
        for (label, side) in labels.into_iter().zip([true, false]) {
            if label == merge {
                arrivals.push(header.clone());
                continue;
            }
            self.join(label, std::slice::from_ref(&header));
            if self.nested(condition.spread, |this| arm(this, side)) {
                arrivals.push(self.leave_for(merge));
            }
        }
        self.join(merge, &arrivals);
        if arrivals.is_empty() {
            self.effect(Op::Unreachable, operands![]);
        }
    }

    /// A condition for a branch, which may itself branch.
    pub fn condition(&mut self, spread: Spread) -> Value {
        let is_old = self.sometimes(Trait::Flags, 45);
        let first =
            self.limited(spread, |this| if is_old { this.expression(Ty::BOOL, 0) } else { this.value(Ty::BOOL) });
        if !self.sometimes(Trait::ShortCircuits, 35) {
            return first;
        }
        let (var, mut spread) = (self.declare(Role::Hidden, first), spread);
        self.branch(first, self.random.one_of([Arms::Then, Arms::Else]), |this, _| {
            let second = this.limited(spread, |this| this.value(Ty::BOOL));
            this.write(var, second);
            spread = first.spread.max(second.spread).max(Spread::Uniform);
            true
        });
        let both = self.read(var);
        self.forget();
        Value { spread, ..both }
    }

    /// A region that may end in a jump. Says whether it runs on instead.
    fn region_or_exit(&mut self, size: usize, percent: u32) -> bool {
        let jump = self.random.pick(&self.jumps(Spread::Constant)).filter(|_| self.random.chance(percent));
        // What a killed invocation has computed is lost.
        if jump != Some(Jump::Kill) {
            self.region(size);
        }
        jump.map(|jump| self.jump(jump)).is_none()
    }

    pub fn if_statement(&mut self, size: usize) {
        let condition = self.condition(self.any_spread());
        let arms = self.random.one_of([Arms::Then, Arms::Then, Arms::Else, Arms::Both, Arms::Both]);
        let mut may_jump = true;
        self.branch(condition, arms, |this, _| {
            let size = if arms == Arms::Both { this.random.below(size * 3 / 4) } else { size };
            let runs_on = this.region_or_exit(size, if may_jump { 35 } else { 0 });
            may_jump &= runs_on;
            runs_on
        });
    }

    pub fn guarded_jump(&mut self) {
        let spread = self.any_spread();
        let Some(jump) = self.random.pick(&self.jumps(spread)) else { return self.assignment() };
        let condition = self.condition(spread);
        self.jump_if(condition, self.random.chance(75), jump);
    }

    pub fn demotion(&mut self) {
        self.assembler.require(Capability::DemoteToHelperInvocation);
        let condition = self.condition(Spread::Varying);
        self.branch(condition, Arms::Then, |this, _| {
            this.effect(Op::DemoteToHelperInvocation, operands![]);
            true
        });
    }

    /// A variable that is written under a condition, and whose value is chosen only under the same.
    pub fn partial_definition(&mut self) {
        let (ty, condition) = (self.any_lanes().lane(), self.condition(self.any_spread()));
        let undefined = self.blank(Op::Undef, ty);
        let var = self.declare(Role::Hidden, undefined);
        self.branch(condition, Arms::Then, |this, _| {
            let value = this.value(ty);
            this.write(var, value);
            true
        });
        let partial = self.read(var);
        self.forget();
        let otherwise = self.operand(ty, 0);
        let whole = self.select(condition, partial, otherwise);
        self.hold(whole);
    }

    /// A selector, and the values that its cases may have.
    fn selector(&mut self) -> (Value, Vec<u64>) {
        let scalar = if self.swarm.is_for_naga() { self.any_word() } else { self.any_integer() };
        let value = self.limited(self.any_spread(), |this| this.value(scalar.lanes(1)));
        let mask = self.random.one_of([3, 3, 7, 7, 0x31]);
        let offset = if self.random.chance(25) { self.any_bits(scalar) } else { 0 };
        let selector = if self.random.chance(85) { self.with(Op::BitwiseAnd, value, mask) } else { value };
        let selector = if offset == 0 { selector } else { self.with(Op::IAdd, selector, offset) };
        // One of them is out of the mask's reach.
        let reached = (0..=mask + 1).filter(|&literal| literal & !mask == 0 || literal > mask);
        let mut literals: Vec<_> = reached.map(|literal| literal.wrapping_add(offset)).collect();
        self.random.shuffle(&mut literals);
        (selector, literals)
    }

    pub fn switch_statement(&mut self, size: usize) {
        let (selector, mut literals) = self.selector();
        let labels: Vec<_> = (0..self.between(1, 4)).map(|_| self.assembler.fresh()).collect();
        let merge = self.selection_merge();
        let default = self.random.pick(&labels).filter(|_| self.random.chance(70)).unwrap_or(merge);
        let (mut words, selector_type) = (operands![selector.id, default], self.assembler.type_id(selector.ty));
        let mut skips_cases = default == merge;
        for (index, &label) in labels.iter().chain([&merge]).enumerate() {
            let wanted = if label == default || label == merge {
                self.random.chance(15).into()
            } else {
                self.random.skewed_low(1..=3)
            };
            let spare = literals.len().saturating_sub(labels.len().saturating_sub(index + 1));
            for literal in literals.drain(..wanted.min(spare)) {
                words.extend(self.assembler.module.encode_constant(selector_type, literal));
                words.push(label.0);
                skips_cases |= label == merge;
            }
        }
        let header = self.leave(Op::Switch, words);
        let mut arrivals = self.nested(selector.spread, |this| {
            let target = this.open_target(Purpose::SwitchMerge, merge);
            let mut entries = vec![header.clone()];
            for (index, &label) in labels.iter().enumerate() {
                this.join(label, &entries);
                entries.truncate(1);
                let next = labels.get(index + 1);
                // The last case runs on, so that the merge block is reached.
                if this.region_or_exit(this.random.below(2 * size / labels.len()), if next.is_some() { 30 } else { 0 })
                {
                    match next {
                        Some(&next) if this.sometimes(Trait::FallThrough, 55) => entries.push(this.leave_for(next)),
                        _ => this.jump(Jump::To(target)),
                    }
                }
            }
            this.close_target()
        });
        arrivals.extend(skips_cases.then_some(header));
        self.join(merge, &arrivals);
    }
}
