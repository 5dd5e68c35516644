//! The entry point: its execution modes, inputs and outputs.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

use super::Program;
use super::types::{Shape, Type};
use crate::failure::{Fallible, invalid, unsupported};
use crate::module::{Id, Inst, Target};
use crate::register::Reg;

/// What one scalar of an input or an output is connected to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// With the index of the scalar.
    BuiltIn(BuiltIn, usize),
    Location {
        location: u32,
        component: u32,
        interpolation: Interpolation,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Perspective,
    Linear,
    Flat,
}

impl Slot {
    pub fn is_at(self, wanted: (u32, u32)) -> bool {
        matches!(self, Self::Location { location, component, .. } if (location, component) == wanted)
    }
}

impl<'a> Program<'a> {
    pub(super) fn open_entry_point(&mut self) -> Fallible {
        let (module, stage) = (self.module, self.stage);
        let mut entries = module.globals().filter(|inst| inst.op == Some(Op::EntryPoint));
        let entry = entries
            .find(|e| e.word(0).ok() == Some(stage.stage as u32) && e.string(2).0 == stage.entry_point)
            .ok_or_else(|| invalid(format_args!("it has no {} entry point `{}`", stage.stage, stage.entry_point)))?;
        self.function = entry.word(1)?;
        for (mode, _) in self.execution_modes() {
            use ExecutionMode::*;
            match ExecutionMode::from_u32(mode) {
                // Bounds allow for every rounding and for flushing.
                Some(RoundingModeRTZ | DenormFlushToZero) if self.is_bounding() => {}
                Some(
                    LocalSize
                    | LocalSizeId
                    | OriginUpperLeft
                    | EarlyFragmentTests
                    | DepthReplacing
                    | DepthGreater
                    | DepthLess
                    | DepthUnchanged
                    | DenormPreserve
                    | RoundingModeRTE
                    | SignedZeroInfNanPreserve
                    | SubgroupUniformControlFlowKHR
                    | MaximallyReconvergesKHR
                    | FPFastMathDefault,
                ) => {}
                Some(other) => return Err(unsupported(format_args!("the execution mode {other:?}"))),
                None => return Err(unsupported(format_args!("execution mode {mode}"))),
            }
        }
        self.enter(self.function, Vec::new(), None)?;
        self.interface = entry.string(2).1;
        // Outputs are read even if no block that runs mentions them.
        for id in self.interface_variables(StorageClass::Output) {
            self.operand(id)?;
        }
        Ok(())
    }

    fn interface_variables(&self, class: StorageClass) -> Vec<Id> {
        let class_of = |&id: &Id| self.module.definition(id).ok()?.word(2).ok();
        let ids = self.interface.iter().copied();
        ids.filter(|id| class_of(id) == Some(class as u32)).collect()
    }

    /// Every input of the entry point, whether or not any block that runs will read it.
    pub fn declared_inputs(&mut self) -> Fallible<Vec<Slot>> {
        let mut slots = Vec::new();
        for id in self.interface_variables(StorageClass::Input) {
            let pointer = self.module.definition(self.module.definition(id)?.word(0)?)?;
            slots.extend(self.slots(id, pointer.word(2)?)?);
        }
        Ok(slots)
    }

