//! Turns SPIR-V into steps on scalar registers.
//!
//! A block is lowered when a wave first reaches it, once for each chain of calls that leads there. So
//! dead code costs nothing whatever it holds, and every pointer to a local variable is known statically.
//! A composite is just the list of its scalars' registers, so taking one apart takes no step.

mod access;
mod atomics;
mod composites;
mod constants;
mod control;
mod floats;
mod geometry;
mod images;
mod integers;
mod interface;
mod kernels;
mod packing;
mod pointers;
mod subgroups;
mod types;

use std::rc::Rc;

use isomer_job::PipelineStage;
use rustc_hash::FxHashMap;
use spirv::{Decoration, GlslStd450Op, Op};

pub use interface::{Interpolation, Slot};

use crate::failure::{At, Fallible, Hazard, invalid, unsupported};
use crate::memory::Memory;
use crate::module::{Id, Inst, LoopCounts, Module, Order};
use crate::register::Reg;
use crate::stage::Bindings;
use crate::value::{Scalar, Value};
use crate::wave::{Block, BlockId, Step, Wave};
use crate::world::{Mode, World};
use control::{Call, Start};
use pointers::Pointer;
use types::Type;

/// Each takes about a kilobyte in every wave of a workgroup.
const MOST_REGISTERS: usize = 1 << 18;
/// For types, constants and calls.
const MOST_NESTING: u32 = 128;

/// A value other than a pointer whose variable is known.
#[derive(Clone)]
struct Data {
    ty: Rc<Type>,
    regs: Rc<[Reg]>,
}

#[derive(Clone)]
enum Operand {
    Data(Data),
    Pointer(Pointer),
}

/// One stage of a pipeline, as far as it has been lowered.
pub struct Program<'a> {
    pub world: &'a mut World,
    module: &'a Module<'a>,
    stage: &'a PipelineStage,
    bindings: &'a Bindings,
    /// The entry point's function.
    function: Id,
    /// The variables that the entry point lists.
    interface: &'a [Id],
    /// Each register's type, and what it holds before any step writes to it.
    registers: Vec<(Scalar, Value)>,
    most_registers: usize,
    constants: FxHashMap<(Scalar, u64), Reg>,
    types: FxHashMap<Id, Rc<Type>>,
    globals: FxHashMap<Id, Operand>,
    orders: FxHashMap<Id, Rc<Order>>,
    loops: LoopCounts,
    calls: Vec<Call>,
    blocks: Vec<(Start, Option<Rc<Block>>)>,
    /// The registers of private and output variables.
    variables: Vec<Reg>,
    inputs: Vec<(Slot, Reg)>,
    outputs: Vec<(Slot, Reg)>,
    /// Each workgroup variable's memory, with its first contents.
    workgroup_memory: Vec<(usize, Memory)>,
    /// Evaluates specialisation constants.
    folding: Wave,
    cursor: Cursor,
    nesting: u32,
}

/// Where lowering has got to.
#[derive(Default)]
struct Cursor {
    /// `None` outside functions.
    call: Option<usize>,
    at: At,
    /// The instruction may be evaluated at relaxed precision.
    relaxed: bool,
    steps: Vec<Step>,
}

impl<'a> Program<'a> {
    pub fn new(
        module: &'a Module<'a>,
        stage: &'a PipelineStage,
        bindings: &'a Bindings,
        world: &'a mut World,
    ) -> Fallible<Self> {
        let mut program = Self {
            world,
            module,
            stage,
            bindings,
            function: 0,
            interface: &[],
            registers: Vec::new(),
            most_registers: MOST_REGISTERS,
            constants: FxHashMap::default(),
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            orders: FxHashMap::default(),
            loops: LoopCounts::default(),
            calls: Vec::new(),
            blocks: Vec::new(),
            variables: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            workgroup_memory: Vec::new(),
            folding: Wave::default(),
            cursor: Cursor::default(),
            nesting: 0,
        };
        program.cursor.at.shader = (stage.shader.0.try_into()).map_err(|_| unsupported("a job of so many shaders"))?;
        program.open_entry_point()?;
        Ok(program)
    }

    pub fn entry(&self) -> BlockId {
        BlockId(0)
    }

    pub fn registers(&self) -> &[(Scalar, Value)] {
        &self.registers
    }

    /// Divides the room for registers among the waves that will exist at once.
    pub fn share_among(&mut self, waves: usize) {
        self.most_registers = MOST_REGISTERS / waves.div_ceil(2);
    }

    pub fn global_variables(&self) -> impl Iterator<Item = (Reg, Value)> {
        let variables = self.variables.iter();
        variables.map(|&reg| (reg, self.registers[reg.0 as usize].1))
    }

    pub fn inputs(&self) -> &[(Slot, Reg)] {
        &self.inputs
    }

    pub fn outputs(&self) -> &[(Slot, Reg)] {
        &self.outputs
    }

    pub fn start_workgroup(&mut self, number: u64) {
        self.world.command.workgroup = Some(number);
        for (memory, contents) in &self.workgroup_memory {
            self.world.renew(*memory, contents);
        }
    }

    fn is_bounding(&self) -> bool {
        self.world.mode == Mode::Bounds
    }

    fn undefined(&self, hazard: Hazard) -> Value {
        Value::Undefined(self.cursor.at.causes(hazard))
    }

    fn declare(&mut self, ty: Scalar, initial: Value) -> Reg {
        self.registers.push((ty, initial));
        Reg(self.registers.len() as u32 - 1)
    }

