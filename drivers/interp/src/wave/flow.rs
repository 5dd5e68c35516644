//! Moves a wave's lanes from block to block.

use std::cmp::Reverse;

use super::Wave;
use crate::failure::{At, Fallible, Hazard, Sink, unsupported};
use crate::lower::Program;
use crate::observe::Watch;
use crate::register::{Lanes, Reg, WIDTH, each};
use crate::stage::Inputs;
use crate::value::Value;
use crate::world::World;

/// One operation, on a wave's active lanes.
pub type Step = Box<dyn Fn(&mut Wave, &mut World) -> Fallible>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

/// A SPIR-V block in one call of its function, or the part of it up to a call or a barrier.
pub struct Block {
    pub steps: Vec<Step>,
    pub watches: Vec<Watch>,
    pub loop_iterations: u64,
    pub exit: Exit,
}

pub enum Exit {
    Jump(Edge),
    /// Each edge has the selector's values that take it, but for the default, which has none. Back
    /// edges come last.
    Branch(Reg, Vec<(Vec<u64>, Edge)>, At),
    Barrier(Edge, At),
    /// From an entry point whose outputs are then read.
    Return,
    /// Stops the invocation.
    End,
    Unreachable(At),
}

pub struct Edge {
    pub target: BlockId,
    pub rank: Rank,
    pub is_back_edge: bool,
    /// The target's phis, or a call's result, each with its source.
    pub moves: Vec<(Reg, Reg)>,
}

/// Decides which block runs next: the deepest in calls, then the earliest in its function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub depth: u32,
    pub order: Reverse<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    /// All its lanes wait for the workgroup, and will go on with this block.
    Barrier(BlockId, At),
}

/// Lanes that have ended on one side of a fork are widened only after this many loop iterations, so
/// that ordinary loops after a doubtful discard keep their counters.
const PATIENCE: u64 = 1024;

impl Wave {
    /// Puts new invocations at the entry point.
    pub fn start(&mut self, program: &Program, lanes: Lanes, first_invocation: u64) {
        *self = Self {
            registers: std::mem::take(&mut self.registers),
            lanes,
            first_invocation,
            waiting: vec![(Rank::default(), program.entry(), lanes)],
            ..Self::default()
        };
        self.grow(program.registers());
        for (reg, value) in program.global_variables() {
            self.fill(reg, Lanes::MAX, 0, value);
        }
    }

    pub fn run(&mut self, program: &mut Program, inputs: &dyn Inputs) -> Fallible<Stop> {
        while let Some((_, id, lanes)) = self.waiting.pop() {
            let block = program.block(id)?;
            self.grow(program.registers());
            while let Some(&(slot, reg)) = program.inputs().get(self.inputs_filled) {
                inputs.fill(self, slot, reg, program.world)?;
                self.inputs_filled += 1;
            }
            self.active = lanes;
            self.widened &= !lanes | self.doubtful();
            for step in &block.steps {
                step(self, program.world)?;
            }
            program.world.observer.look(self, &block);
            let steps = block.steps.len() as u64 + 1;
            self.steps += steps;
            self.loop_iterations = self.loop_iterations.saturating_add(block.loop_iterations);
            (program.world).charge(steps, self.steps, self.loop_iterations)?;
            match &block.exit {
                Exit::Jump(edge) => self.follow(edge, lanes),
                Exit::Branch(selector, edges, at) => self.branch(*selector, edges, *at)?,
                Exit::Barrier(edge, at) => {
                    if lanes != self.lanes || self.doubtful() != 0 {
                        return Err(self.divergent_barrier(*at));
                    }
                    self.follow(edge, lanes);
                    return Ok(Stop::Barrier(edge.target, *at));
                }
                Exit::Return => self.returned |= lanes,
                Exit::End => self.ended |= lanes,
                Exit::Unreachable(at) if self.certain(lanes) != 0 => {
                    return Err(at.causes(Hazard::Unreachable).happens());
                }
                Exit::Unreachable(_) => self.ended |= lanes,
            }
        }
        Ok(Stop::Finished)
    }

    /// Those of some active lanes in which undefined behaviour counts.
    pub fn certain(&self, lanes: Lanes) -> Lanes {
        lanes & !self.doubtful() & !self.helpers
    }

    pub fn has_forked(&self) -> bool {
        self.ever_forked != 0
    }

    pub fn divergent_barrier(&self, at: At) -> Box<crate::failure::Fault> {
        match self.has_forked() {
            true => unsupported("a barrier that only some roundings reach"),
            false => at.causes(Hazard::DivergentBarrier).happens(),
        }
    }

    fn branch(&mut self, selector: Reg, edges: &[(Vec<u64>, Edge)], at: At) -> Fallible {
        let (lanes, register) = (self.active, &self[selector]);
        if let Some(lane) = each(self.certain(lanes & register.undefined)).next()
            && let Value::Undefined(cause) = register.get(lane)
        {
            return Err(cause.reaches(Sink::Branch(at)));
        }
        // A helper's results are not used, so one that has lost its way can simply stop.
        let lost = lanes & register.undefined & self.helpers;
        let forking = lanes & register.loose() & !lost;
        let equal = |wave: &Self, values: &[u64]| {
            let each_value = values.iter().map(|&v| wave[selector].equal_to(v, lanes));
            each_value.fold(0, |all, lanes| all | lanes)
        };
        // Following an edge may overwrite the selector, if it is a phi.
        let mut few = [0; 2];
        let mut many = vec![0; if edges.len() > 2 { edges.len() } else { 0 }];
        let taken = if edges.len() > 2 { &mut many[..] } else { &mut few[..] };
        let mut others = lanes & !lost;
        for (taken, (values, _)) in taken.iter_mut().zip(edges) {
            *taken = equal(self, values);
            others &= !*taken;
        }
        self.ever_forked |= forking;
        for (taken, (values, edge)) in taken.iter().zip(edges) {
            self.follow(edge, forking | if values.is_empty() { others } else { *taken });
        }
        Ok(())
    }

    fn follow(&mut self, edge: &Edge, mut lanes: Lanes) {
        if lanes == 0 {
            return;
        }
        if edge.is_back_edge && self.has_forked() {
            self.back_edges += 1;
            let doubtful = match self.back_edges > PATIENCE {
                true => self.doubtful(),
                false => self.forked(0),
            };
            each(doubtful & lanes & !self.widened).for_each(|lane| self.note_change(lane));
            self.widened |= doubtful & lanes;
        }
        let place = self.waiting.iter().position(|w| w.1 == edge.target);
        let already = place.map_or(0, |place| self.waiting[place].2);
        for &(to, from) in &edge.moves {
            self.copy(to, from, lanes, already);
        }
        if edge.is_back_edge && lanes & self.widened != 0 {
            let before = self.changes_at_loop.entry(edge.target).or_insert([0; WIDTH]);
            for lane in each(lanes & self.widened) {
                lanes &= !(Lanes::from(before[lane] == self.changes[lane]) << lane);
                before[lane] = self.changes[lane];
            }
        }
        match place {
            Some(place) => self.waiting[place].2 |= lanes,
            None if lanes == 0 => {}
            None => {
                let later = self.waiting.partition_point(|w| w.0 <= edge.rank);
                self.waiting.insert(later, (edge.rank, edge.target, lanes));
            }
        }
    }
}
