//! Atomic operations on buffers, workgroup memory and images.

use spirv::{MemorySemantics, Op};

use super::access::{Address, Location, Target, replacing, stray_write, write};
use super::images::TexelAddress;
use super::integers::Combiner;
use super::pointers::Place;
use super::{Program, mismatch};
use crate::failure::{At, Fallible, Hazard, unsupported};
use crate::memory::{Combine, Mark, Purpose};
use crate::module::Inst;
use crate::register::{Reg, each, has};
use crate::value::{Scalar, Value};
use crate::wave::Wave;
use crate::world::{Mode, World};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Update {
    Keep,
    Replace,
    ReplaceIfEqual,
    Combine(Combiner),
    FloatAdd,
    FloatMin,
    FloatMax,
}

enum Destination {
    Memory(Address),
    Texel(TexelAddress),
}

struct Atomic {
    destination: Destination,
    update: Update,
    /// The value and the comparator.
    operands: [Reg; 2],
    result: Reg,
    ty: Scalar,
    is_ordered: bool,
    at: At,
}

impl Atomic {
    fn updated(&self, old: Value, [value, comparator]: [Value; 2], mode: Mode) -> Value {
        let ty = self.ty;
        let float = |combine: fn(f64, f64) -> f64, a, b| match mode {
            Mode::Nearest => Value::Exact(ty.encode(combine(ty.decode(a), ty.decode(b)))),
            Mode::Bounds => Value::Unstable,
        };
        match (self.update, old, value, comparator) {
            (Update::Replace, ..) => value,
            (Update::ReplaceIfEqual, Value::Exact(a), _, Value::Exact(b)) => [old, value][usize::from(a == b)],
            (Update::Combine(combiner), Value::Exact(a), Value::Exact(b), _) => {
                Value::Exact(combiner.apply(ty, a, b) & ty.mask())
            }
            (Update::FloatAdd, Value::Exact(a), Value::Exact(b), _) => float(|a, b| a + b, a, b),
            (Update::FloatMin, Value::Exact(a), Value::Exact(b), _) => float(f64::min, a, b),
            (Update::FloatMax, Value::Exact(a), Value::Exact(b), _) => float(f64::max, a, b),
            _ => Value::doubt(&[old, value, comparator]),
        }
    }

    fn apply(&self, wave: &mut Wave, world: &mut World, lane: usize, location: Location) -> Fallible<Value> {
        let operands = self.operands.map(|reg| wave[reg].get(lane));
        let purpose = match self.update {
            Update::Keep => Purpose::AtomicRead,
            Update::Replace => Purpose::AtomicWrite(replacing(operands[0], self.ty)),
            Update::Combine(combiner) => Purpose::AtomicWrite(Combine::Commuting(combiner as u32)),
            _ => Purpose::AtomicWrite(Combine::InOrder),
        };
        let mark = world.touch((wave, lane), location.clone(), purpose, self.at)?;
        let old = world.memories[location.0].read(location.1.start, self.ty);
        if self.update != Update::Keep {
            let new = match mark {
                Mark::Contents => Value::Unstable,
                _ => self.updated(old, operands, world.mode),
            };
            write((wave, lane), world, location, new, self.ty);
        }
        Ok(if mark == Mark::Nothing { old } else { Value::Unstable })
    }

    fn run(&self, wave: &mut Wave, world: &mut World) -> Fallible {
        world.command.saw_atomic = true;
        world.command.saw_fence |= self.is_ordered;
        for lane in each(wave.active) {
            let target = match &self.destination {
                Destination::Memory(address) => address.resolve(wave, world, lane)?.map(|found| found.0),
                Destination::Texel(address) => address.resolve(wave, world, lane)?.map(|found| found.0),
            };
            let result = match (target, &self.destination) {
                _ if has(wave.helpers, lane) => Value::Undefined(self.at.causes(Hazard::InactiveInvocation)),
                (Target::Found(location), _) if location.1.len() != self.ty.bytes() => {
                    return Err(unsupported("an atomic on a texel of another size"));
                }
                (Target::Found(location), _) => self.apply(wave, world, lane, location)?,
                (nothing, _) if self.update == Update::Keep => nothing.nothing(world, self.at),
                (Target::OutOfBounds, _) => stray_write(wave, world, 1 << lane, self.at).map(|()| Value::Unstable)?,
                (_, Destination::Memory(address)) => address.scatter(wave, world, lane).map(|()| Value::Unstable)?,
                (_, Destination::Texel(address)) => address.scatter(wave, world, lane).map(|()| Value::Unstable)?,
            };
            wave.set(self.result, lane, result);
        }
        Ok(())
    }
}

impl Program<'_> {
    pub(super) fn atomic_instruction(&mut self, op: Op, inst: Inst) -> Fallible<bool> {
        use Op::*;
        let update = match op {
            AtomicLoad => Update::Keep,
            AtomicStore | AtomicExchange => Update::Replace,
            AtomicCompareExchange => Update::ReplaceIfEqual,
            AtomicIAdd | AtomicISub | AtomicIIncrement | AtomicIDecrement => Update::Combine(Combiner::Add),
            AtomicSMin => Update::Combine(Combiner::SignedMin),
            AtomicSMax => Update::Combine(Combiner::SignedMax),
            AtomicUMin => Update::Combine(Combiner::UnsignedMin),
            AtomicUMax => Update::Combine(Combiner::UnsignedMax),
            AtomicAnd => Update::Combine(Combiner::And),
            AtomicOr => Update::Combine(Combiner::Or),
            AtomicXor => Update::Combine(Combiner::Xor),
            AtomicFAddEXT => Update::FloatAdd,
            AtomicFMinEXT => Update::FloatMin,
            AtomicFMaxEXT => Update::FloatMax,
            _ => return Ok(false),
        };
        let first = if op == AtomicStore { 0 } else { 2 };
        let pointer = self.pointer(inst.word(first)?)?;
        let &[ty] = &pointer.pointee.scalars[..] else {
            return Err(mismatch(inst));
        };
        let operands = match op {
            AtomicLoad | AtomicIIncrement => [self.constant(ty, 1); 2],
            AtomicIDecrement => [self.constant(ty, u64::MAX); 2],
            AtomicCompareExchange => [self.scalar(inst, 6)?, self.scalar(inst, 7)?],
            AtomicISub => {
                let value = self.scalar(inst, 5)?;
                [self.total(ty, [value], |[value]| value.wrapping_neg()); 2]
            }
            _ => [self.scalar(inst, first + 3)?; 2],
        };
        let destination = match pointer.place {
            Place::Buffer(view) | Place::Workgroup(view) => {
                Destination::Memory(self.address(&pointer, view, pointer.offset, ty))
            }
            Place::Texel { image, coordinates } => Destination::Texel(self.texel_address(image, coordinates)),
            _ => return Err(unsupported("an atomic on an invocation's own memory")),
        };
        let semantics = MemorySemantics::from_bits_retain(self.literal(inst.word(first + 2)?)? as u32);
        let orders = MemorySemantics::ACQUIRE | MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE;
        let atomic = Atomic {
            destination,
            update,
            operands,
            result: self.fresh(ty),
            ty,
            is_ordered: semantics.intersects(orders),
            at: self.cursor.at,
        };
        let result = atomic.result;
        self.emit(move |wave, world| atomic.run(wave, world));
        if op != AtomicStore {
            self.define(inst, &[result])?;
        }
        Ok(true)
    }
}
