//! Writes a small SPIR-V module with one function of one block.

use std::collections::HashMap;

use spirv::{Capability, Decoration, ExecutionMode, Op, StorageClass};

use crate::reflect::{Decorations, Type, Vector};
use crate::{Numeric, Stage};

const VERSION_1_0: u32 = 0x0001_0000;
/// The entry point's result id.
const MAIN: u32 = 1;

#[derive(Default)]
pub struct Writer {
    last_id: u32,
    capabilities: Vec<Capability>,
    modes: Vec<u32>,
    annotations: Vec<u32>,
    declarations: Vec<u32>,
    interned: HashMap<(Op, Vec<u32>), u32>,
    interface: Vec<u32>,
    body: Vec<u32>,
}

fn emit(section: &mut Vec<u32>, op: Op, operands: &[&[u32]]) {
    let operands = operands.concat();
    section.push((operands.len() as u32 + 1) << 16 | op as u32);
    section.extend(operands);
}

fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

impl Writer {
    fn fresh(&mut self) -> u32 {
        self.last_id = self.last_id.max(MAIN) + 1;
        self.last_id
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        emit(&mut self.modes, Op::ExecutionMode, &[&[MAIN, mode as u32], operands]);
    }

    /// A type or a constant, whose result id comes after its first `before` operands.
    fn intern(&mut self, op: Op, before: usize, operands: &[u32]) -> u32 {
        if let Some(&id) = self.interned.get(&(op, operands.to_vec())) {
            return id;
        }
        let id = self.fresh();
        emit(&mut self.declarations, op, &[&operands[..before], &[id], &operands[before..]]);
        self.interned.insert((op, operands.to_vec()), id);
        id
    }

    pub fn vector(&mut self, vector: Vector) -> u32 {
        if vector.components > 1 {
            let scalar = self.vector(vector.scalar());
            return self.intern(Op::TypeVector, 0, &[scalar, vector.components]);
        }
        match (vector.numeric, vector.bits) {
            (Numeric::Sfloat, 64) => self.require(Capability::Float64),
            (_, 64) => self.require(Capability::Int64),
            (Numeric::Sfloat, 16) => self.require(Capability::Float16),
            (_, 16) => self.require(Capability::Int16),
            _ => {}
        }
        if vector.bits == 16 {
            self.require(Capability::StorageInputOutput16);
        }
        match vector.numeric {
            Numeric::Sfloat => self.intern(Op::TypeFloat, 0, &[vector.bits]),
            integer => self.intern(Op::TypeInt, 0, &[vector.bits, u32::from(integer == Numeric::Sint)]),
        }
    }

    /// Declares a type that is made of numbers.
    pub fn ty(&mut self, ty: &Type) -> u32 {
        match *ty {
            Type::Vector(vector) => self.vector(vector),
            Type::Matrix { column, columns } => {
                let column = self.vector(column);
                self.intern(Op::TypeMatrix, 0, &[column, columns])
            }
            Type::Array { ref element, length, .. } => {
                let operands = [self.ty(element), self.constant(super::UINT, length.or(1) as u32)];
                self.intern(Op::TypeArray, 0, &operands)
            }
            _ => self.structure(ty),
        }
    }

    fn structure(&mut self, ty: &Type) -> u32 {
        let members: Vec<u32> = ty.members().iter().map(|member| self.ty(&member.ty)).collect();
        // Structures with the same members may be decorated differently, so each is told by its address.
        let address = std::ptr::from_ref(ty).addr() as u64;
        let key = (Op::TypeStruct, vec![address as u32, (address >> 32) as u32]);
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.fresh();
        self.interned.insert(key, id);
        emit(&mut self.declarations, Op::TypeStruct, &[&[id], &members]);
        if let Type::Struct { block: true, .. } = ty {
            emit(&mut self.annotations, Op::Decorate, &[&[id, Decoration::Block as u32]]);
        }
        for (member, index) in ty.members().iter().zip(0..) {
            self.decorate(Op::MemberDecorate, &[id, index], &member.decorations);
        }
        id
    }

