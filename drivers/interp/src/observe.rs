//! Notes which blocks a job runs, and the ranges of some of its integers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::module::Id;
use crate::register::{Reg, each};
use crate::wave::{Block, Exit, Wave};

/// What one shader does on its job's inputs, for every rounding that Vulkan allows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observed {
    /// The labels of the blocks that may run, in ascending order.
    pub entered: Vec<u32>,
    /// Results that are 32-bit integers, each with its least and greatest value as unsigned. A block has at most two.
    pub ranges: Vec<(u32, [u32; 2])>,
}

/// A register to look at whenever its block has run.
#[derive(Clone, Copy)]
pub struct Watch {
    slot: usize,
    reg: Reg,
}

#[derive(Default)]
pub struct Observer {
    /// A block is lowered when it is first reached, so these are the ones that were.
    entered: Vec<(u16, Id)>,
    /// One for each lowering of a result. A value that is not exact makes the range whole.
    ranges: Vec<(u16, Id, [u32; 2])>,
    /// A helper invocation branched on an undefined value, and on a driver might go anywhere.
    has_lost_track: bool,
}

const WHOLE: [u32; 2] = [0, u32::MAX];
const EMPTY: [u32; 2] = [u32::MAX, 0];

fn hull([low, high]: [u32; 2], other: [u32; 2]) -> [u32; 2] {
    [low.min(other[0]), high.max(other[1])]
}

impl Observer {
    pub fn enter(&mut self, shader: u16, label: Id) {
        self.entered.push((shader, label));
    }

    pub fn watch(&mut self, shader: u16, id: Id, reg: Reg) -> Watch {
        self.ranges.push((shader, id, EMPTY));
        Watch { slot: self.ranges.len() - 1, reg }
    }

    /// After the wave's active lanes have run the block's steps.
    #[inline]
    pub fn look(&mut self, wave: &Wave, block: &Block) {
        for &Watch { slot, reg } in &block.watches {
            let (register, range) = (&wave[reg], &mut self.ranges[slot].2);
            *range = match register.loose() & wave.active {
                0 => each(wave.active).fold(*range, |range, lane| hull(range, [register.bits[lane] as u32; 2])),
                _ => WHOLE,
            };
        }
        if let Exit::Branch(selector, ..) = block.exit {
            self.has_lost_track |= wave[selector].undefined & wave.active & wave.helpers != 0;
        }
    }

    /// By the position of the shader in its job. One that never ran, or that cannot be vouched for, is missing.
    pub fn finish(mut self) -> BTreeMap<usize, Observed> {
        let mut shaders: BTreeMap<usize, Observed> = BTreeMap::new();
        if self.has_lost_track {
            return shaders;
        }
        self.entered.sort_unstable();
        self.entered.dedup();
        for (shader, label) in self.entered {
            shaders.entry(shader.into()).or_default().entered.push(label);
        }
        self.ranges.sort_unstable();
        for same in self.ranges.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let ((shader, id, _), range) = (same[0], same.iter().fold(EMPTY, |range, seen| hull(range, seen.2)));
            if range != WHOLE && range != EMPTY {
                shaders.entry(shader.into()).or_default().ranges.push((id, range));
            }
        }
        shaders
    }
}
