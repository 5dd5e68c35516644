//! Numbers that a compiler cannot know, and zeros made from them.

use super::built_ins::stage;
use super::prelude::*;
use crate::analysis::is_portable_float;
use crate::facts::KnownUniform;
use crate::ir::ExecutionModel;
use crate::log::Source;
use crate::log::source::Origin;
use crate::transformations::data::is_loaded_exactly;

/// The most indices on the way to a uniform.
const MAX_DEPTH: usize = 8;

/// A [`Source`] that a function may read.
pub(crate) enum Hidden {
    Constant,
    Uniform(KnownUniform),
    BuiltIn(BuiltIn),
}

impl Hidden {
    pub fn find(module: &Module, facts: &Facts, source: &Option<Source>, block: Block) -> Result<Hidden, Skip> {
        let Some(source) = source else {
            return Ok(Hidden::Constant);
        };
        match known(source.origin)? {
            Origin::Constant => Ok(Hidden::Constant),
            Origin::Uniform => {
                let uniform = source.uniform.as_ref().and_then(|descriptor| facts.uniforms.get(descriptor));
                Hidden::uniform(module, uniform.or_skip("the value of the uniform is not known")?, block)
            }
            Origin::WorkgroupId => Hidden::built_in(module, BuiltIn::WorkgroupId, block),
            Origin::InvocationId => Hidden::invocation(module, block),
        }
    }

    pub fn invocation(module: &Module, block: Block) -> Result<Hidden, Skip> {
        let built_in = match stage(module, block)? {
            ExecutionModel::Fragment => BuiltIn::FragCoord,
            ExecutionModel::Vertex => BuiltIn::VertexIndex,
            _ => BuiltIn::GlobalInvocationId,
        };
        Hidden::built_in(module, built_in, block)
    }

    fn built_in(module: &Module, built_in: BuiltIn, block: Block) -> Result<Hidden, Skip> {
        need_built_in(module, block, built_in).map(|()| Hidden::BuiltIn(built_in))
    }

    fn uniform(module: &Module, uniform: &KnownUniform, block: Block) -> Result<Hidden, Skip> {
        let is_word = match module.shape(uniform.ty) {
            Type::Float { width: 32 } => is_portable_float(uniform.words[0].into(), 32),
            shape => matches!(shape, Type::Int(Int { width: 32, .. })),
        };
        require(is_word && uniform.descriptor.index.len() <= MAX_DEPTH, "the uniform is no plain 32-bit number")?;
        obey(module.is_never_written(uniform.variable), Rule::DataRace)?;
        obey(is_loaded_exactly(module, uniform), Rule::InexactFloat)?;
        obey(module.may_use_in(uniform.variable, module.owner(block)), Rule::Interface)?;
        obey(!module.is_under_memory_promise(block), Rule::StalePromise)?;
        Ok(Hidden::Uniform(uniform.clone()))
    }

    /// Whether its number may differ within a workgroup or a primitive. Its zero never does.
    pub fn diverges(&self) -> bool {
        matches!(self, Hidden::BuiltIn(built_in) if *built_in != BuiltIn::WorkgroupId)
    }
}

impl Builder<'_> {
    /// Some unsigned 32-bit integer, which is the same each time that an invocation asks.
    pub fn number(&mut self, source: &Hidden) -> Id {
        match source {
            Hidden::Constant => self.uint(1),
            Hidden::BuiltIn(built_in) => self.built_in(*built_in),
            Hidden::Uniform(uniform) => {
                let mut path = operands![uniform.variable];
                path.extend(uniform.descriptor.index.iter().map(|&index| self.uint(index).0));
                let pointer_type = self.pointer_type(StorageClass::Uniform, uniform.ty);
                let pointer = self.value(Op::AccessChain, pointer_type, path);
                let (value, uint) = (self.load(pointer), self.int_type(Int::U32));
                if uniform.ty == uint { value } else { self.value(Op::Bitcast, uint, operands![value]) }
            }
        }
    }

    /// [`Builder::number`] modulo `count`.
    pub fn number_below(&mut self, source: &Hidden, count: u32) -> Id {
        let number = self.number(source);
        self.compute(number, |number| number % u64::from(count))
    }

    /// An unsigned 32-bit zero.
    pub fn zero(&mut self, source: &Hidden) -> Id {
        if let Hidden::Constant = source {
            return self.uint(0);
        }
        let number = self.number(source);
        self.compute(number, |n| match source {
            Hidden::Uniform(uniform) => n ^ u64::from(uniform.words[0]),
            // One of two consecutive numbers is even. A range of the built-in, which compilers track, does not show it.
            _ => (n * n + n) & 1,
        })
    }

    /// A condition that always has this value.
    pub fn always(&mut self, value: bool, source: &Hidden) -> Id {
        let zero = self.zero(source);
        self.compute(zero, |zero| zero.compare(if value { Op::IEqual } else { Op::INotEqual }, 0))
    }

    /// A scalar or vector that equals `value` as long as the integer `zero` is zero.
    pub fn tie(&mut self, value: Id, zero: Id) -> Id {
        let ty = self.type_of(value);
        if self.int(self.lanes(ty).0).is_some() {
            return self.compute(value, |value| value + zero);
        }
        let is_wrong = self.compute(zero, |zero| zero.compare(Op::INotEqual, 0));
        if self.lane_shape(ty) == Type::Bool {
            return self.compute(value, |value| value.binary(Op::LogicalNotEqual, is_wrong));
        }
        let other = self.null(ty);
        self.select(is_wrong, other, value)
    }

    /// `value`, tied to a zero from `source`.
    pub fn hide(&mut self, value: Id, source: &Hidden) -> Id {
        if let Hidden::Constant = source {
            return value;
        }
        let zero = self.zero(source);
        self.tie(value, zero)
    }
}
