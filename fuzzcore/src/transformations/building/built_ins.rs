//! Reads built-in inputs, and adds subgroup operations.

use super::prelude::*;
use crate::ir::spirv::Scope;
use crate::ir::{Decoration, ExecutionModel, Section, Version};

/// The execution model of the code in `block`. Only a module with one entry point gains inputs.
pub(super) fn stage(module: &Module, block: Block) -> Result<ExecutionModel, Skip> {
    let (&[entry_point], 1) = (module.entry_points_reaching(module.owner(block)), module.entry_points().count()) else {
        return Err(Skip::Unmet("the function is not reached by the module's only entry point"));
    };
    module.execution_model(entry_point).ok_or(Skip::Unsound(Rule::ExecutionModel))
}

/// Checks that [`Builder::built_in`] may be used in `block`.
pub(crate) fn need_built_in(module: &Module, block: Block, built_in: BuiltIn) -> Result<(), Skip> {
    let wanted = match built_in {
        BuiltIn::FragCoord => ExecutionModel::Fragment,
        BuiltIn::VertexIndex => ExecutionModel::Vertex,
        _ => ExecutionModel::GLCompute,
    };
    obey(stage(module, block)? == wanted, Rule::ExecutionModel)?;
    obey(!module.is_under_memory_promise(block), Rule::StalePromise)?;
    let is_in_block = |input| module.has_decoration(module.block_type(input), Decoration::BuiltIn);
    obey(!inputs(module).filter_map(|input| module.def(input)).any(is_in_block), Rule::Interface)?;
    let Some(variable) = find(module, built_in) else {
        return Ok(());
    };
    let is_exact = match module.lane_shape(module.pointee(variable)) {
        Type::Int(int) => int.width == 32,
        lane => lane == Type::Float { width: 32 } && !module.has_decoration(variable, Decoration::RelaxedPrecision),
    };
    require(is_exact, "the built-in has an unusual type or precision")
}

/// Checks that `block` may get a subgroup operation. Helper invocations need not take part in one, so fragment
/// shaders get none.
pub(crate) fn need_subgroups(module: &Module, block: Block) -> Result<(), Skip> {
    obey(stage(module, block)? == ExecutionModel::GLCompute, Rule::ExecutionModel)
}

fn inputs(module: &Module) -> impl Iterator<Item = Id> {
    let listed = module.entry_points().flat_map(|entry_point| module.interface(entry_point));
    listed.filter(|&id| module.global_class(id) == Some(StorageClass::Input))
}

fn find(module: &Module, built_in: BuiltIn) -> Option<Id> {
    inputs(module).find(|&input| module.decoration(input, Decoration::BuiltIn) == Some(&[built_in as u32]))
}

impl Builder<'_> {
    /// The first lane of a built-in, as an unsigned integer.
    pub fn built_in(&mut self, built_in: BuiltIn) -> Id {
        let variable = self.input(built_in);
        let mut value = self.load(variable);
        if self.lanes(self.type_of(value)).1 > 1 {
            value = self.extract(value, 0);
        }
        if self.int(self.type_of(value)).is_some() {
            return self.convert(value, Int::U32);
        }
        let uint = self.int_type(Int::U32);
        self.value(Op::ConvertFToU, uint, operands![value])
    }

    fn input(&mut self, built_in: BuiltIn) -> Id {
        let (lane, count) = match built_in {
            BuiltIn::FragCoord => (self.float_type(32), 4),
            BuiltIn::GlobalInvocationId | BuiltIn::WorkgroupId => (self.int_type(Int::U32), 3),
            _ => (self.int_type(Int::U32), 1),
        };
        let ty = self.lanes_type(lane, count);
        let (pointer_type, fresh) = (self.pointer_type(StorageClass::Input, ty), self.id());
        find(self, built_in).unwrap_or_else(|| {
            self.editor.add_variable(None, pointer_type, fresh, Id::NONE);
            let decoration = Instruction::effect(Op::Decorate, operands![fresh, Decoration::BuiltIn, built_in as u32]);
            self.editor.insert(Position::LastIn(Section::Annotations), decoration);
            // From SPIR-V 1.4, the editor has listed it like any other global.
            let entry_point = self.entry_points().next().filter(|_| self.version() < Version::V1_4);
            entry_point.into_iter().for_each(|inst| self.editor.edit_operands(inst, |words| words.push(fresh.0)));
            fresh
        })
    }

    /// An operation of the class `capability` on the invocation's subgroup. `operands` are those after the scope.
    pub fn across_subgroup(&mut self, capability: Capability, op: Op, ty: Id, mut operands: Operands) -> Id {
        // SPIR-V 1.3 only adds to earlier versions, and every device with subgroup operations takes it.
        self.editor.raise_version(Version::V1_3);
        self.declare_capability(Capability::GroupNonUniform);
        self.declare_capability(capability);
        operands.insert(0, self.uint(Scope::Subgroup as u32).0);
        self.value(op, ty, operands)
    }

    pub fn broadcast_first(&mut self, value: Id) -> Id {
        let (op, ty) = (Op::GroupNonUniformBroadcastFirst, self.type_of(value));
        self.across_subgroup(Capability::GroupNonUniformBallot, op, ty, operands![value])
    }
}
