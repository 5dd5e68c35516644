//! A new array, one element of which belongs to an invocation.

use crate::ir::spirv::ExecutionMode;
use crate::ir::{Decoration, Section};
use crate::transformations::building::prelude::*;

const MAX_LENGTH: u32 = 256;
/// What every Vulkan device has.
const WORKGROUP_BYTES: u64 = 16_384;

pub(crate) struct Array {
    class: StorageClass,
    length: u32,
    func: Func,
}

impl Array {
    /// An array of the invocation's own, for `block`.
    pub fn private(module: &Module, facts: &Facts, block: Block, class: u32, length: u32) -> Result<Array, Skip> {
        let class = StorageClass::from_u32(class);
        let class = class.filter(|class| matches!(class, StorageClass::Function | StorageClass::Private));
        require((2..=MAX_LENGTH).contains(&length), "the length is out of range")?;
        Array::new(module, facts, block, class.or_skip("the class is not Function or Private")?, length)
    }

    /// An array of `element` with one for each invocation of the workgroup.
    pub fn shared(module: &Module, facts: &Facts, block: Block, element: Id) -> Result<Array, Skip> {
        need_built_in(module, block, BuiltIn::LocalInvocationIndex)?;
        obey(!module.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR), Rule::ExplicitLayout)?;
        let length = workgroup_size(module).or_skip("the size of the workgroup is not fixed")?;
        let variables = module.section(Section::Globals).map(|inst| module.result(inst));
        let shared = variables.filter(|&id| module.global_class(id) == Some(StorageClass::Workgroup));
        let wanted = most_bytes(module, element).saturating_mul(length.into());
        let total = shared.fold(wanted, |sum, id| sum.saturating_add(most_bytes(module, module.pointee(id))));
        require(length > 0 && total <= WORKGROUP_BYTES, "workgroup memory may run out")?;
        Array::new(module, facts, block, StorageClass::Workgroup, length)
    }

    fn new(module: &Module, facts: &Facts, block: Block, class: StorageClass, length: u32) -> Result<Array, Skip> {
        let func = module.owner(block);
        obey(!module.is_under_memory_promise(block), Rule::StalePromise)?;
        // A call of the function could land between a store and a load of an inlined copy of it.
        obey(class == StorageClass::Function || !facts.is_livesafe(module, func), Rule::EffectfulLivesafe)?;
        Ok(Array { class, length, func })
    }

    /// Adds the variable, with undefined contents.
    pub fn declare(&self, b: &mut Builder, element: Id) -> Id {
        let length = b.uint(self.length);
        let ty = b.declare(Op::TypeArray, Id::NONE, &[element.0, length.0]);
        let (pointer_type, variable) = (b.pointer_type(self.class, ty), b.id());
        b.editor.add_variable(Some(self.func), pointer_type, variable, Id::NONE);
        variable
    }

    /// The index of the invocation's element. In an array of its own, `source` chooses that.
    pub fn index(&self, b: &mut Builder, source: &Hidden) -> Id {
        match self.class {
            StorageClass::Workgroup => b.built_in(BuiltIn::LocalInvocationIndex),
            _ => b.number_below(source, self.length),
        }
    }

    /// Another index than the invocation's, where the whole array is its own.
    pub fn spare_index(&self, b: &mut Builder, index: Id) -> Option<Id> {
        (self.class != StorageClass::Workgroup).then(|| b.compute(index, |index| (index + 1) % u64::from(self.length)))
    }

    /// An access chain to an element of the type `element`, under the id `result`.
    pub fn point(&self, b: &mut Builder, result: Id, (variable, element): (Id, Id), index: Id) {
        let pointer_type = b.pointer_type(self.class, element);
        b.add(Instruction::value(Op::AccessChain, pointer_type, result, operands![variable, index]));
    }
}

/// A constant decorated `WorkgroupSize` overrides the execution mode.
fn workgroup_size(module: &Module) -> Option<u32> {
    let product = |sides: [Option<u32>; 3]| sides.into_iter().try_fold(1_u32, |size, side| size.checked_mul(side?));
    let constants =
        |inst, first: usize| product([0, 1, 2].map(|axis| module.constant_word(module.operand(inst, first + axis))));
    let marking = [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32];
    if let Some(note) = module.section(Section::Annotations).find(|&note| module.words(note).get(1..) == Some(&marking))
    {
        return constants(module.def_as(module.operand(note, 0), Op::ConstantComposite)?, 0);
    }
    module.section(Section::Preamble).find_map(|inst| {
        match (module.op(inst), ExecutionMode::from_u32(module.word(inst, 1))?) {
            (Op::ExecutionMode, ExecutionMode::LocalSize) => product([2, 3, 4].map(|at| Some(module.word(inst, at)))),
            (Op::ExecutionModeId, ExecutionMode::LocalSizeId) => constants(inst, 2),
            _ => None,
        }
    })
}

/// An upper bound on the size of a type, with padding.
fn most_bytes(module: &Module, ty: Id) -> u64 {
    const BYTES_PER_MEMBER_SCALAR: u64 = 16;
    match module.shape(ty) {
        Type::Bool => 4,
        Type::Int(Int { width, .. }) | Type::Float { width } => u64::from(width / 8).max(4),
        Type::Vector { component: part, count } | Type::Matrix { column: part, count } => {
            most_bytes(module, part).saturating_mul(u64::from(count).next_power_of_two())
        }
        Type::Array { element, length } => module
            .constant_word(length)
            .map_or(u64::MAX, |length| most_bytes(module, element).saturating_mul(length.into())),
        _ if module.summary(ty).is_ordinary() => u64::from(module.summary(ty).scalars) * BYTES_PER_MEMBER_SCALAR,
        _ => u64::MAX,
    }
}
