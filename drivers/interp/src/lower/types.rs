//! Types, and where their scalars lie in registers and in memory.

use std::rc::Rc;

use spirv::{Decoration, Dim, Op, StorageClass};

use super::{MOST_REGISTERS, Program};
use crate::failure::{Fallible, invalid, unsupported};
use crate::module::{Id, Inst};
use crate::value::{Kind, Scalar};

pub struct Type {
    pub shape: Shape,
    /// The type of each register that a value takes. It leaves out any runtime array.
    pub scalars: Vec<Scalar>,
}

pub enum Shape {
    /// A number or a bool, or the handle of an image or a sampler.
    Scalar,
    Vector(Rc<Type>, u32),
    /// The type of a column, and the number of columns.
    Matrix(Rc<Type>, u32),
    Array {
        element: Rc<Type>,
        /// `None` for a runtime array.
        length: Option<u32>,
        stride: u32,
    },
    Struct(Vec<Member>),
    /// As a value, the handle of a view and an offset into it.
    Pointer {
        class: StorageClass,
        pointee: Id,
        stride: u32,
    },
    /// The handles of an image and a sampler, with the number of coordinates that the image takes.
    SampledImage(usize),
    /// A pointer that has lost its type.
    Pair,
    Void,
}

pub struct Member {
    pub ty: Rc<Type>,
    /// The index of its first scalar.
    pub first: usize,
    pub offset: u32,
    pub matrix: MatrixLayout,
    pub relaxed: bool,
}

/// How the matrices of a structure's member lie in memory.
#[derive(Clone, Copy, Default)]
pub struct MatrixLayout {
    pub stride: u32,
    pub row_major: bool,
}

/// One of the parts of a composite type.
pub struct Part {
    pub ty: Rc<Type>,
    pub first: usize,
}

impl Type {
    /// The type and number of the parts of anything but a structure.
    pub fn elements(&self) -> Option<(&Rc<Type>, Option<u32>)> {
        match &self.shape {
            Shape::Vector(part, count) | Shape::Matrix(part, count) => Some((part, Some(*count))),
            Shape::Array { element, length, .. } => Some((element, *length)),
            _ => None,
        }
    }

    pub fn part(&self, index: u32) -> Option<Part> {
        if let Shape::Struct(members) = &self.shape {
            let member = members.get(index as usize)?;
            let (ty, first) = (member.ty.clone(), member.first);
            return Some(Part { ty, first });
        }
        let (ty, length) = self.elements()?;
        (index < length?).then(|| Part { ty: ty.clone(), first: index as usize * ty.scalars.len() })
    }

    pub fn parts(&self) -> impl Iterator<Item = Part> {
        (0..).map_while(|index| self.part(index))
    }

    /// The bytes from one element to the next, under an explicit layout.
    pub fn stride(&self, matrix: MatrixLayout) -> u64 {
        let size = self.scalars.first().map_or(0, |ty| ty.bytes() as u32);
        u64::from(match (&self.shape, matrix.row_major) {
            (Shape::Array { stride, .. }, _) => *stride,
            (Shape::Matrix(..), false) | (Shape::Vector(..), true) => matrix.stride,
            _ => size,
        })
    }

    /// Lists each scalar's offset under an explicit layout, and whether its member is relaxed.
    pub fn lay_out(&self, base: (u64, bool), matrix: MatrixLayout, leaves: &mut Vec<(u64, bool)>) {
        let (offset, relaxed) = base;
        match &self.shape {
            Shape::Struct(members) => {
                for member in members.iter().filter(|member| !member.ty.scalars.is_empty()) {
                    let base = (offset + u64::from(member.offset), relaxed || member.relaxed);
                    member.ty.lay_out(base, member.matrix, leaves);
                }
            }
            _ if self.elements().is_some() && !self.scalars.is_empty() => {
                for (index, part) in (0..).zip(self.parts()) {
                    let base = (offset + index * self.stride(matrix), relaxed);
                    part.ty.lay_out(base, matrix, leaves);
                }
            }
            _ => leaves.extend(self.scalars.iter().map(|_| base)),
        }
    }

    /// The rows of a matrix, or the components of a vector.
    pub fn rows(&self) -> usize {
        match &self.shape {
            Shape::Matrix(column, _) => column.scalars.len().max(1),
            _ => self.scalars.len().max(1),
        }
    }
}

