//! Declares in the variant the types, constants and variables that donated code names.

use super::Donation;
use crate::donors::{Global, Key};
use crate::ir::Operands;
use crate::log::{AddSpecConstantOp, AddTypeArray, AddTypeStruct, InstructionOperand};
use crate::passes::prelude::*;

impl Donation<'_> {
    pub(super) fn global(&mut self, g: &mut Generator, key: Key) -> Option<Id> {
        if self.globals[key.index()].is_none() {
            self.globals[key.index()] = self.declare(g, &self.donor.globals[key.index()]);
        }
        self.globals[key.index()]
    }

    fn all(&mut self, g: &mut Generator, keys: &[Key]) -> Option<Operands> {
        keys.iter().map(|&key| self.global(g, key).map(|id| id.0)).collect()
    }

    fn declare(&mut self, g: &mut Generator, global: &Global) -> Option<Id> {
        match *global {
            Global::Void => g.module().find_type(Op::TypeVoid, &[]),
            Global::Bool => g.bool_type(),
            Global::Int(int) => g.int_type(int),
            Global::Float { width } => g.float_type(width),
            Global::Vector(component, count) => self.global(g, component).and_then(|ty| g.lanes_type(ty, count)),
            Global::Matrix(column, count) => self.global(g, column).and_then(|ty| g.matrix_type(ty, count)),
            Global::Array(element, length) => {
                let (element_type_id, size_id) =
                    (self.global(g, element)?.0, g.int_constant(Int::U32, length.into())?.0);
                find_undecorated(g.module(), Op::TypeArray, &[element_type_id, size_id])
                    .or_else(|| g.define(|fresh_id| AddTypeArray { fresh_id, element_type_id, size_id }))
            }
            Global::Struct(ref members) => {
                let members = self.all(g, members)?;
                find_undecorated(g.module(), Op::TypeStruct, &members)
                    .or_else(|| g.define(|fresh_id| AddTypeStruct { fresh_id, member_type_id: members.into_vec() }))
            }
            Global::Pointer(class, pointee) => self.global(g, pointee).and_then(|ty| g.pointer_type(class, ty)),
            Global::Signature(ref types) => self.all(g, types).and_then(|types| g.function_type(&types)),

            Global::Truth(value) => g.bool_constant(value, Relevance::Relevant),
            Global::Number(ty, bits) => {
                self.global(g, ty).and_then(|ty| g.scalar_constant(ty, bits, Relevance::Relevant))
            }
            Global::Composite(ty, ref parts) => {
                let (ty, parts) = (self.global(g, ty)?, self.all(g, parts)?);
                g.composite_constant(ty, &parts, Relevance::Relevant)
            }
            Global::Zero(ty, relevance) => self.global(g, ty).and_then(|ty| g.zero(ty, relevance)),
            Global::Undef(ty) => self.global(g, ty).and_then(|ty| g.undef(ty)),
            Global::Specializable(number) => {
                let number = self.global(g, number)?;
                if self.specializes && g.random().coin() { specialize(g, number) } else { Some(number) }
            }
            Global::Variable { pointer_type, initializer, .. } => {
                let (pointer_type, initializer) = (self.global(g, pointer_type)?, self.global(g, initializer)?);
                g.irrelevant_global(pointer_type, StorageClass::Private, initializer)
            }
        }
    }
}

/// A layout on a type would keep it out of the variables of donated code.
fn find_undecorated(module: &Module, op: Op, words: &[u32]) -> Option<Id> {
    module.declarations(op, Id::NONE, words).find(|&ty| !module.is_decorated(ty))
}

/// Computes the value of a 32-bit integer constant again, at specialization time.
fn specialize(g: &mut Generator, number: Id) -> Option<Id> {
    let identities =
        [(Op::IAdd, 0), (Op::ISub, 0), (Op::IMul, 1), (Op::SDiv, 1), (Op::BitwiseXor, 0), (Op::ShiftLeftLogical, 0)];
    let ((op, identity), ty) = (g.random().one_of(identities), g.module().type_of(number));
    let identity = g.scalar_constant(ty, identity, Relevance::Relevant)?;
    let operand = vec![InstructionOperand::id(number), InstructionOperand::id(identity)];
    g.define(|fresh_id| AddSpecConstantOp { fresh_id, type_id: ty.0, opcode: op as u32, operand })
}
