//! What a pointer points into, and whether a new access through it is harmless.

use std::iter::successors;

use super::Type;
use crate::facts::Facts;
use crate::ir::{Capability, Decoration, Id, Inst, Module, Op, OpClass, StorageClass};

/// Bounds walks along definitions, which in unreachable code may form a cycle.
const MAX_DERIVATIONS: usize = 64;

impl Module {
    /// The definition of a pointer, then those of the pointers that it was derived from by chains and copies.
    fn derivation(&self, pointer: Id) -> impl Iterator<Item = Inst> {
        let base = |&def: &Inst| {
            let is_derived = self.op(def).is_access_chain() || self.op(def) == Op::CopyObject;
            self.def(self.operand(def, 0)).filter(|_| is_derived)
        };
        successors(self.def(pointer), base).take(MAX_DERIVATIONS)
    }

    /// The type that the value `pointer` points to, or `Id::NONE`.
    pub(crate) fn pointee(&self, pointer: Id) -> Id {
        self.pointer(self.type_of(pointer)).map_or(Id::NONE, |pointer| pointer.pointee)
    }

    /// The variable or parameter that a pointer points into.
    pub(crate) fn root_of(&self, pointer: Id) -> Option<Inst> {
        self.derivation(pointer).last().filter(|&def| matches!(self.op(def), Op::Variable | Op::FunctionParameter))
    }

    /// Whether a pointer is in bounds whatever the program's inputs.
    pub(crate) fn is_in_bounds(&self, facts: &Facts, pointer: Id) -> bool {
        let is_safe_step = |def| !self.op(def).is_access_chain() || self.has_indices_in_bounds(facts, def);
        // Without variable pointers an argument is a whole variable or another parameter.
        let is_whole =
            |root| self.op(root) == Op::Variable || !self.has_capability(Capability::VariablePointersStorageBuffer);
        self.root_of(pointer).is_some_and(is_whole) && self.derivation(pointer).all(is_safe_step)
    }

    /// Whether every index of an access chain is a constant in range, or was clamped when the chain was added.
    pub(crate) fn has_indices_in_bounds(&self, facts: &Facts, chain: Inst) -> bool {
        let Some(base) = self.pointer(self.type_of(self.operand(chain, 0))) else {
            return false;
        };
        let step = |ty, &index: &u32| {
            let is_member = matches!(self.shape(ty), Type::Struct { .. });
            let value =
                self.constant_bits(Id(index)).filter(|_| is_member || !facts.is_recorded_irrelevant(Id(index)))?;
            self.component_type(ty, value.try_into().ok()?)
        };
        facts.is_clamped(self.result(chain)) || self.words(chain)[1..].iter().try_fold(base.pointee, step).is_some()
    }

    /// Whether no invocation can write the memory behind a pointer.
    pub(crate) fn is_never_written(&self, pointer: Id) -> bool {
        match self.pointer(self.type_of(pointer)).map(|pointer| pointer.class) {
            Some(StorageClass::Input | StorageClass::PushConstant) => true,
            Some(StorageClass::Uniform) => {
                self.root_of(pointer).is_some_and(|root| self.has_decoration(self.block_type(root), Decoration::Block))
            }
            _ => false,
        }
    }

    /// Whether the memory behind a pointer belongs to the invocation alone.
    pub(crate) fn is_invocation_private(&self, pointer: Id) -> bool {
        let class = self.pointer(self.type_of(pointer)).map(|pointer| pointer.class);
        matches!(class, Some(StorageClass::Function | StorageClass::Private))
    }

    /// Whether the object behind a pointer may be `Volatile` or `Coherent`, so that each access counts.
    pub(crate) fn is_volatile_or_coherent(&self, pointer: Id) -> bool {
        let is_marked = |decoration| self.points_into_decorated(pointer, decoration);
        self.root_of(pointer).is_none() || is_marked(Decoration::Volatile) || is_marked(Decoration::Coherent)
    }

    /// Whether the variable that a pointer points into, or any member of its block, has this decoration.
    pub(crate) fn points_into_decorated(&self, pointer: Id, decoration: Decoration) -> bool {
        self.root_of(pointer).is_some_and(|root| {
            self.has_decoration(self.result(root), decoration) || self.has_decoration(self.block_type(root), decoration)
        })
    }

    /// The pointee type of a variable, inside any arrays of descriptors.
    pub(crate) fn block_type(&self, variable: Inst) -> Id {
        let element = |&ty: &Id| match self.shape(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            _ => None,
        };
        let pointee = self.pointer(self.result_type(variable)).map(|pointer| pointer.pointee);
        successors(pointee, element).take(MAX_DERIVATIONS).last().unwrap_or(Id::NONE)
    }

    /// Whether a phi or a select may have this type.
    pub(crate) fn is_selectable(&self, ty: Id) -> bool {
        match self.pointer(ty).map(|pointer| pointer.class) {
            Some(StorageClass::StorageBuffer) => self.has_capability(Capability::VariablePointersStorageBuffer),
            Some(StorageClass::Workgroup) => self.has_capability(Capability::VariablePointers),
            Some(_) => false,
            None => {
                let summary = self.summary(ty);
                summary.depth > 0 && !summary.has_opaque() && !summary.has_pointer() && !summary.is_storage_only()
            }
        }
    }
}
