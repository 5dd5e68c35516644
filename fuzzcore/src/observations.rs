//! What an original was seen to do on its job's inputs.

use crate::ir::{Block, Id, Module};

/// It has to hold on every correct driver, or variants compute something else.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observations {
    /// The labels of all blocks that may run, in ascending order.
    pub entered: Vec<u32>,
    /// Results that are 32-bit integers, each with its least and greatest value as unsigned.
    pub ranges: Vec<(u32, [u32; 2])>,
    /// The most loop iterations that a group of invocations runs.
    pub loop_iterations: u64,
}

impl Observations {
    /// Whether a block of the `original` never runs. Nothing is known of a block that a variant has added.
    pub(crate) fn never_runs(&self, original: &Module, module: &Module, block: Block) -> bool {
        let label @ Id(number) = module.label(block);
        original.def(label).is_some() && self.entered.binary_search(&number).is_err()
    }
}
