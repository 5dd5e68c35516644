//! The state of a program that is being written, and the ways to add one instruction to it.

use super::assembler::Assembler;
use super::flow::Frame;
use super::functions::Callee;
use super::grain::Grain;
use super::palette::Palette;
use super::resources::Resources;
use super::swarm::{Swarm, Trait};
use super::types::Ty;
use crate::generator::Random;
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Id, Instruction, Op, Operands, operands};
use crate::{Profile, Seed};

/// How widely a value is known to be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spread {
    Constant,
    /// In all the invocations of a workgroup or a draw, however they have diverged.
    Uniform,
    Varying,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    pub id: Id,
    pub ty: Ty,
    pub spread: Spread,
    /// Only floats, and their vectors and matrices, have one that matters.
    pub grain: Grain,
}

impl Value {
    /// A value that is fit to be stored.
    pub fn new(id: Id, ty: Ty, spread: Spread) -> Value {
        Value { id, ty, spread, grain: ty.float().map_or(Grain::UNIT, Grain::stored) }
    }

    /// The result of an instruction that only picks from or rearranges any floats among its operands.
    pub fn derived(id: Id, ty: Ty, operands: &[Value]) -> Value {
        let spread = operands.iter().map(|operand| operand.spread).max().unwrap_or(Spread::Constant);
        let grains = operands.iter().filter(|operand| operand.ty.float().is_some()).map(|operand| operand.grain);
        let value = Value::new(id, ty, spread);
        grains.reduce(Grain::either).map_or(value, |grain| value.with_grain(grain))
    }

    pub fn with_grain(self, grain: Grain) -> Value {
        Value { grain, ..self }
    }
}

/// An instruction of the core set or of GLSL.std.450.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Core(Op),
    Extended(Glsl),
}

impl From<Op> for Operation {
    fn from(op: Op) -> Operation {
        Operation::Core(op)
    }
}

impl From<Glsl> for Operation {
    fn from(op: Glsl) -> Operation {
        Operation::Extended(op)
    }
}

/// Writes an expression of a type, with so many levels of operations below it.
pub(super) type Maker = fn(&mut Composer, Ty, u32) -> Value;

pub(super) struct Composer {
    pub random: Random,
    pub swarm: Swarm,
    pub assembler: Assembler,
    pub palette: Palette,
    pub resources: Resources,
    pub callees: Vec<Callee>,
    /// The function that is being written.
    pub frame: Frame,
    /// The widest spread that the expression being written may have.
    pub widest: Spread,
    /// The instructions so far, with those of a function counted at each call.
    pub size: usize,
    /// The most levels in an expression.
    pub levels: u32,
    /// The percentage of local variables that are in SSA form.
    pub ssa_share: u32,
}

impl Composer {
    pub fn new(seed: Seed, profile: Profile) -> Composer {
        let random = Random::new(seed);
        let swarm = Swarm::draw(&random, profile);
        let mut assembler = Assembler::new(swarm.minor);
        Composer {
            frame: Frame::open(&mut assembler, None, &[], 0).0,
            palette: Palette::draw(&random, &swarm),
            resources: Resources::draw(&random, &swarm),
            callees: Vec::new(),
            widest: Spread::Varying,
            size: 0,
            levels: swarm.theme.levels(&random),
            ssa_share: random.one_of([0, 0, 50, 100, 100]),
            random,
            swarm,
            assembler,
        }
    }

    pub fn has(&self, name: Trait) -> bool {
        self.swarm.has(name)
    }

    /// True so often in a program that has the trait.
    pub fn sometimes(&self, name: Trait, percent: u32) -> bool {
        self.has(name) && self.random.chance(percent)
    }

    /// From `first` to `last`.
    pub fn between(&self, first: u32, last: u32) -> u32 {
        self.random.within(first as usize..=last as usize) as u32
    }

    /// One of the choices whose condition holds, and mostly one that this program favours.
    pub fn choose<T: Copy>(&self, choices: &[(bool, T)]) -> T {
        let open = || choices.iter().enumerate().filter(|(_, choice)| choice.0);
        let favoured = self.random.choose(open().filter(|&(index, _)| self.swarm.favours(index, choices.len())));
        let chosen = favoured.filter(|_| self.random.chance(85)).or_else(|| self.random.choose(open()));
        chosen.expect("some choice is always open").1.1
    }

    pub fn favourite<T: Copy, const N: usize>(&self, choices: [T; N]) -> T {
        self.choose(&choices.map(|choice| (true, choice)))
    }

    /// Writes something whose expressions have at most this spread.
    pub fn limited<T>(&mut self, widest: Spread, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.widest;
        self.widest = outer.min(widest);
        let written = write(self);
        self.widest = outer;
        written
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.size += 1;
        self.assembler.edit().push(self.frame.path.block, instruction);
    }

    pub fn effect(&mut self, op: Op, words: Operands) {
        self.push(Instruction::effect(op, words));
    }

    pub fn emit(&mut self, op: Op, ty: Id, words: Operands) -> Id {
        let id = self.assembler.fresh();
        self.push(Instruction::value(op, ty, id, words));
        id
    }

    /// An instruction whose result may differ between invocations whatever its operands are.
    pub fn varying(&mut self, op: Op, ty: Ty, words: Operands) -> Value {
        let type_id = self.assembler.type_id(ty);
        Value::new(self.emit(op, type_id, words), ty, Spread::Varying)
    }

    pub fn op(&mut self, operation: impl Into<Operation>, ty: Ty, operands: &[Value]) -> Value {
        self.op_with_literals(operation.into(), ty, operands, &[])
    }

    pub fn op_with_literals(&mut self, operation: Operation, ty: Ty, operands: &[Value], literals: &[u32]) -> Value {
        let (op, mut words) = match operation {
            Operation::Core(op) => (op, operands![]),
            Operation::Extended(op) => (Op::ExtInst, operands![self.assembler.glsl(), op as u32]),
        };
        words.extend(operands.iter().map(|operand| operand.id.0).chain(literals.iter().copied()));
        let type_id = self.assembler.type_id(ty);
        let id = if self.can_specialize(op, ty, operands) {
            words.insert(0, op as u32);
            self.assembler.declare(Op::SpecConstantOp, type_id, words)
        } else {
            self.emit(op, type_id, words)
        };
        Value::derived(id, ty, operands)
    }

    /// An operation whose result has the type of its first operand.
    pub fn binary(&mut self, operation: impl Into<Operation>, left: Value, right: Value) -> Value {
        self.op(operation, left.ty, &[left, right])
    }

    /// The same, with a constant in every lane of the second operand.
    pub fn with(&mut self, operation: impl Into<Operation>, left: Value, bits: u64) -> Value {
        let right = self.splat(left.ty, bits);
        self.binary(operation, left, right)
    }

    pub fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, left.ty.of(super::Scalar::BOOL), &[left, right])
    }

    pub fn compare_with(&mut self, op: Op, left: Value, bits: u64) -> Value {
        let right = self.splat(left.ty, bits);
        self.compare(op, left, right)
    }

    pub fn select(&mut self, condition: Value, chosen: Value, otherwise: Value) -> Value {
        self.op(Op::Select, chosen.ty, &[condition, chosen, otherwise])
    }

    pub fn extract(&mut self, whole: Value, indices: &[u32]) -> Value {
        let ty = indices.iter().fold(whole.ty, |ty, &index| self.assembler.parts(ty)[index as usize]);
        if indices.is_empty() {
            whole
        } else {
            self.op_with_literals(Op::CompositeExtract.into(), ty, &[whole], indices)
        }
    }
}
