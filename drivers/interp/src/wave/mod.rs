//! Up to 64 invocations that run in lockstep.
//!
//! Lanes wait at blocks, and the earliest block in structured order runs next for all that wait
//! there. When rounding decides a branch, a lane *forks*: it takes both sides. While it waits in two
//! places its writes are joined with what was there, so that at the merge block its state covers both.
//! If it goes round a loop like that it is *widened*, and stops once an iteration changes nothing.

mod flow;

use rustc_hash::FxHashMap;

pub use flow::{Block, BlockId, Edge, Exit, Rank, Step, Stop};

use crate::register::{Lanes, Reg, Register, WIDTH, each, has};
use crate::value::{Scalar, Value};

pub struct Wave {
    registers: Vec<Register>,
    /// Where a step builds its result, for [`Self::commit`].
    scratch: Register,
    /// The lanes that hold an invocation.
    pub lanes: Lanes,
    pub active: Lanes,
    /// Lanes that run only so that their neighbours have derivatives.
    pub helpers: Lanes,
    /// Lanes that have stopped, or that have on one side of a fork, with no outputs to write.
    pub ended: Lanes,
    /// Lanes that have returned from an entry point that has outputs.
    pub returned: Lanes,
    /// The number, within the command, of the invocation in lane 0.
    pub first_invocation: u64,
    /// When a barrier last ordered the accesses within its subgroups.
    pub subgroup_barrier: u32,
    /// How many of the program's inputs have been filled in.
    pub inputs_filled: usize,
    waiting: Vec<(Rank, BlockId, Lanes)>,
    ever_forked: Lanes,
    widened: Lanes,
    /// How often each widened lane has changed anything, now and at each loop's last back edge.
    changes: [u64; WIDTH],
    changes_at_loop: FxHashMap<BlockId, [u64; WIDTH]>,
    /// The back edges that have been followed since the first fork.
    back_edges: u64,
    steps: u64,
    loop_iterations: u64,
}

impl Default for Wave {
    fn default() -> Self {
        Self {
            registers: Vec::new(),
            scratch: Register::new(Scalar::U64, Value::Exact(0)),
            lanes: 0,
            active: 0,
            helpers: 0,
            ended: 0,
            returned: 0,
            first_invocation: 0,
            subgroup_barrier: 0,
            inputs_filled: 0,
            waiting: Vec::new(),
            ever_forked: 0,
            widened: 0,
            changes: [0; WIDTH],
            changes_at_loop: FxHashMap::default(),
            back_edges: 0,
            steps: 0,
            loop_iterations: 0,
        }
    }
}

impl std::ops::Index<Reg> for Wave {
    type Output = Register;

    #[inline]
    fn index(&self, reg: Reg) -> &Register {
        &self.registers[reg.0 as usize]
    }
}

impl Wave {
    /// Adds the registers that the program has declared since the last call.
    pub fn grow(&mut self, declared: &[(Scalar, Value)]) {
        let new = declared[self.registers.len()..].iter();
        self.registers.extend(new.map(|&(ty, value)| Register::new(ty, value)));
    }

    /// The active lanes that also wait at a block of a function at least this deep in calls.
    #[inline]
    pub fn forked(&self, depth: u32) -> Lanes {
        if self.ever_forked == 0 {
            return 0;
        }
        let deep = self.waiting.iter().filter(|(rank, ..)| rank.depth >= depth);
        let returned = if depth == 0 { self.returned } else { 0 };
        self.active & deep.fold(returned, |all, (.., lanes)| all | lanes)
    }

    /// The active lanes that, on a correct driver, may not be here at all.
    #[inline]
    pub fn doubtful(&self) -> Lanes {
        self.forked(0) | self.active & self.ended
    }

    pub fn is_widened(&self, lane: usize) -> bool {
        has(self.widened, lane)
    }

    pub fn note_change(&mut self, lane: usize) {
        self.changes[lane] += 1;
    }

    /// Writes a value to some lanes. For the `weak` ones, the old value stays possible.
    #[inline]
    pub fn fill(&mut self, reg: Reg, lanes: Lanes, weak: Lanes, value: Value) {
        let weak = lanes & (weak | self.widened);
        self.registers[reg.0 as usize].fill(lanes & !weak, value);
        each(weak).for_each(|lane| self.merge(reg, lane, value));
    }

    pub fn set(&mut self, reg: Reg, lane: usize, value: Value) {
        self.fill(reg, 1 << lane, 0, value);
    }

    /// Sets a lane of an input, which is constant and so is not subject to widening.
    pub fn set_input(&mut self, reg: Reg, lane: usize, value: Value) {
        self.registers[reg.0 as usize].set(lane, value);
    }

    /// As [`Self::fill`], from another register.
    #[inline]
    pub fn copy(&mut self, to: Reg, from: Reg, lanes: Lanes, weak: Lanes) {
        let weak = lanes & (weak | self.widened);
        let both = [to.0 as usize, from.0 as usize];
        if let Ok([to, from]) = self.registers.get_disjoint_mut(both) {
            to.copy(from, lanes & !weak);
        }
        each(weak).for_each(|lane| self.merge(to, lane, self[from].get(lane)));
    }

    #[cold]
    fn merge(&mut self, reg: Reg, lane: usize, value: Value) {
        let (old, ty) = (self[reg].get(lane), self[reg].ty);
        let new = match self.is_widened(lane) {
            true => old.widen(value, ty),
            false => old.join(value, ty),
        };
        if new != old {
            self.registers[reg.0 as usize].set(lane, new);
            self.note_change(lane);
        }
    }

    /// The operands of a step, and a register for its result in which every lane is marked exact.
    ///
    /// That is `result` itself if no other lane can need what it holds. The step may write to any lane
    /// of it, and must then call [`Self::commit`].
    #[inline]
    pub fn begin<const N: usize>(&mut self, result: Reg, operands: [Reg; N]) -> ([&Register; N], &mut Register) {
        // A result is always declared after its operands.
        let (earlier, later) = self.registers.split_at_mut(result.0 as usize);
        let out = match self.waiting.is_empty() && self.widened == 0 {
            true => &mut later[0],
            false => &mut self.scratch,
        };
        out.make_exact(Lanes::MAX);
        (operands.map(|reg| &earlier[reg.0 as usize]), out)
    }

    pub fn commit(&mut self, result: Reg) {
        if self.waiting.is_empty() && self.widened == 0 {
            return;
        }
        self.registers[result.0 as usize].copy(&self.scratch, self.active & !self.widened);
        for lane in each(self.active & self.widened) {
            self.merge(result, lane, self.scratch.get(lane));
        }
    }
}
