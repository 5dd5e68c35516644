//! Lays types out in buffers.

use super::assembler::Assembler;
use super::types::{Scalar, Shape, Ty};
use crate::ir::Decoration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packing {
    Std140,
    Std430,
}

/// The room that a type takes in a buffer.
#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub size: u32,
    alignment: u32,
    /// Each with its offset.
    pub scalars: Vec<(u32, Scalar)>,
}

/// A member of a struct, with the choices that a layout leaves open.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub ty: Ty,
    /// Only for a matrix.
    pub is_row_major: bool,
    /// The unused room before it, in units of its alignment.
    pub gap: u32,
}

impl From<Ty> for Member {
    fn from(ty: Ty) -> Member {
        Member { ty, is_row_major: false, gap: 0 }
    }
}

impl Placement {
    fn widened(self, packing: Packing) -> Placement {
        let alignment = if packing == Packing::Std140 { self.alignment.max(16) } else { self.alignment };
        Placement { size: self.size.next_multiple_of(alignment), alignment, ..self }
    }

    /// The placement of an array of it.
    fn repeated(self, packing: Packing, count: u32) -> Placement {
        let Placement { size, alignment, scalars } = self.widened(packing);
        let element = |index| scalars.iter().map(move |&(offset, scalar)| (index * size + offset, scalar));
        Placement { size: size * count, alignment, scalars: (0..count).flat_map(element).collect() }
    }
}

impl Assembler {
    pub fn placement(&self, ty: Ty, packing: Packing) -> Placement {
        match ty {
            Ty::Lanes(scalar, count) => {
                let bytes = scalar.bits / 8;
                let scalars = (0..count).map(|lane| (lane * bytes, scalar)).collect();
                Placement { size: bytes * count, alignment: bytes * count.next_power_of_two(), scalars }
            }
            Ty::Matrix { scalar, columns, rows } => {
                self.placement(scalar.lanes(rows), packing).repeated(packing, columns)
            }
            Ty::Aggregate(index) => self.aggregates[index].placement.clone().expect("a buffer's parts are laid out"),
        }
    }

    /// The distance between the elements of an array of `ty`.
    pub fn stride(&self, ty: Ty, packing: Packing) -> u32 {
        self.placement(ty, packing).widened(packing).size
    }

    pub fn laid_out_array(&mut self, element: Ty, length: u32, packing: Packing) -> Ty {
        let placement = self.placement(element, packing).repeated(packing, length);
        let array = self.add_aggregate(Shape::Array(element, length), Some(placement));
        let (id, stride) = (self.type_id(array), self.stride(element, packing));
        self.decorate(id, Decoration::ArrayStride, &[stride]);
        array
    }

    pub fn laid_out_struct(&mut self, members: &[Member], packing: Packing) -> Ty {
        let mut whole = Placement { size: 0, alignment: 1, scalars: Vec::new() };
        let mut offsets = Vec::new();
        for member in members {
            let part = self.placement(stored_as(member), packing);
            let offset = whole.size.next_multiple_of(part.alignment) + member.gap * part.alignment;
            whole.scalars.extend(part.scalars.iter().map(|&(within, scalar)| (offset + within, scalar)));
            (whole.size, whole.alignment) = (offset + part.size, whole.alignment.max(part.alignment));
            offsets.push(offset);
        }
        let shape = Shape::Struct(members.iter().map(|member| member.ty).collect());
        let ty = self.add_aggregate(shape, Some(whole.widened(packing)));
        let id = self.type_id(ty);
        for (index, (member, offset)) in (0..).zip(members.iter().zip(offsets)) {
            self.decorate_member(id, index, Decoration::Offset, &[offset]);
            let mut innermost = stored_as(member);
            while matches!(innermost, Ty::Aggregate(_)) && !self.is_struct(innermost) {
                innermost = self.parts(innermost)[0];
            }
            if let Ty::Matrix { scalar, rows, .. } = innermost {
                let order = if member.is_row_major { Decoration::RowMajor } else { Decoration::ColMajor };
                self.decorate_member(id, index, order, &[]);
                self.decorate_member(id, index, Decoration::MatrixStride, &[self.stride(scalar.lanes(rows), packing)]);
            }
        }
        ty
    }
}

/// A row-major matrix takes the room of its transpose.
fn stored_as(member: &Member) -> Ty {
    match member.ty {
        Ty::Matrix { scalar, columns, rows } if member.is_row_major => {
            Ty::Matrix { scalar, columns: rows, rows: columns }
        }
        ty => ty,
    }
}
