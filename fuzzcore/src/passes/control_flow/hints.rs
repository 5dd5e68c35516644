//! Passes that change hints, and orders that mean nothing.

use crate::ir::Version;
use crate::ir::spirv::{LoopControl, SelectionControl};
use crate::log::{AdjustBranchWeights, PermutePhiOperands, SetLoopControl, SetSelectionControl, UInt32Pair};
use crate::passes::prelude::*;
use crate::transformations::control_flow::loop_promises;

const MAX_UNROLL_COUNT: usize = 16;

pub(crate) fn adjust_branch_weights(g: &mut Generator) {
    for block in g.blocks(|module, block| module.op(module.terminator(block)) == Op::BranchConditional) {
        // Weights of every magnitude, zero included, give both balanced and lopsided branches.
        let weight = || (g.random().word() >> 1) >> g.random().below(32);
        let (first, second) = (weight(), weight());
        let branch_weights = Some(UInt32Pair { first, second: second.max((first == 0).into()) });
        let instruction_descriptor = g.module().describe(g.module().terminator(block));
        g.apply(AdjustBranchWeights { instruction_descriptor, branch_weights });
    }
}

pub(crate) fn adjust_selection_controls(g: &mut Generator) {
    for block in g.blocks(|module, block| module.op(module.end_of(block)) == Op::SelectionMerge) {
        let old = g.module().word(g.module().end_of(block), 1);
        let controls = [SelectionControl::NONE, SelectionControl::FLATTEN, SelectionControl::DONT_FLATTEN];
        let others = controls.into_iter().map(|control| control.bits()).filter(|&control| control != old);
        if let Some(selection_control) = g.random().choose(others) {
            g.apply(SetSelectionControl { block_id: g.module().label(block).0, selection_control });
        }
    }
}

pub(crate) fn adjust_loop_controls(g: &mut Generator) {
    for header in g.blocks(Module::is_loop_header) {
        let (module, random) = (g.module(), g.random());
        let old = LoopControl::from_bits_retain(module.word(module.end_of(header), 2));
        let mut control = random.one_of([LoopControl::NONE, LoopControl::UNROLL, LoopControl::DONT_UNROLL]);
        control.extend((old & loop_promises()).iter().filter(|_| random.coin()));
        let takes_counts = module.version() >= Version::V1_4 && !control.contains(LoopControl::DONT_UNROLL);
        let [peel_count, partial_count] = [LoopControl::PEEL_COUNT, LoopControl::PARTIAL_COUNT].map(|bit| {
            control.set(bit, takes_counts && random.coin());
            if control.contains(bit) { random.within(1..=MAX_UNROLL_COUNT) as u32 } else { 0 }
        });
        if control != old {
            let block_id = module.label(header).0;
            g.apply(SetLoopControl { block_id, loop_control: control.bits(), peel_count, partial_count });
        }
    }
}

pub(crate) fn permute_phi_operands(g: &mut Generator) {
    for phi in g.instructions(|module, inst| module.op(inst) == Op::Phi && module.phi_pairs(inst).len() > 1) {
        let mut permutation: Vec<u32> = (0..g.module().phi_pairs(phi).len() as u32).collect();
        g.random().shuffle(&mut permutation);
        if permutation.is_sorted() {
            permutation.reverse();
        }
        g.apply(PermutePhiOperands { result_id: g.module().result(phi).0, permutation });
    }
}
