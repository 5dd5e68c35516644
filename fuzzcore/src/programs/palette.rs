//! Draws types. A program has few, so that its values can meet.

use super::composer::Composer;
use super::layout::{Member, Packing};
use super::swarm::{Swarm, Trait};
use super::types::{Scalar, ScalarKind, Shape, Ty};
use crate::generator::Random;

/// The most scalars in a value that is loaded, passed or built as a whole.
pub(super) const MOST_SCALARS: u32 = 16;

pub(super) struct Palette {
    /// With repeats, for weight.
    numbers: Vec<Scalar>,
    counts: Vec<u32>,
    /// Matrices, and aggregates without a layout.
    composites: Vec<Ty>,
}

/// What a buffer's types must keep to.
#[derive(Clone, Copy)]
pub(super) struct Storage {
    pub packing: Packing,
    pub takes_narrow_types: bool,
    pub takes_arrays: bool,
}

impl Palette {
    pub fn draw(random: &Random, swarm: &Swarm) -> Palette {
        let others = [(Trait::Int8, 8), (Trait::Int16, 16), (Trait::Int64, 64)].into_iter();
        let mut widths: Vec<_> = others.filter(|width| swarm.has(width.0)).map(|width| width.1).collect();
        if widths.is_empty() || random.chance(70) {
            widths.push(32);
        }
        let signs =
            [ScalarKind::Unsigned, if swarm.has(Trait::Signed) { ScalarKind::Signed } else { ScalarKind::Unsigned }];
        let integers = widths.into_iter().flat_map(|bits| signs.map(|kind| Scalar { kind, bits }));
        let floats = [(Trait::Floats, 32), (Trait::Matrices, 32), (Trait::Float16, 16), (Trait::Float64, 64)];
        let floats = floats.into_iter().filter(|float| swarm.has(float.0));
        let numbers =
            integers.chain(floats.flat_map(|(_, bits)| [Scalar { kind: ScalarKind::Float, bits }; 2])).collect();
        let mut counts = vec![1; 3];
        if swarm.has(Trait::Vectors) {
            counts.extend((0..random.within(1..=3)).map(|_| random.one_of([2, 3, 4])));
        }
        Palette { numbers, counts, composites: Vec::new() }
    }
}

impl Composer {
    pub fn draw_composites(&mut self) {
        for _ in 0..3 {
            let ty = self.nested_type(2, MOST_SCALARS, None);
            self.palette.composites.extend((!ty.is_lanes()).then_some(ty));
        }
    }

    pub fn scalar_where(&self, is_wanted: impl Fn(Scalar) -> bool) -> Option<Scalar> {
        self.random.choose(self.palette.numbers.iter().copied().filter(|&scalar| is_wanted(scalar)))
    }

    pub fn any_number(&self) -> Scalar {
        self.scalar_where(|_| true).unwrap_or(Scalar::U32)
    }

    pub fn any_integer(&self) -> Scalar {
        self.scalar_where(Scalar::is_integer).unwrap_or(Scalar::U32)
    }

    /// An integer of 32 bits.
    pub fn any_word(&self) -> Scalar {
        self.scalar_where(|scalar| scalar.is_integer() && scalar.bits == 32).unwrap_or(Scalar::U32)
    }

    pub fn any_count(&self) -> u32 {
        self.random.pick(&self.palette.counts).unwrap_or(1)
    }

    pub fn any_lanes(&self) -> Ty {
        (if self.random.chance(10) { Scalar::BOOL } else { self.any_number() }).lanes(self.any_count())
    }

    pub fn any_composite(&self) -> Option<Ty> {
        self.random.pick(&self.palette.composites)
    }

    /// A type with no layout, which is a composite so often.
    pub fn any_type(&self, percent: u32) -> Ty {
        self.any_composite().filter(|_| self.random.chance(percent)).unwrap_or_else(|| self.any_lanes())
    }

    /// A type of at most `scalars`, or one vector, for a buffer if there is a `storage`.
    fn nested_type(&mut self, levels: u32, scalars: u32, storage: Option<Storage>) -> Ty {
        let may_nest = levels > 0 && scalars >= 4;
        if may_nest && storage.is_none_or(|storage| storage.takes_arrays) && self.sometimes(Trait::Arrays, 50) {
            let length = self.between(2, (scalars / 2).min(5));
            let element = self.nested_type(levels - 1, scalars / length, storage);
            let length = length.min(scalars / self.assembler.scalars_in(element)).max(1);
            return match storage {
                Some(storage) => self.assembler.laid_out_array(element, length, storage.packing),
                None => self.assembler.plain(Shape::Array(element, length)),
            };
        }
        if may_nest && self.sometimes(Trait::Structs, 60) {
            let count = self.between(1, (scalars / 4).min(4));
            let members: Vec<_> = (0..count).map(|_| self.member(levels - 1, scalars / count, storage)).collect();
            return match storage {
                Some(storage) => self.assembler.laid_out_struct(&members, storage.packing),
                None => self.assembler.plain(Shape::Struct(members.iter().map(|member| member.ty).collect())),
            };
        }
        let is_storable = |scalar: Scalar| match (storage, scalar.bits) {
            (Some(storage), 8) => storage.takes_narrow_types && self.has(Trait::Storage8),
            (Some(storage), 16) => storage.takes_narrow_types && self.has(Trait::Storage16),
            _ => true,
        };
        if scalars >= 4 && self.sometimes(Trait::Matrices, 50) {
            let scalar = self.scalar_where(|scalar| scalar.is_float() && is_storable(scalar)).unwrap_or(Scalar::F32);
            let rows = self.between(2, (scalars / 2).min(4));
            // naga takes no stride that is wider than a column needs.
            let is_padded =
                storage.is_some_and(|storage| storage.packing == Packing::Std140) && self.swarm.is_for_naga();
            if !is_padded || rows > 2 && scalar.bits > 16 {
                return Ty::Matrix { scalar, columns: self.between(2, (scalars / rows).min(4)), rows };
            }
        }
        match storage {
            Some(_) => self.scalar_where(is_storable).unwrap_or(Scalar::U32).lanes(self.any_count()),
            None => self.any_lanes(),
        }
    }

    fn member(&mut self, levels: u32, scalars: u32, storage: Option<Storage>) -> Member {
        let ty = self.nested_type(levels, scalars, storage);
        let may_turn = matches!(ty, Ty::Matrix { columns, rows, .. } if columns == rows || !self.swarm.is_for_naga());
        let is_row_major = may_turn && self.sometimes(Trait::RowMajor, 60);
        Member { ty, is_row_major, gap: self.sometimes(Trait::Padding, 30).into() }
    }

    /// A struct for a buffer, whose first member is a `uint`.
    pub fn row_type(&mut self, storage: Storage) -> Ty {
        let mut members = vec![Member::from(Ty::U32)];
        members.extend((0..self.between(1, 3)).map(|_| self.member(2, MOST_SCALARS, Some(storage))));
        if storage.takes_arrays && self.sometimes(Trait::Bursts, 70) {
            let element = self.nested_type(0, 1, Some(storage));
            members.push(self.assembler.laid_out_array(element.lane(), self.between(4, 9), storage.packing).into());
        }
        self.assembler.laid_out_struct(&members, storage.packing)
    }

    /// An array of numbers, of a length from `shortest` to `longest`.
    pub fn long_array(&mut self, shortest: u32, longest: u32) -> Ty {
        let shape = Shape::Array(self.any_number().lanes(self.any_count()), self.between(shortest, longest));
        self.assembler.plain(shape)
    }
}
