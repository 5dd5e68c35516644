//! Loads and stores.

use std::ops::Range;

use spirv::{GlslStd450Op as Glsl, Op};

use super::Program;
use super::pointers::{OUT_OF_BOUNDS, Place, Pointer};
use crate::failure::{At, Fallible, Hazard, Sink, invalid};
use crate::memory::{Combine, Mark, Purpose, Stored};
use crate::module::Inst;
use crate::register::{Lanes, Reg, each, has};
use crate::value::{Scalar, Value};
use crate::wave::Wave;
use crate::world::{Mode, View, Window, World};

/// Where some lanes' access goes.
pub enum Target<T> {
    Found(T),
    /// Rounding decides, or the address is undefined on one side of a fork.
    Unstable,
    OutOfBounds,
}

/// The exact bits of a part of an address. An undefined one is undefined behaviour.
pub fn address_part(wave: &Wave, value: Value, lanes: Lanes, at: At) -> Fallible<Option<u64>> {
    match value {
        Value::Exact(bits) => Ok(Some(bits)),
        Value::Undefined(cause) if wave.certain(lanes) != 0 => Err(cause.reaches(Sink::Address(at))),
        _ => Ok(None),
    }
}

/// A write out of bounds is undefined behaviour at once, since it may land anywhere.
pub fn stray_write(wave: &Wave, world: &mut World, lanes: Lanes, at: At) -> Fallible {
    world.may_stray = true;
    match wave.certain(lanes) {
        0 => Ok(()),
        _ => Err(at.causes(Hazard::OutOfBounds).happens()),
    }
}

impl<T> Target<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Target<U> {
        match self {
            Self::Found(found) => Target::Found(convert(found)),
            Self::Unstable => Target::Unstable,
            Self::OutOfBounds => Target::OutOfBounds,
        }
    }

    /// What a read gives if it has found nothing.
    pub fn nothing(&self, world: &mut World, at: At) -> Value {
        world.may_stray = true;
        match self {
            Self::OutOfBounds => Value::Undefined(at.causes(Hazard::OutOfBounds)),
            _ => Value::Unstable,
        }
    }
}

/// Calls `visit` for each group of active lanes that have one dynamic offset.
fn by_offset(
    wave: &mut Wave,
    dynamic: Option<Reg>,
    mut lanes: Lanes,
    at: At,
    mut visit: impl FnMut(&mut Wave, Lanes, Target<u64>) -> Fallible,
) -> Fallible {
    while lanes != 0 {
        let (value, group) = dynamic.map_or((Value::Exact(0), lanes), |d| wave[d].first_group(lanes));
        let target = match address_part(wave, value, group, at)? {
            Some(OUT_OF_BOUNDS..) => Target::OutOfBounds,
            Some(offset) => Target::Found(offset),
            None => Target::Unstable,
        };
        visit(wave, group, target)?;
        lanes &= !group;
    }
    Ok(())
}

/// The address of one scalar in memory.
#[derive(Clone)]
pub struct Address {
    pub view: Reg,
    pub offset: u64,
    pub dynamic: Option<Reg>,
    pub reach: Range<u64>,
    pub ty: Scalar,
    pub at: At,
}

/// Some bytes of a memory.
pub type Location = (usize, Range<usize>);

impl Address {
    fn window(&self, wave: &Wave, world: &World, lane: usize) -> Fallible<Option<Window>> {
        let handle = address_part(wave, wave[self.view].get(lane), 1 << lane, self.at)?;
        match handle.map(|handle| world.view(handle)) {
            Some(Some(View::Bytes(window))) => Ok(Some(window.clone())),
            Some(_) => Err(invalid("a buffer is bound to something else")),
            None => Ok(None),
        }
    }

    /// Where a lane's access goes, and whether others can write there.
    pub fn resolve(&self, wave: &Wave, world: &World, lane: usize) -> Fallible<Target<(Location, bool)>> {
        let dynamic = self.dynamic.map_or(Value::Exact(0), |reg| wave[reg].get(lane));
        let dynamic = address_part(wave, dynamic, 1 << lane, self.at)?;
        let (Some(window), Some(dynamic)) = (self.window(wave, world, lane)?, dynamic) else {
            return Ok(Target::Unstable);
        };
        let offset = self.offset.saturating_add(dynamic);
        if offset.saturating_add(self.ty.bytes() as u64) > window.bytes.len() as u64 {
            return Ok(Target::OutOfBounds);
        }
        let start = window.bytes.start + offset as usize;
        let location = (window.memory, start..start + self.ty.bytes());
        Ok(Target::Found((location, window.shared)))
    }

