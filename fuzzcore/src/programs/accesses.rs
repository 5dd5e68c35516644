//! Writes statements that move data between places in memory.

use super::composer::Composer;
use super::swarm::Trait;
use super::types::Ty;
use super::variables::{Role, Row};
use crate::ir::{Capability, Op, StorageClass, operands};

impl Composer {
    /// Copies a part of one variable to another, whose layout may differ.
    pub fn copy(&mut self) {
        let Some(target) = self.any_data(|var| self.variable(var).home.is_some()) else { return self.definition() };
        let (route, ty) = self.route(self.variable(target).ty, None);
        let sources = self.variables_where(|_, variable| {
            matches!(variable.role, Role::Data | Role::Input(_))
                && variable.home.is_some()
                && self.assembler.holds(variable.ty, ty)
        });
        let source = self.random.pick(&sources).unwrap_or(target);
        if source == target && route.is_empty() || self.random.chance(30) {
            return self.unpack_buffer();
        }
        if route.is_empty() {
            self.rescue(target);
        }
        let (way, _) = self.route(self.variable(source).ty, Some(ty));
        let [to, from] = [(target, route), (source, way)].map(|(var, route)| {
            let (home, indices) = (self.variable(var).home.expect("it is in memory"), self.indices(&route));
            self.pointer_to(home, &indices, ty)
        });
        // `OpCopyMemory` does not say what happens where its operands overlap.
        if source == target || self.random.coin() {
            let value = self.varying(Op::Load, ty, operands![from]);
            self.effect(Op::Store, operands![to, value.id]);
        } else {
            self.effect(Op::CopyMemory, operands![to, from]);
        }
        self.frame.path.bindings[target.0].is_unread = true;
    }

    /// Loads a part of a buffer as a whole.
    fn unpack_buffer(&mut self) {
        let is_buffer =
            |class| matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant);
        let buffers = self.variables_where(|_, variable| variable.home.is_some_and(|home| is_buffer(home.class)));
        let var = self.random.pick(&buffers).expect("every program has inputs");
        let (route, ty) = self.route(self.variable(var).ty, None);
        let (value, plain) = (self.read_part(var, &route, ty), self.assembler.without_layout(ty));
        let can_convert = plain != ty && self.swarm.minor >= 4 && !self.swarm.is_for_naga();
        let value = if can_convert { self.op(Op::CopyLogical, plain, &[value]) } else { value };
        self.hold(value);
    }

    /// Loads and stores of neighbouring elements, which a compiler may merge or reorder.
    pub fn burst(&mut self) {
        let Some(var) = self.any_data(|var| self.variable(var).home.is_some()) else { return self.definition() };
        let (mut route, ty) = self.route(self.variable(var).ty, Some(self.any_number().lanes(1)));
        let Some(last) = route.pop().filter(|last| last.choices > 1) else { return self.definition() };
        let (home, span) = (self.variable(var).home.expect("it is in memory"), self.between(2, last.choices.min(4)));
        let mut indices = self.indices(&route);
        let base = match last.choices - span {
            spare if spare > 0 && self.has(Trait::DynamicIndices) => self.index_below(spare + 1),
            spare => self.word(self.between(0, spare)),
        };
        let (stores, known) = (self.random.one_of([30, 70, 100]), self.assembler.module.constant_word(base.id));
        for step in 0..self.between(span, span + 2) {
            let offset = if self.random.chance(75) { step % span } else { self.between(0, span - 1) };
            indices.truncate(route.len());
            indices.push(match known {
                Some(base) => self.word(base + offset),
                None => self.with(Op::IAdd, base, offset.into()),
            });
            if self.random.chance(stores) {
                let value = self.operand(ty, 0);
                self.store(home, &indices, value);
            } else {
                let value = self.load(home, &indices, ty);
                self.hold(value);
            }
        }
        self.frame.path.bindings[var.0].is_unread = true;
    }

    /// Loads or stores through a pointer that is chosen at run time.
    pub fn indirection(&mut self) {
        // A variable pointer may not lead into a matrix.
        let is_shared = |row| matches!(row, Row::OfInvocation | Row::OfLocalIndex);
        let is_open =
            |var| self.variable(var).home.is_some_and(|home| is_shared(home.row)) && !self.has(Trait::Matrices);
        let Some(var) = self.any_data(is_open) else { return self.definition() };
        let (whole, home) = (self.variable(var).ty, self.variable(var).home.expect("it is in memory"));
        let (_, ty) = self.route(whole, Some(self.any_number().lanes(1)));
        self.assembler.require(Capability::VariablePointers);
        let [first, second] = [(); 2].map(|()| {
            let indices = self.indices(&self.route(whole, Some(ty)).0);
            self.pointer_to(home, &indices, ty)
        });
        let (condition, pointer_type) = (self.value(Ty::BOOL), self.assembler.pointer_id(home.class, ty));
        let chosen = self.emit(Op::Select, pointer_type, operands![condition.id, first, second]);
        let stored = self.value(ty);
        let (stored, [to, from]) =
            (self.storable(stored), self.random.one_of([[chosen, first], [second, chosen], [chosen; 2]]));
        let mut loads_first = [true, false];
        self.random.shuffle(&mut loads_first);
        for is_load in loads_first {
            if is_load {
                let value = self.varying(Op::Load, ty, operands![from]);
                self.hold(value);
            } else {
                self.effect(Op::Store, operands![to, stored.id]);
            }
        }
        self.frame.path.bindings[var.0].is_unread = true;
    }
}