    fn fresh(&mut self, ty: Scalar) -> Reg {
        self.declare(ty, Value::Exact(0))
    }

    fn type_of(&self, reg: Reg) -> Scalar {
        self.registers[reg.0 as usize].0
    }

    fn emit(&mut self, step: impl Fn(&mut Wave, &mut World) -> Fallible + 'static) {
        self.cursor.steps.push(Box::new(step));
    }

    fn check_room(&self) -> Fallible {
        match self.registers.len().max(self.blocks.len()) > self.most_registers {
            true => Err(unsupported("a shader with so many values")),
            false => Ok(()),
        }
    }

    /// Guards the recursion through the definitions of types and constants.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        if self.nesting == MOST_NESTING {
            return Err(unsupported("declarations that nest so deeply"));
        }
        self.nesting += 1;
        let result = lower(self)?;
        self.nesting -= 1;
        self.check_room()?;
        Ok(result)
    }

    fn operand(&mut self, id: Id) -> Fallible<Operand> {
        let local = (self.cursor.call).and_then(|call| self.calls[call].values.get(&id));
        match local.or_else(|| self.globals.get(&id)) {
            Some(operand) => Ok(operand.clone()),
            None => self.nested(|program| program.global(id)),
        }
    }

    fn data(&mut self, id: Id) -> Fallible<Data> {
        match self.operand(id)? {
            Operand::Data(data) => Ok(data),
            Operand::Pointer(pointer) => self.pointer_as_data(&pointer),
        }
    }

    /// The registers of an instruction's operand.
    fn regs(&mut self, inst: Inst, index: usize) -> Fallible<Rc<[Reg]>> {
        Ok(self.data(inst.word(index)?)?.regs)
    }

    /// The same, for an operand of which we need exactly `N` scalars.
    fn array<const N: usize>(&mut self, inst: Inst, index: usize) -> Fallible<[Reg; N]> {
        let regs = self.regs(inst, index)?;
        (*regs).try_into().map_err(|_| mismatch(inst))
    }

    fn scalar(&mut self, inst: Inst, index: usize) -> Fallible<Reg> {
        Ok(self.array::<1>(inst, index)?[0])
    }

    fn is_relaxed(&self, target: crate::module::Target) -> bool {
        self.is_bounding() && (self.module).is_decorated(target, Decoration::RelaxedPrecision)
    }

    fn bind(&mut self, id: Id, operand: Operand) {
        match self.cursor.call {
            Some(call) => self.calls[call].values.insert(id, operand),
            None => self.globals.insert(id, operand),
        };
    }

    /// Gives an instruction's result id its registers.
    fn define(&mut self, inst: Inst, regs: &[Reg]) -> Fallible {
        let (ty, id) = (self.ty(inst.word(0)?)?, inst.word(1)?);
        if regs.len() != ty.scalars.len() {
            return Err(mismatch(inst));
        }
        let relaxed = self.is_relaxed((id, None)) && self.cursor.call.is_some();
        let regs = regs.iter().map(|&reg| self.relax_if(relaxed, reg)).collect();
        self.bind(id, Operand::Data(Data { ty, regs }));
        Ok(())
    }

    fn result_type(&mut self, inst: Inst) -> Fallible<Rc<Type>> {
        self.ty(inst.word(0)?)
    }

    /// Lowers an instruction that does not affect control flow.
    fn instruction(&mut self, inst: Inst) -> Fallible {
        use Op::*;
        let op = inst.op.ok_or_else(|| unsupported(inst.name()))?;
        match op {
            Nop | Line | NoLine | SelectionMerge | LoopMerge | AssumeTrueKHR => return Ok(()),
            ExtInst | ExtInstWithForwardRefsKHR => return self.extended(inst),
            _ => {}
        }
        self.cursor.relaxed = inst.rest(1).first().is_some_and(|&id| self.is_relaxed((id, None)));
        let families = [
            Self::pointer_instruction,
            Self::access_instruction,
            Self::composite_instruction,
            Self::integer_instruction,
            Self::float_instruction,
            Self::geometry_instruction,
            Self::packing_instruction,
            Self::atomic_instruction,
            Self::image_instruction,
            Self::subgroup_instruction,
        ];
        for family in families {
            if family(self, op, inst)? {
                return Ok(());
            }
        }
        Err(unsupported(inst.name()))
    }

    fn extended(&mut self, inst: Inst) -> Fallible {
        let (set, number) = (self.module.definition(inst.word(2)?)?, inst.word(3)?);
        let name = set.string(1).0;
        if name.starts_with("NonSemantic.") || name.contains("DebugInfo") {
            return Ok(());
        }
        let op = GlslStd450Op::from_u32(number).filter(|_| name == "GLSL.std.450");
        let op = op.ok_or_else(|| unsupported(format_args!("instruction {number} of {name}")))?;
        // Without its set and number, it has the shape of a core instruction.
        let operands = [&inst.operands[..2], inst.rest(4)].concat();
        let inst = Inst { operands: &operands, ..inst };
        self.cursor.relaxed = self.is_relaxed((inst.word(1)?, None));
        let families = [
            Self::interpolation_function,
            Self::integer_function,
            Self::float_function,
            Self::geometry_function,
            Self::packing_function,
        ];
        for family in families {
            if family(self, op, inst)? {
                return Ok(());
            }
        }
        Err(unsupported(format_args!("GLSL.std.450 {op:?}")))
    }
}

fn mismatch(inst: Inst) -> Box<crate::failure::Fault> {
    invalid(format_args!("the types of {} at word {} do not match", inst.name(), inst.offset))
}
