//! Writes an expression of any type. An expression never starts a block.

use super::composer::{Composer, Maker, Spread, Value};
use super::swarm::Trait;
use super::types::{Scalar, ScalarKind, Ty};
use crate::ir::Op;

impl Composer {
    /// An expression of this program's usual depth.
    pub fn value(&mut self, ty: Ty) -> Value {
        self.expression(ty, self.between(1, self.levels))
    }

    pub fn expression(&mut self, ty: Ty, levels: u32) -> Value {
        let Some(below) = levels.checked_sub(1).filter(|_| self.random.chance(90)) else { return self.leaf(ty) };
        let make: Maker = match ty {
            _ if self.random.chance(10) => Self::selection,
            _ if self.widest > Spread::Constant && self.sometimes(Trait::Folding, 8) => Self::folded,
            Ty::Aggregate(_) => Self::composite,
            Ty::Matrix { .. } => Self::matrix,
            _ if self.may_use_subgroups(ty) && self.random.chance(25) => Self::subgroup_identity,
            _ if self.resources.texture.is_some() && self.widest == Spread::Varying && self.random.chance(12) => {
                Self::lookup
            }
            _ if self.random.chance(10) => Self::conversion,
            _ if self.sometimes(Trait::Vectors, 18) => Self::rearranged,
            Ty::Lanes(scalar, _) => match scalar.kind {
                ScalarKind::Bool => Self::boolean,
                ScalarKind::Float => Self::real,
                _ => Self::integer,
            },
        };
        let value = make(self, ty, below);
        self.frame.path.scope.push(value);
        value
    }

    /// An expression or, about as often as in real code, a constant.
    pub fn operand(&mut self, ty: Ty, levels: u32) -> Value {
        if self.random.chance(35) { self.any_constant(ty) } else { self.expression(ty, levels) }
    }

    /// Two operands in either order, of which at most one is a constant.
    pub fn pair(&mut self, types: [Ty; 2], levels: u32) -> [Value; 2] {
        match self.random.chance(80) {
            true => [self.expression(types[0], levels), self.operand(types[1], levels)],
            false => [self.operand(types[0], levels), self.expression(types[1], levels)],
        }
    }

    /// A value that exists already, or is loaded.
    fn leaf(&mut self, ty: Ty) -> Value {
        if let Some(known) = self.random.chance(45).then(|| self.recall(|value| value.ty == ty)).flatten() {
            return known;
        }
        let recalled = (ty.is_lanes() && self.random.chance(15)).then(|| self.recall(|_| true)).flatten();
        let value = match recalled.or_else(|| self.read_for(ty)) {
            Some(value) => self.adapt(value, ty),
            None if ty.is_lanes() || self.random.chance(30) => return self.any_constant(ty),
            None => self.construct(ty, 0),
        };
        self.frame.path.scope.push(value);
        value
    }

    /// A value in scope. Recent ones are likelier, as the patterns that optimisers look for repeat their operands.
    pub fn recall(&self, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        let reach = if self.random.chance(65) { 3 } else { usize::MAX };
        let is_fit = |value: &&Value| value.spread <= self.widest && is_wanted(value);
        self.random.choose(self.frame.path.scope.iter().rev().filter(is_fit).take(reach)).copied()
    }

    fn selection(&mut self, ty: Ty, levels: u32) -> Value {
        let takes_any_type = self.swarm.minor >= 4 && !self.swarm.is_for_naga();
        if !ty.is_lanes() && !takes_any_type || self.random.chance(4) {
            let value = self.expression(ty, levels);
            return self.op(Op::CopyObject, ty, &[value]);
        }
        let count = if takes_any_type && self.random.coin() { 1 } else { ty.count() };
        let condition = self.expression(Scalar::BOOL.lanes(count), levels.max(1));
        let [chosen, otherwise] = [(); 2].map(|()| self.operand(ty, levels));
        self.select(condition, chosen, otherwise)
    }

    fn folded(&mut self, ty: Ty, levels: u32) -> Value {
        self.limited(Spread::Constant, |this| this.expression(ty, levels + 1))
    }

    fn conversion(&mut self, ty: Ty, levels: u32) -> Value {
        let from = match self.any_composite() {
            Some(composite) if self.sometimes(Trait::WholeCopies, 25) => composite,
            _ => ty.of(self.any_lanes().scalar()),
        };
        let value = self.expression(from, levels);
        self.adapt(value, ty)
    }
}