    fn decorate(&mut self, op: Op, target: &[u32], decorations: &Decorations) {
        let Decorations { location, component, built_in, .. } = *decorations;
        let valued =
            [(Decoration::Location, location), (Decoration::Component, component), (Decoration::BuiltIn, built_in)];
        for (decoration, value) in valued {
            if let Some(value) = value {
                emit(&mut self.annotations, op, &[target, &[decoration as u32, value]]);
            }
        }
        // Vulkan heeds only the fragment stage's interpolation, but wgpu wants both stages to agree.
        let Decorations { interpolation, sampling, patch, .. } = *decorations;
        for decoration in [interpolation, sampling, patch.then_some(Decoration::Patch)].into_iter().flatten() {
            emit(&mut self.annotations, op, &[target, &[decoration as u32]]);
        }
        if sampling == Some(Decoration::Sample) {
            self.require(Capability::SampleRateShading);
        }
    }

    /// A 32-bit scalar.
    pub fn constant(&mut self, scalar: Vector, bits: u32) -> u32 {
        let ty = self.vector(scalar);
        self.intern(Op::Constant, 1, &[ty, bits])
    }

    pub fn zero(&mut self, ty: u32) -> u32 {
        self.intern(Op::ConstantNull, 1, &[ty])
    }

    pub fn pointer(&mut self, class: StorageClass, ty: u32) -> u32 {
        self.intern(Op::TypePointer, 0, &[class as u32, ty])
    }

    pub fn array(&mut self, element: u32, length: u32) -> u32 {
        let length = self.constant(super::UINT, length);
        self.intern(Op::TypeArray, 0, &[element, length])
    }

    pub fn variable(&mut self, class: StorageClass, ty: u32, decorations: &Decorations) -> u32 {
        let (pointer, id) = (self.pointer(class, ty), self.fresh());
        emit(&mut self.declarations, Op::Variable, &[&[pointer, id, class as u32]]);
        self.decorate(Op::Decorate, &[id], decorations);
        self.interface.push(id);
        id
    }

    /// Appends an instruction that has a result.
    pub fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.fresh();
        emit(&mut self.body, op, &[&[ty, id], operands]);
        id
    }

    pub fn store(&mut self, pointer: u32, value: u32) {
        emit(&mut self.body, Op::Store, &[&[pointer, value]]);
    }

    pub fn finish(mut self, stage: Stage) -> Vec<u32> {
        let void = self.intern(Op::TypeVoid, 0, &[]);
        let (signature, label) = (self.intern(Op::TypeFunction, 0, &[void]), self.fresh());
        let mut words = vec![spirv::MAGIC_NUMBER, VERSION_1_0, 0, self.last_id + 1, 0];
        for capability in [Capability::Shader].iter().chain(&self.capabilities) {
            emit(&mut words, Op::Capability, &[&[*capability as u32]]);
        }
        if self.capabilities.contains(&Capability::StorageInputOutput16) {
            emit(&mut words, Op::Extension, &[&string("SPV_KHR_16bit_storage")]);
        }
        let memory_model = [spirv::AddressingModel::Logical as u32, spirv::MemoryModel::GLSL450 as u32];
        emit(&mut words, Op::MemoryModel, &[&memory_model]);
        emit(&mut words, Op::EntryPoint, &[&[stage as u32, MAIN], &string("main"), &self.interface]);
        words.extend([self.modes, self.annotations, self.declarations].concat());
        emit(&mut words, Op::Function, &[&[void, MAIN, 0, signature]]);
        emit(&mut words, Op::Label, &[&[label]]);
        words.extend(self.body);
        emit(&mut words, Op::Return, &[]);
        emit(&mut words, Op::FunctionEnd, &[]);
        words
    }
}