impl Program<'_> {
    pub(super) fn ty(&mut self, id: Id) -> Fallible<Rc<Type>> {
        if let Some(ty) = self.types.get(&id) {
            return Ok(ty.clone());
        }
        let inst = self.module.definition(id)?;
        let ty = Rc::new(self.nested(|program| program.declare_type(id, inst))?);
        self.types.insert(id, ty.clone());
        Ok(ty)
    }

    fn declare_type(&mut self, id: Id, inst: Inst) -> Fallible<Type> {
        let stride = self.module.decoration((id, None), Decoration::ArrayStride);
        let stride = stride.unwrap_or(0);
        let number = |kind, bits| (Shape::Scalar, vec![Scalar::new(kind, bits as u8)]);
        let (shape, scalars) = match (inst.op, inst.rest(1)) {
            (Some(Op::TypeVoid), _) => (Shape::Void, Vec::new()),
            (Some(Op::TypeBool), _) => number(Kind::Bool, 1),
            (Some(Op::TypeInt), &[bits @ (8 | 16 | 32 | 64), 0]) => number(Kind::Unsigned, bits),
            (Some(Op::TypeInt), &[bits @ (8 | 16 | 32 | 64), _]) => number(Kind::Signed, bits),
            (Some(Op::TypeFloat), &[bits @ (16 | 32 | 64)]) => number(Kind::Float, bits),
            (Some(Op::TypeSampler), _) => (Shape::Scalar, vec![Scalar::U64]),
            (Some(Op::TypeImage), _) => {
                Self::check_image_type(inst)?;
                (Shape::Scalar, vec![Scalar::U64])
            }
            (Some(Op::TypeSampledImage), &[image]) => {
                self.ty(image)?;
                let dimensions = match Dim::from_u32(self.module.definition(image)?.word(2)?) {
                    Some(Dim::Dim2D) => 2,
                    Some(Dim::Dim3D) => 3,
                    _ => 1,
                };
                (Shape::SampledImage(dimensions), vec![Scalar::U64; 2])
            }
            (Some(op @ (Op::TypeVector | Op::TypeMatrix)), &[part, count @ 2..=4]) => {
                let part = self.ty(part)?;
                let scalars = part.scalars.repeat(count as usize);
                match (op, &part.shape) {
                    (Op::TypeVector, Shape::Scalar) => (Shape::Vector(part, count), scalars),
                    (Op::TypeMatrix, Shape::Vector(..)) => (Shape::Matrix(part, count), scalars),
                    _ => return Err(super::mismatch(inst)),
                }
            }
            (Some(Op::TypeArray | Op::TypeRuntimeArray), &[element, ref length @ ..]) => {
                let element = self.ty(element)?;
                let length = length.first().map(|&id| self.literal(id)).transpose()?;
                let count = length.unwrap_or(0);
                if count.saturating_mul(element.scalars.len().max(1) as u64) > MOST_SCALARS {
                    return Err(unsupported("an array of so many elements"));
                }
                let scalars = element.scalars.repeat(count as usize);
                let length = length.map(|length| length as u32);
                let shape = Shape::Array { element, length, stride };
                (shape, scalars)
            }
            (Some(Op::TypeStruct), members) => self.declare_struct(id, members)?,
            (Some(Op::TypePointer), &[class, pointee]) => {
                let class = StorageClass::from_u32(class);
                let class = class.ok_or_else(|| invalid("an unknown storage class"))?;
                if class == StorageClass::PhysicalStorageBuffer {
                    return Err(unsupported("physical pointers"));
                }
                let shape = Shape::Pointer { class, pointee, stride };
                (shape, vec![Scalar::U64; 2])
            }
            _ => return Err(unsupported(format_args!("%{id} = {}", inst.name()))),
        };
        Ok(Type { shape, scalars })
    }

    fn declare_struct(&mut self, id: Id, types: &[Id]) -> Fallible<(Shape, Vec<Scalar>)> {
        let (mut members, mut scalars) = (Vec::new(), Vec::new());
        for (index, &ty) in (0..).zip(types) {
            let (ty, target, module) = (self.ty(ty)?, (id, Some(index)), self.module);
            let first = scalars.len();
            scalars.extend(&ty.scalars);
            if scalars.len() as u64 > MOST_SCALARS {
                return Err(unsupported("a structure of so many scalars"));
            }
            let value = |decoration| module.decoration(target, decoration).unwrap_or(0);
            members.push(Member {
                ty,
                first,
                offset: value(Decoration::Offset),
                matrix: MatrixLayout {
                    stride: value(Decoration::MatrixStride),
                    row_major: module.is_decorated(target, Decoration::RowMajor),
                },
                relaxed: self.is_relaxed(target),
            });
        }
        Ok((Shape::Struct(members), scalars))
    }

    /// The scalars of a type whose values are to be held in registers.
    pub(super) fn held_in_registers<'t>(&self, ty: &'t Type) -> Fallible<&'t [Scalar]> {
        match self.registers.len() + ty.scalars.len() > MOST_REGISTERS {
            true => Err(unsupported("a value of so many scalars")),
            false => Ok(&ty.scalars),
        }
    }
}

/// In one type. Only those of buffers get near it.
const MOST_SCALARS: u64 = 1 << 24;