    /// Each with its operands.
    fn execution_modes(&self) -> Vec<(u32, &'a [u32])> {
        let mode = |inst: Inst<'a>| match (inst.op, inst.operands) {
            (Some(Op::ExecutionMode | Op::ExecutionModeId), &[function, mode, ref operands @ ..]) => {
                (function == self.function).then_some((mode, operands))
            }
            _ => None,
        };
        self.module.globals().filter_map(mode).collect()
    }

    pub fn tests_fragments_early(&self) -> bool {
        let mut modes = self.execution_modes().into_iter();
        modes.any(|(mode, _)| mode == ExecutionMode::EarlyFragmentTests as u32)
    }

    pub fn workgroup_size(&mut self) -> Fallible<[u64; 3]> {
        let module = self.module;
        let mut constants = module.globals().filter(|inst| inst.op.is_some_and(Op::is_constant));
        let built_in = constants.find(|inst| {
            let decoration = |&id| module.decoration((id, None), Decoration::BuiltIn);
            inst.operands.get(1).and_then(decoration) == Some(BuiltIn::WorkgroupSize as u32)
        });
        if let Some(constant) = built_in {
            return Ok(self.array(constant, 1)?.map(|reg| self.known(reg).unwrap_or(0)));
        }
        for (mode, operands) in self.execution_modes() {
            match (ExecutionMode::from_u32(mode), operands) {
                (Some(ExecutionMode::LocalSize), &[x, y, z]) => return Ok([x, y, z].map(u64::from)),
                (Some(ExecutionMode::LocalSizeId), &[x, y, z]) => {
                    return Ok([self.literal(x)?, self.literal(y)?, self.literal(z)?]);
                }
                _ => {}
            }
        }
        Err(invalid("its entry point has no workgroup size"))
    }

    /// Records what each register of an input or output variable, of a type, is connected to.
    pub(super) fn connect(&mut self, class: StorageClass, (variable, ty): (Id, Id), regs: &[Reg]) -> Fallible {
        let slots = self.slots(variable, ty)?;
        let list = if class == StorageClass::Input { &mut self.inputs } else { &mut self.outputs };
        list.extend(slots.into_iter().zip(regs.iter().copied()));
        Ok(())
    }

    fn slots(&mut self, variable: Id, ty: Id) -> Fallible<Vec<Slot>> {
        let (pointee, mut slots) = (self.ty(ty)?, Vec::new());
        let mut location = 0;
        match &pointee.shape {
            Shape::Struct(members) => {
                location = self.module.decoration((variable, None), Decoration::Location).unwrap_or(0);
                for (index, member) in (0..).zip(members) {
                    self.assign(&member.ty, [(ty, Some(index)), (variable, None)], &mut location, &mut slots)?;
                }
            }
            _ => self.assign(&pointee, [(variable, None); 2], &mut location, &mut slots)?,
        }
        Ok(slots)
    }

    /// Lists the slots of a variable or a member. It takes its interpolation from either target.
    fn assign(&self, ty: &Type, targets: [Target; 2], location: &mut u32, slots: &mut Vec<Slot>) -> Fallible {
        let own = |decoration| self.module.decoration(targets[0], decoration);
        if let Some(number) = own(Decoration::BuiltIn) {
            let built_in = BuiltIn::from_u32(number);
            let built_in = built_in.ok_or_else(|| unsupported(format_args!("built-in {number}")))?;
            slots.extend((0..ty.scalars.len()).map(|index| Slot::BuiltIn(built_in, index)));
            return Ok(());
        }
        if own(Decoration::Index).is_some_and(|index| index != 0) {
            return Err(unsupported("dual-source blending"));
        }
        let has = |decoration| targets.iter().any(|&t| self.module.is_decorated(t, decoration));
        let interpolation = match (has(Decoration::Flat), has(Decoration::NoPerspective)) {
            (true, _) => Interpolation::Flat,
            (false, true) => Interpolation::Linear,
            (false, false) => Interpolation::Perspective,
        };
        *location = own(Decoration::Location).unwrap_or(*location);
        locate(ty, (own(Decoration::Component).unwrap_or(0) % 4, interpolation), location, slots);
        Ok(())
    }
}

/// Every scalar and vector starts a location, and 64-bit scalars take two components.
fn locate(ty: &Type, (first, interpolation): (u32, Interpolation), location: &mut u32, slots: &mut Vec<Slot>) {
    if !matches!(ty.shape, Shape::Scalar | Shape::Vector(..)) {
        let parts = ty.parts().take_while(|_| !ty.scalars.is_empty());
        return parts.for_each(|part| locate(&part.ty, (first, interpolation), location, slots));
    }
    let mut component = first;
    for scalar in &ty.scalars {
        slots.push(Slot::Location {
            location: location.wrapping_add(component / 4),
            component: component % 4,
            interpolation,
        });
        component += scalar.bytes().div_ceil(4) as u32;
    }
    *location = location.wrapping_add(component.div_ceil(4));
}
