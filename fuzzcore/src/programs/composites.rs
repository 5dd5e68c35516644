//! Builds vectors and aggregates, and finds ways into them.

use super::composer::{Composer, Value};
use super::palette::MOST_SCALARS;
use super::swarm::Trait;
use super::types::{ScalarKind, Ty};
use crate::ir::Op;
use crate::ir::spirv::GlslStd450Op as Glsl;

/// One level of the way to a part of a composite.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub index: u32,
    /// How many parts a dynamic index may choose from: one in a struct.
    pub choices: u32,
}

impl Composer {
    /// A way to a part of `ty`: to `wanted` if it has one, or else to a scalar or a vector. With nothing wanted it may
    /// also end at a small composite.
    pub fn route(&self, mut ty: Ty, wanted: Option<Ty>) -> (Vec<Step>, Ty) {
        let held = wanted.filter(|&wanted| self.assembler.holds(ty, wanted));
        let mut steps = Vec::new();
        loop {
            let has_arrived = match held {
                Some(wanted) => ty == wanted,
                None if ty.is_lanes() => ty.count() == 1 || self.random.chance(65),
                None => {
                    wanted.is_none()
                        && self.sometimes(Trait::WholeCopies, 35)
                        && self.assembler.scalars_in(ty) <= MOST_SCALARS
                }
            };
            if has_arrived {
                return (steps, ty);
            }
            let parts = self.assembler.parts(ty);
            let leads_there = |(_, part): &(usize, &Ty)| held.is_none_or(|wanted| self.assembler.holds(**part, wanted));
            let (index, &part) =
                self.random.choose(parts.iter().enumerate().filter(leads_there)).expect("a part leads there");
            steps.push(Step {
                index: index as u32,
                choices: if self.assembler.is_struct(ty) { 1 } else { parts.len() as u32 },
            });
            ty = part;
        }
    }

    /// An integer from 0 to below `count`, which is at most 128.
    pub fn index_below(&mut self, count: u32) -> Value {
        let is_odd = self.random.chance(15) && !self.swarm.is_for_naga();
        let ty = (if is_odd { self.any_integer() } else { self.any_word() }).lanes(1);
        let (index, last) = (self.expression(ty, self.between(0, 1)), u64::from(count - 1));
        let op = self.random.one_of([Op::BitwiseAnd, Op::BitwiseAnd, Op::UMod, Op::UMod, Op::Select, Op::ExtInst]);
        if op == Op::BitwiseAnd {
            return self.with(op, index, last);
        }
        if op == Op::ExtInst && ty.scalar().is_signed() {
            let [low, high] = [0, last].map(|end| self.splat(ty, end));
            return self.op(Glsl::SClamp, ty, &[index, low, high]);
        }
        let index = self.convert(index, ty.with_kind(ScalarKind::Unsigned).scalar());
        match op {
            Op::UMod => self.with(op, index, count.into()),
            Op::ExtInst => self.with(Glsl::UMin, index, last),
            _ => {
                let (is_inside, first) = (self.compare_with(Op::ULessThanEqual, index, last), self.splat(index.ty, 0));
                self.select(is_inside, index, first)
            }
        }
    }

    pub fn composite(&mut self, ty: Ty, levels: u32) -> Value {
        if self.random.coin() {
            return self.construct(ty, levels / 2);
        }
        let whole = self.expression(ty, levels / 2);
        self.with_new_part(whole, levels)
    }

    pub fn with_new_part(&mut self, whole: Value, levels: u32) -> Value {
        let parts = self.assembler.parts(whole.ty);
        let first = self.random.below(parts.len());
        let (route, ty) = self.route(parts[first], None);
        let indices: Vec<_> = [first as u32].into_iter().chain(route.iter().map(|step| step.index)).collect();
        let part = self.part(whole.ty, ty, levels);
        if whole.ty.is_lanes() && self.sometimes(Trait::DynamicIndices, 40) {
            let index = self.index_below(whole.ty.count());
            return self.op(Op::VectorInsertDynamic, whole.ty, &[whole, part, index]);
        }
        self.op_with_literals(Op::CompositeInsert.into(), whole.ty, &[part, whole], &indices)
    }

    fn part(&mut self, whole: Ty, ty: Ty, levels: u32) -> Value {
        let part = self.operand(ty, levels);
        if matches!(whole, Ty::Aggregate(_)) { self.storable(part) } else { part }
    }

    pub fn construct(&mut self, ty: Ty, levels: u32) -> Value {
        let mut types = self.assembler.parts(ty);
        if self.sometimes(Trait::Undefs, 40) {
            let mut whole = self.blank(Op::Undef, ty);
            for (index, part) in (0..).zip(types) {
                let part = self.part(ty, part, levels);
                whole = self.op_with_literals(Op::CompositeInsert.into(), ty, &[part, whole], &[index]);
            }
            return whole;
        }
        if ty.count() > 2 && self.random.chance(40) {
            types.pop();
            let joined = self.random.below(types.len());
            types[joined] = ty.scalar().lanes(2);
        }
        let parts: Vec<_> = types.into_iter().map(|part| self.part(ty, part, levels)).collect();
        self.op(Op::CompositeConstruct, ty, &parts)
    }

    /// A scalar or a vector from the lanes of others.
    pub fn rearranged(&mut self, ty: Ty, levels: u32) -> Value {
        let sources = [(); 2].map(|()| ty.scalar().lanes(self.any_count().max(2)));
        if ty.count() == 1 {
            let vector = self.expression(sources[0], levels);
            if !self.sometimes(Trait::DynamicIndices, 40) {
                return self.adapt(vector, ty);
            }
            let index = self.index_below(vector.ty.count());
            return self.op(Op::VectorExtractDynamic, ty, &[vector, index]);
        }
        if self.random.coin() {
            return self.composite(ty, levels);
        }
        let vectors = self.pair(sources, levels);
        let lanes: Vec<_> =
            (0..ty.count()).map(|_| self.between(0, sources[0].count() + sources[1].count() - 1)).collect();
        self.op_with_literals(Op::VectorShuffle.into(), ty, &vectors, &lanes)
    }
}