    /// Makes everything unstable that a write to an unstable address may have reached.
    pub fn scatter(&self, wave: &Wave, world: &mut World, lane: usize) -> Fallible {
        let Some(Window { memory, bytes, .. }) = self.window(wave, world, lane)? else {
            return Err(crate::failure::unsupported("a write to a buffer that rounding chooses"));
        };
        let within = |offset: u64| bytes.start + offset.min(bytes.len() as u64) as usize;
        world.scatter(memory, within(self.reach.start)..within(self.reach.end));
        Ok(())
    }

    fn load(&self, wave: &mut Wave, world: &mut World, result: Reg) -> Fallible {
        let mut lanes = wave.active;
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            let mut group = 1 << lane;
            let value = match self.resolve(wave, world, lane)? {
                Target::Found(((memory, bytes), false)) => {
                    // Nothing writes here, so one read serves every lane that has this address.
                    let same = |reg: Reg| wave[reg].first_group(lanes).1;
                    group = same(self.view) & self.dynamic.map_or(lanes, same);
                    world.memories[memory].read(bytes.start, self.ty)
                }
                Target::Found((location, true)) => {
                    let value = world.memories[location.0].read(location.1.start, self.ty);
                    match world.touch((wave, lane), location, Purpose::Read, self.at)? {
                        Mark::Contents => Value::Unstable,
                        _ => value,
                    }
                }
                nothing => nothing.nothing(world, self.at),
            };
            wave.fill(result, group, 0, value);
            lanes &= !group;
        }
        Ok(())
    }

    fn store(&self, wave: &mut Wave, world: &mut World, source: Reg) -> Fallible {
        for lane in each(wave.active & !wave.helpers) {
            match self.resolve(wave, world, lane)? {
                Target::Found((location, _)) => {
                    let value = wave[source].get(lane);
                    let purpose = Purpose::Write(replacing(value, self.ty));
                    let mark = world.touch((wave, lane), location.clone(), purpose, self.at)?;
                    let value = if mark == Mark::Contents { Value::Unstable } else { value };
                    write((wave, lane), world, location, value, self.ty);
                }
                Target::Unstable => self.scatter(wave, world, lane)?,
                Target::OutOfBounds => stray_write(wave, world, 1 << lane, self.at)?,
            }
        }
        Ok(())
    }
}

/// Invocations that store the same value in one place do not race in any way that shows.
pub fn replacing(value: Value, ty: Scalar) -> Combine {
    match Stored::of(value, ty) {
        Stored::Between(low, high) => Combine::Replace([low, high]),
        _ => Combine::InOrder,
    }
}

pub fn write((wave, lane): (&mut Wave, usize), world: &mut World, location: Location, value: Value, ty: Scalar) {
    let stored = match value {
        // A driver need not keep a NaN's payload, nor the sign of a zero.
        Value::Exact(bits) if ty.is_float() && world.mode == Mode::Bounds => match ty.decode(bits) {
            0.0 => Stored::of(Value::from_span(value.span(ty)), ty),
            nan if nan.is_nan() => Stored::Unstable,
            _ => Stored::exact(bits),
        },
        _ => Stored::of(value, ty),
    };
    let (memory, offset, channel) = (&mut world.memories[location.0], location.1.start, ty.channel());
    if !has(wave.doubtful(), lane) {
        return memory.store(offset, &channel, stored);
    }
    let before = memory.stored(offset, &channel);
    memory.store_weakly(offset, &channel, stored);
    if memory.stored(offset, &channel) != before {
        wave.note_change(lane);
    }
}

