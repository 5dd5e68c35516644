//! The types, constants and variables that a donor's pieces name, described without the donor's ids or decorations.

use rustc_hash::FxHashMap;

use crate::analysis::{Int, Relevance, Type};
use crate::ir::{Id, Module, Op, StorageClass};

/// Longer arrays are shortened. They become initialized private memory, and drivers compile a store for each scalar.
const MAX_ARRAY_SCALARS: u32 = 16;
const MAX_SCALARS: u32 = 96;

/// A position in a donor's list of globals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(u32);

impl Key {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A constant's first key is its type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Global {
    Void,
    Bool,
    Int(Int),
    Float {
        width: u32,
    },
    Vector(Key, u32),
    Matrix(Key, u32),
    Array(Key, u32),
    Struct(Vec<Key>),
    Pointer(StorageClass, Key),
    /// The return type, then the parameter types.
    Signature(Vec<Key>),

    Truth(bool),
    Number(Key, u64),
    Composite(Key, Vec<Key>),
    Zero(Key, Relevance),
    Undef(Key),
    /// A 32-bit integer [`Global::Number`], in a place where it need not be an `OpConstant`.
    Specializable(Key),
    /// A `Private` variable. The donor's id tells equal ones apart.
    Variable {
        origin: Id,
        pointer_type: Key,
        initializer: Key,
    },
}

/// What a donor's type has become.
#[derive(Clone, Copy)]
pub(super) struct Donated {
    pub key: Key,
    scalars: u32,
    /// An array in it has another length, so constituents and literal indices no longer fit.
    pub is_resized: bool,
}

pub(super) struct Globals<'a> {
    pub module: &'a Module,
    all: Vec<Global>,
    keys: FxHashMap<Global, Key>,
    types: FxHashMap<Id, Option<Donated>>,
}

impl<'a> Globals<'a> {
    pub fn new(module: &'a Module) -> Self {
        Globals { module, all: Vec::new(), keys: FxHashMap::default(), types: FxHashMap::default() }
    }

    pub fn finish(self) -> Vec<Global> {
        self.all
    }

    pub fn get(&self, key: Key) -> &Global {
        &self.all[key.index()]
    }

    pub fn intern(&mut self, global: Global) -> Key {
        *self.keys.entry(global).or_insert_with_key(|global| {
            self.all.push(global.clone());
            Key(self.all.len() as u32 - 1)
        })
    }

    /// A type that has values, or a pointer to one. `None` for images and the like, and for what is too large.
    pub fn ty(&mut self, ty: Id) -> Option<Donated> {
        let Some(pointer) = self.module.pointer(ty) else {
            return self.data_type(ty);
        };
        let class = match pointer.class {
            StorageClass::PhysicalStorageBuffer => return None,
            StorageClass::Function => StorageClass::Function,
            _ => StorageClass::Private,
        };
        let pointee = self.data_type(pointer.pointee)?;
        Some(Donated { key: self.intern(Global::Pointer(class, pointee.key)), ..pointee })
    }

    pub fn data_type(&mut self, ty: Id) -> Option<Donated> {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        // A type that holds itself is invalid, but only a validator would have said so.
        self.types.insert(ty, None);
        let donated = self.convert(ty).filter(|donated| (1..=MAX_SCALARS).contains(&donated.scalars));
        self.types.insert(ty, donated);
        donated
    }

    fn convert(&mut self, ty: Id) -> Option<Donated> {
        let repeated = |part: Donated, count: u32| (part.scalars.saturating_mul(count), part.is_resized);
        let (global, (scalars, is_resized)) = match self.module.shape(ty) {
            Type::Bool => (Global::Bool, (1, false)),
            Type::Int(int) => (Global::Int(int), (1, false)),
            Type::Float { width } => (Global::Float { width }, (1, false)),
            Type::Vector { component, count } => {
                self.data_type(component).map(|part| (Global::Vector(part.key, count), repeated(part, count)))?
            }
            Type::Matrix { column, count } => {
                self.data_type(column).map(|part| (Global::Matrix(part.key, count), repeated(part, count)))?
            }
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                let (part, declared) = (self.data_type(element)?, self.module.component_count(ty));
                let length = declared.unwrap_or(u32::MAX).min((MAX_ARRAY_SCALARS / part.scalars).max(2));
                (Global::Array(part.key, length), (part.scalars * length, part.is_resized || declared != Some(length)))
            }
            Type::Struct { members } => {
                let parts: Vec<Donated> =
                    members.iter().map(|&member| self.data_type(Id(member))).collect::<Option<_>>()?;
                let totals = (parts.iter().map(|part| part.scalars).sum(), parts.iter().any(|part| part.is_resized));
                (Global::Struct(parts.iter().map(|part| part.key).collect()), totals)
            }
            _ => return None,
        };
        Some(Donated { key: self.intern(global), scalars, is_resized })
    }

    /// A specialization constant takes its default value. One that has to be computed, like a null, becomes zero.
    pub fn constant(&mut self, id: Id) -> Option<Key> {
        let (module, def) = (self.module, self.module.def(id)?);
        let ty = self.data_type(module.result_type(def))?;
        let global = match module.op(def) {
            Op::ConstantTrue | Op::SpecConstantTrue => Global::Truth(true),
            Op::Constant | Op::SpecConstant => {
                Global::Number(ty.key, u64::from(module.word(def, 1)) << 32 | u64::from(module.word(def, 0)))
            }
            Op::ConstantComposite | Op::SpecConstantComposite if !ty.is_resized => {
                let fits = |(index, part)| {
                    module.component_type(module.result_type(def), index as u32) == Some(module.type_of(part))
                };
                let parts = module.id_operands(def).map(|part| fits(part).then(|| self.constant(part.1))?);
                Global::Composite(ty.key, parts.collect::<Option<_>>()?)
            }
            _ => Global::Zero(ty.key, Relevance::Relevant),
        };
        Some(self.intern(global))
    }

    /// The scalar with these bits, or the vector with them in every lane.
    pub fn splat(&mut self, ty: Key, bits: u64) -> Key {
        let global = match *self.get(ty) {
            Global::Vector(component, count) => {
                Global::Composite(ty, vec![self.splat(component, bits); count as usize])
            }
            _ => Global::Number(ty, bits),
        };
        self.intern(global)
    }

    pub fn unsigned(&mut self, value: u32) -> Key {
        let ty = self.intern(Global::Int(Int::U32));
        self.splat(ty, value.into())
    }

    /// The type of a comparison of two values of type `ty`.
    pub fn bool_like(&mut self, ty: Key) -> Key {
        let scalar = self.intern(Global::Bool);
        match *self.get(ty) {
            Global::Vector(_, count) => self.intern(Global::Vector(scalar, count)),
            _ => scalar,
        }
    }
}
