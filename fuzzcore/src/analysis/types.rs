//! The shapes of types, and lookups of types by shape.

use crate::ir::{Capability, Decoration, Id, Module, Op, StorageClass};

/// Variables and constants of larger types cost a driver time without testing anything new.
const MAX_ORDINARY_SCALARS: u32 = 512;
/// Compilers expand a whole-value access scalar by scalar. lavapipe 22 takes minutes over a few with hundreds.
const MAX_SMALL_SCALARS: u16 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type<'a> {
    Void,
    Bool,
    Int(Int),
    Float {
        width: u32,
    },
    Vector {
        component: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    Array {
        element: Id,
        length: Id,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: &'a [u32],
    },
    Pointer(Pointer),
    Function,
    /// Images, samplers and every other type whose values cannot be looked into.
    Opaque,
    Missing,
}

impl Type<'_> {
    /// What arithmetic on a scalar of another width than 32 bits takes.
    pub fn capability(self) -> Option<Capability> {
        match self {
            Type::Int(Int { width: 8, .. }) => Some(Capability::Int8),
            Type::Int(Int { width: 16, .. }) => Some(Capability::Int16),
            Type::Int(Int { width: 64, .. }) => Some(Capability::Int64),
            Type::Float { width: 16 } => Some(Capability::Float16),
            Type::Float { width: 64 } => Some(Capability::Float64),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Int {
    pub width: u32,
    pub signedness: Signedness,
}

impl Int {
    pub const I32: Int = Int { width: 32, signedness: Signedness::Signed };
    pub const U32: Int = Int { width: 32, signedness: Signedness::Unsigned };

    pub fn unsigned(width: u32) -> Int {
        Int { width, signedness: Signedness::Unsigned }
    }

    pub fn signed(width: u32) -> Int {
        Int { width, signedness: Signedness::Signed }
    }

    /// Every bit of a value.
    pub fn mask(self) -> u64 {
        !u64::MAX.unbounded_shl(self.width)
    }

    pub fn is_signed(self) -> bool {
        self.signedness == Signedness::Signed
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Signedness {
    Unsigned = 0,
    Signed = 1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub class: StorageClass,
    pub pointee: Id,
}

/// What holds of a type at any depth, worked out once when it is declared. Pointers are not looked through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TypeSummary {
    /// The number of scalars in a value, saturating.
    pub scalars: u16,
    pub depth: u8,
    traits: u8,
}

impl TypeSummary {
    const NOT_PLAIN: u8 = 1;
    const LAID_OUT: u8 = 2;
    const STORAGE_ONLY: u8 = 4;
    /// Has an array whose length is a specialization constant, or wider than a word.
    const SPECIALIZED: u8 = 8;
    const POINTER: u8 = 16;
    const OPAQUE: u8 = 32;
    const FLOAT: u8 = 64;
    const EMPTY: u8 = 128;

    /// Scalars, and sized composites of them that are not interface blocks.
    pub fn is_plain(self) -> bool {
        self.depth > 0 && self.traits & Self::NOT_PLAIN == 0
    }

    /// A plain type of modest size, of which new variables, constants and phis are valid anywhere.
    pub fn is_ordinary(self) -> bool {
        self.depth > 0 && self.traits & !Self::FLOAT == 0 && u32::from(self.scalars) <= MAX_ORDINARY_SCALARS
    }

    /// An ordinary type whose values are cheap to load, store and pass around whole.
    pub fn is_small(self) -> bool {
        self.is_ordinary() && self.scalars <= MAX_SMALL_SCALARS
    }

    /// Has strides, offsets or built-in members, which only some storage classes allow.
    pub fn is_laid_out(self) -> bool {
        self.traits & Self::LAID_OUT != 0
    }

    /// Has 8- or 16-bit scalars that the module's capabilities let it load, store and convert, but no more.
    pub fn is_storage_only(self) -> bool {
        self.traits & Self::STORAGE_ONLY != 0
    }

    pub fn has_pointer(self) -> bool {
        self.traits & Self::POINTER != 0
    }

    /// Has an image, sampler, runtime array or the like.
    pub fn has_opaque(self) -> bool {
        self.traits & Self::OPAQUE != 0
    }

    pub fn has_float(self) -> bool {
        self.traits & Self::FLOAT != 0
    }
}

impl Module {
    /// The shape of the type `ty`.
    #[inline(always)] // Most callers want one shape, so that little of the match is left.
    pub(crate) fn shape(&self, ty: Id) -> Type<'_> {
        let Some(def) = self.def(ty) else {
            return Type::Missing;
        };
        match (self.op(def), self.words(def)) {
            (Op::TypeVoid, _) => Type::Void,
            (Op::TypeBool, _) => Type::Bool,
            (Op::TypeInt, &[width, 0]) => Type::Int(Int { width, signedness: Signedness::Unsigned }),
            (Op::TypeInt, &[width, _]) => Type::Int(Int { width, signedness: Signedness::Signed }),
            (Op::TypeFloat, &[width]) => Type::Float { width },
            (Op::TypeVector, &[component, count]) => Type::Vector { component: Id(component), count },
            (Op::TypeMatrix, &[column, count]) => Type::Matrix { column: Id(column), count },
            (Op::TypeArray, &[element, length]) => Type::Array { element: Id(element), length: Id(length) },
            (Op::TypeRuntimeArray, &[element]) => Type::RuntimeArray { element: Id(element) },
            (Op::TypeStruct, members) => Type::Struct { members },
            (Op::TypePointer, &[class, pointee]) => StorageClass::from_u32(class)
                .map_or(Type::Opaque, |class| Type::Pointer(Pointer { class, pointee: Id(pointee) })),
            (Op::TypeFunction, _) => Type::Function,
            (op, _) if op.is_type() => Type::Opaque,
            _ => Type::Missing,
        }
    }

    /// The shape of the type of the value `id`.
    #[inline(always)]
    pub(crate) fn shape_of(&self, id: Id) -> Type<'_> {
        self.shape(self.type_of(id))
    }

    pub(crate) fn int(&self, ty: Id) -> Option<Int> {
        match self.shape(ty) {
            Type::Int(int) => Some(int),
            _ => None,
        }
    }

    pub(crate) fn pointer(&self, ty: Id) -> Option<Pointer> {
        match self.shape(ty) {
            Type::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }

    /// The component type and length of a vector, or the type itself and 1.
    pub(crate) fn lanes(&self, ty: Id) -> (Id, u32) {
        match self.shape(ty) {
            Type::Vector { component, count } => (component, count),
            _ => (ty, 1),
        }
    }

    /// The shape of a vector's components, or of the type itself.
    pub(crate) fn lane_shape(&self, ty: Id) -> Type<'_> {
        self.shape(self.lanes(ty).0)
    }

    /// The number of components of a vector, matrix, struct, or array of a known one-word length.
    pub(crate) fn component_count(&self, ty: Id) -> Option<u32> {
        match self.shape(ty) {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count),
            Type::Array { length, .. } => self.constant_word(length),
            Type::Struct { members } => Some(members.len() as u32),
            _ => None,
        }
    }

    /// The type of one component, if the index is known to be in range.
    pub(crate) fn component_type(&self, ty: Id, index: u32) -> Option<Id> {
        match self.shape(ty) {
            Type::Vector { component: part, count } | Type::Matrix { column: part, count } => {
                (index < count).then_some(part)
            }
            Type::Array { element, length } => (index < self.constant_word(length)?).then_some(element),
            Type::Struct { members } => members.get(index as usize).copied().map(Id),
            _ => None,
        }
    }

    pub(crate) fn walk_type(&self, ty: Id, indices: &[u32]) -> Option<Id> {
        indices.iter().try_fold(ty, |ty, &index| self.component_type(ty, index))
    }

    /// The first type with exactly these operands, whatever its decorations.
    pub(crate) fn find_type(&self, op: Op, words: &[u32]) -> Option<Id> {
        self.declarations(op, Id::NONE, words).next()
    }

    pub(crate) fn find_bool_type(&self) -> Option<Id> {
        self.find_type(Op::TypeBool, &[])
    }

    pub(crate) fn find_int_type(&self, int: Int) -> Option<Id> {
        self.find_type(Op::TypeInt, &[int.width, int.signedness as u32])
    }

    /// A vector type, or `component` itself for a count of 1.
    pub(crate) fn find_lanes_type(&self, component: Id, count: u32) -> Option<Id> {
        if count == 1 { Some(component) } else { self.find_type(Op::TypeVector, &[component.0, count]) }
    }

    pub(crate) fn find_pointer_type(&self, class: StorageClass, pointee: Id) -> Option<Id> {
        self.find_type(Op::TypePointer, &[class as u32, pointee.0])
    }

    /// The pointer to a scalar that spirv-fuzz's structural lookup gives: the last undecorated one.
    pub(crate) fn find_last_pointer_type(&self, class: StorageClass, scalar: Id) -> Option<Id> {
        self.declarations(Op::TypePointer, Id::NONE, &[class as u32, scalar.0])
            .filter(|&ty| !self.is_decorated(ty))
            .last()
    }

    /// The same type, or integer scalars or vectors that differ only in sign.
    pub(crate) fn equal_up_to_sign(&self, a: Id, b: Id) -> bool {
        let ((a_lane, a_count), (b_lane, b_count)) = (self.lanes(a), self.lanes(b));
        a == b
            || (a_count == b_count && self.int(a_lane).zip(self.int(b_lane)).is_some_and(|(a, b)| a.width == b.width))
    }

    /// Whether two types agree in shape and decorations at every level, as look-alike structs and arrays do.
    pub(crate) fn structurally_equal(&self, a: Id, b: Id) -> bool {
        if a == b {
            return true;
        }
        // Equal summaries also bound the walk below.
        let is_small = self.summary(a) == self.summary(b) && self.summary(a).scalars < u16::MAX;
        let decorations = |ty| {
            let mut all: Vec<&[u32]> = self.decorations(ty).map(|note| &self.words(note)[1..]).collect();
            all.sort_unstable();
            all
        };
        let same_shape = match (self.shape(a), self.shape(b)) {
            (Type::Array { element: x, .. }, Type::Array { element: y, .. }) => {
                self.component_count(a).is_some_and(|count| Some(count) == self.component_count(b))
                    && self.structurally_equal(x, y)
            }
            (Type::Struct { members: x }, Type::Struct { members: y }) => {
                is_small && x.len() == y.len() && x.iter().zip(y).all(|(&x, &y)| self.structurally_equal(Id(x), Id(y)))
            }
            (Type::Opaque | Type::Function | Type::Missing, _) => false,
            (x, y) => x == y,
        };
        same_shape && decorations(a) == decorations(b)
    }

    /// Whether arithmetic on scalars of this width is allowed. 32 bits always are.
    pub(crate) fn supports_scalar(&self, scalar: Type) -> bool {
        match scalar {
            Type::Bool | Type::Int(Int { width: 32, .. }) | Type::Float { width: 32 } => true,
            _ => scalar.capability().is_some_and(|capability| self.has_capability(capability)),
        }
    }

    /// Whether arithmetic on these scalars is allowed, or can be by adding a capability. That is left alone where the
    /// module stores such scalars, since the summaries of its types would then be out of date.
    pub(crate) fn can_support_scalar(&self, scalar: Type) -> bool {
        let is_declared = match scalar {
            Type::Int(Int { width, .. }) => {
                [0, 1].iter().any(|&sign| self.find_type(Op::TypeInt, &[width, sign]).is_some())
            }
            Type::Float { width } => self.find_type(Op::TypeFloat, &[width]).is_some(),
            _ => true,
        };
        self.supports_scalar(scalar) || (scalar.capability().is_some() && !is_declared)
    }

    pub(crate) fn summarise_type(&self, ty: Id) -> TypeSummary {
        type S = TypeSummary;
        let flag = |holds: bool, flag: u8| if holds { flag } else { 0 };
        let leaf = |traits| S { scalars: 1, depth: 0, traits };
        let part = |ty| Some(self.summary(ty)).filter(|part| part.depth > 0).unwrap_or(leaf(S::NOT_PLAIN | S::OPAQUE));
        let repeat = |ty, count: u32, traits| {
            let part = part(ty);
            let scalars = part.scalars.saturating_mul(count.try_into().unwrap_or(u16::MAX));
            S { scalars, depth: part.depth, traits: part.traits | traits }
        };
        let shape = self.shape(ty);
        let inner = match shape {
            Type::Bool | Type::Int(_) => leaf(flag(!self.supports_scalar(shape), S::STORAGE_ONLY)),
            Type::Float { .. } => leaf(S::FLOAT | flag(!self.supports_scalar(shape), S::STORAGE_ONLY)),
            Type::Vector { component: part, count } | Type::Matrix { column: part, count } => repeat(part, count, 0),
            Type::Array { element, length } => match self.constant_word(length) {
                Some(count) => repeat(element, count, 0),
                None => repeat(element, 1, S::SPECIALIZED),
            },
            Type::RuntimeArray { element } => repeat(element, 1, S::NOT_PLAIN | S::OPAQUE),
            Type::Struct { members } => {
                let own = flag(self.is_interface_block(ty), S::NOT_PLAIN) | flag(members.is_empty(), S::EMPTY);
                let start = S { scalars: members.is_empty().into(), ..leaf(own) };
                members.iter().map(|&member| part(Id(member))).fold(start, |sum, part| S {
                    scalars: sum.scalars.saturating_add(part.scalars),
                    depth: sum.depth.max(part.depth),
                    traits: sum.traits | part.traits,
                })
            }
            Type::Pointer(_) => leaf(S::NOT_PLAIN | S::POINTER),
            Type::Void | Type::Function | Type::Opaque | Type::Missing => leaf(S::NOT_PLAIN | S::OPAQUE),
        };
        let layout = [Decoration::ArrayStride, Decoration::Offset, Decoration::MatrixStride, Decoration::BuiltIn];
        let is_laid_out = layout.into_iter().any(|decoration| self.has_decoration(ty, decoration));
        S { depth: inner.depth.saturating_add(1), traits: inner.traits | flag(is_laid_out, S::LAID_OUT), ..inner }
    }
}