impl Program<'_> {
    pub(super) fn address(&self, pointer: &Pointer, view: Reg, offset: u64, ty: Scalar) -> Address {
        Address { view, offset, dynamic: pointer.dynamic, reach: pointer.reach.clone(), ty, at: self.cursor.at }
    }

    fn load(&mut self, pointer: &Pointer) -> Fallible<Vec<Reg>> {
        let scalars = self.held_in_registers(&pointer.pointee)?;
        if let Place::Handle(handle) = pointer.place {
            let mut regs = vec![handle];
            if scalars.len() == 2 {
                regs.push(self.total(Scalar::U64, [handle], |[image]| image.wrapping_add(1)));
            }
            return Ok(regs);
        }
        let results: Vec<Reg> = scalars.iter().map(|&ty| self.fresh(ty)).collect();
        let leaves = pointer.leaves();
        match pointer.place {
            Place::Registers { first, .. } => {
                let (first, dynamic, at) = (first.0 + pointer.offset as u32, pointer.dynamic, self.cursor.at);
                let results = results.clone();
                self.emit(move |wave, world| {
                    by_offset(wave, dynamic, wave.active, at, |wave, lanes, target| {
                        for (from, &result) in (first..).zip(&results) {
                            match target {
                                Target::Found(more) => wave.copy(result, Reg(from + more as u32), lanes, 0),
                                _ => wave.fill(result, lanes, 0, target.nothing(world, at)),
                            }
                        }
                        Ok(())
                    })
                });
            }
            Place::Buffer(view) | Place::Workgroup(view) => {
                for (&result, &(offset, _)) in results.iter().zip(&leaves) {
                    let address = self.address(pointer, view, offset, self.type_of(result));
                    self.emit(move |wave, world| address.load(wave, world, result));
                }
            }
            _ => return Err(crate::failure::unsupported("a load of a whole array of descriptors")),
        }
        let loaded = results.into_iter().zip(leaves);
        Ok(loaded.map(|(reg, (_, relaxed))| self.relax_if(relaxed, reg)).collect())
    }

    pub(super) fn store(&mut self, pointer: &Pointer, sources: &[Reg]) -> Fallible {
        if sources.len() != pointer.pointee.scalars.len() {
            return Err(invalid("a value is stored through a pointer to another type"));
        }
        let leaves = pointer.leaves();
        let sources: Vec<Reg> =
            (sources.iter().zip(&leaves)).map(|(&reg, &(_, relaxed))| self.relax_if(relaxed, reg)).collect();
        match pointer.place {
            Place::Registers { first, depth } => {
                let (offset, dynamic, at) = (pointer.offset as u32, pointer.dynamic, self.cursor.at);
                let reach = pointer.reach.clone();
                self.emit(move |wave, world| {
                    let weak = wave.forked(depth);
                    by_offset(wave, dynamic, wave.active, at, |wave, lanes, target| {
                        match target {
                            Target::Found(more) => {
                                for (to, &source) in (first.0 + offset + more as u32..).zip(&sources) {
                                    wave.copy(Reg(to), source, lanes, weak);
                                }
                            }
                            Target::Unstable => {
                                world.may_stray = true;
                                for offset in reach.clone() {
                                    wave.fill(Reg(first.0 + offset as u32), lanes, 0, Value::Unstable);
                                }
                            }
                            Target::OutOfBounds => stray_write(wave, world, lanes, at)?,
                        }
                        Ok(())
                    })
                });
            }
            Place::Buffer(view) | Place::Workgroup(view) => {
                for ((source, (offset, _)), &ty) in sources.into_iter().zip(leaves).zip(&pointer.pointee.scalars) {
                    let address = self.address(pointer, view, offset, ty);
                    self.emit(move |wave, world| address.store(wave, world, source));
                }
            }
            _ => return Err(invalid("a store to a descriptor")),
        }
        Ok(())
    }

    /// With one sample to a pixel, its centroid and its sample are both at its centre.
    pub(super) fn interpolation_function(&mut self, op: Glsl, inst: Inst) -> Fallible<bool> {
        match op {
            Glsl::InterpolateAtCentroid => self.access_instruction(Op::Load, inst),
            Glsl::InterpolateAtSample if self.literal(inst.word(3)?)? == 0 => self.access_instruction(Op::Load, inst),
            // Leaving this one value without a bound lets the rest of the shader have them.
            Glsl::InterpolateAtOffset if self.is_bounding() => self.define_unstable(inst),
            _ => Ok(false),
        }
    }

    pub(super) fn access_instruction(&mut self, op: Op, inst: Inst) -> Fallible<bool> {
        match op {
            Op::Load => {
                let pointer = self.pointer(inst.word(2)?)?;
                let regs = self.load(&pointer)?;
                self.define(inst, &regs)?;
            }
            Op::Store => {
                let (pointer, regs) = (self.pointer(inst.word(0)?)?, self.regs(inst, 1)?);
                self.store(&pointer, &regs)?;
            }
            Op::CopyMemory => {
                let (to, from) = (self.pointer(inst.word(0)?)?, self.pointer(inst.word(1)?)?);
                let regs = self.load(&from)?;
                self.store(&to, &regs)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
