//! Writes what invocations share: atomic operations whose order cannot matter, and reads between barriers.

use super::Usage;
use super::composer::{Composer, Value};
use super::swarm::Trait;
use super::types::{Scalar, Shape, Ty};
use super::variables::{Home, Row};
use crate::ir::spirv::{MemorySemantics, Scope};
use crate::ir::{Capability, Id, Op, StorageClass, operands};

/// Each has [`BINS`] totals to itself, since it commutes only with its own kind.
const UPDATES: [Op; 8] = [
    Op::AtomicIAdd,
    Op::AtomicXor,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicUMin,
    Op::AtomicUMax,
    Op::AtomicSMin,
    Op::AtomicSMax,
];
const BINS: u32 = 4;
const TOTALS: u32 = BINS * UPDATES.len() as u32;

/// Integers that only atomic operations touch.
#[derive(Clone, Copy)]
pub(super) struct Totals {
    scalar: Scalar,
    /// The totals, and then an integer for each invocation alone.
    buffer: Home,
    /// One total in workgroup memory, and what updates it.
    shared: Option<(Home, Op)>,
}

impl Composer {
    pub fn declare_totals(&mut self) {
        if !self.has(Trait::Atomics) || !self.may_write_buffers() {
            return;
        }
        let is_wide = self.has(Trait::Int64Atomics) && self.has(Trait::Int64);
        let scalar = Scalar { bits: if is_wide { 64 } else { 32 }, ..self.any_word() };
        if is_wide {
            self.assembler.require(Capability::Int64Atomics);
        }
        let buffer = self.buffer("totals", Usage::Output, scalar.lanes(1), TOTALS + self.resources.invocations());
        let shared = self.may_share().then(|| {
            let (class, ty) = (StorageClass::Workgroup, self.assembler.plain(Shape::Array(scalar.lanes(1), BINS)));
            let home = Home { pointer: self.named_global("subtotals", class, ty, Id::NONE), class, row: Row::Whole };
            for bin in 0..BINS {
                let (index, initial) = (self.word(bin), self.splat(scalar.lanes(1), self.any_bits(scalar)));
                self.atomic_op(Op::AtomicStore, home, index, &[initial], scalar);
            }
            self.barrier();
            (home, self.any_atomic_update(scalar))
        });
        self.resources.totals = Some(Totals { scalar, buffer, shared });
    }

    pub fn any_atomic_update(&self, scalar: Scalar) -> Op {
        UPDATES[self.any_update(scalar)]
    }

    /// An index into [`UPDATES`].
    fn any_update(&self, scalar: Scalar) -> usize {
        let is_signed = scalar.is_signed() != self.sometimes(Trait::MixedSigns, 40);
        let index = self.favourite([0, 0, 1, 2, 3, 4, 5]);
        if index >= 4 && is_signed { index + 2 } else { index }
    }

    fn atomic_op(&mut self, op: Op, home: Home, index: Value, operands: &[Value], scalar: Scalar) -> Option<Value> {
        let scope = if home.class == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device };
        let (pointer, relaxed) = (self.pointer_to(home, &[index], scalar.lanes(1)), self.word(0).id);
        let mut words = operands![pointer, self.word(scope as u32).id, relaxed];
        words.extend((op == Op::AtomicCompareExchange).then_some(relaxed.0));
        words.extend(operands.iter().map(|operand| operand.id.0));
        if op == Op::AtomicStore {
            self.effect(op, words);
            return None;
        }
        Some(self.varying(op, scalar.lanes(1), words))
    }

    pub fn atomic(&mut self) {
        let Some(Totals { scalar, buffer, shared }) = self.resources.totals else { return };
        let (ty, update) = (scalar.lanes(1), self.any_update(scalar));
        // In a helper invocation, what an atomic operation returns is undefined.
        if !self.resources.is_fragment() && self.random.chance(35) {
            return self.uncontended(buffer, scalar, UPDATES[update]);
        }
        let (home, first, op) = match shared {
            Some((home, op)) if self.random.coin() => (home, 0, op),
            _ => (buffer, update as u32 * BINS, UPDATES[update]),
        };
        let value = self.value(ty);
        let gathered = self.gathered(op, value);
        let index = if gathered.is_some() || self.random.coin() {
            self.word(first + self.between(0, BINS - 1))
        } else {
            let bin = self.expression(Ty::U32, 0);
            let bin = self.with(Op::BitwiseAnd, bin, (BINS - 1).into());
            self.with(Op::IAdd, bin, first.into())
        };
        let op = if op == Op::AtomicIAdd { self.random.one_of([op, op, Op::AtomicISub]) } else { op };
        // What it returns depends on the order of invocations.
        self.atomic_op(op, home, index, &[gathered.unwrap_or(value)], scalar);
    }

    /// Any operation, on an integer that no other invocation touches.
    fn uncontended(&mut self, buffer: Home, scalar: Scalar, update: Op) {
        let (op, count) = self.favourite([
            (update, 1),
            (update, 1),
            (Op::AtomicExchange, 1),
            (Op::AtomicCompareExchange, 2),
            (Op::AtomicIIncrement, 0),
            (Op::AtomicIDecrement, 0),
            (Op::AtomicLoad, 0),
            (Op::AtomicStore, 1),
        ]);
        let operands: Vec<_> = (0..count).map(|_| self.operand(scalar.lanes(1), 1)).collect();
        let invocation = self.invocation();
        let index = self.with(Op::IAdd, invocation, TOTALS.into());
        if let Some(old) = self.atomic_op(op, buffer, index, &operands, scalar) {
            self.hold(old);
        }
    }

    fn barrier(&mut self) {
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let [scope, semantics] = [Scope::Workgroup as u32, semantics.bits()].map(|word| self.word(word).id);
        self.effect(Op::ControlBarrier, operands![scope, scope, semantics]);
    }

    pub fn may_share(&self) -> bool {
        self.frame.is_together && self.has(Trait::Barriers) && !self.resources.is_fragment()
    }

    /// Reads what other invocations have written to workgroup memory.
    pub fn sharing(&mut self) {
        let rows = self.variables_where(|_, variable| variable.home.is_some_and(|home| home.row == Row::OfLocalIndex));
        let Some(variable) = rows.first().map(|&var| self.variable(var)).filter(|_| self.random.chance(75)) else {
            return self.read_shared_totals();
        };
        let home = variable.home.expect("it is in memory");
        let (route, ty) = self.route(variable.ty, None);
        if self.random.chance(70) {
            let (value, indices) = (self.value(ty), self.indices(&route));
            self.store(home, &indices, value);
            self.frame.path.bindings[rows[0].0].is_unread = true;
        }
        let mut indices = vec![self.index_below(self.resources.workgroup_size())];
        indices.extend(self.indices(&route));
        self.barrier();
        let theirs = self.load(Home { row: Row::Whole, ..home }, &indices, ty);
        self.barrier();
        self.hold(theirs);
    }

    pub fn read_shared_totals(&mut self) {
        let Some(Totals { scalar, shared: Some((home, _)), .. }) = self.resources.totals else { return };
        let local = self.local_index();
        let bin = self.with(Op::BitwiseAnd, local, (BINS - 1).into());
        self.barrier();
        let total = self.atomic_op(Op::AtomicLoad, home, bin, &[], scalar);
        self.barrier();
        total.into_iter().for_each(|total| self.hold(total));
    }
}
