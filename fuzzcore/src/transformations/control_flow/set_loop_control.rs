//! Changes the hints on how to unroll a loop. Promises about its iterations may be dropped, but none is added.

use crate::ir::Version;
use crate::ir::spirv::LoopControl;
use crate::log::SetLoopControl;
use crate::transformations::prelude::*;

/// The promises that come with a literal, in the order of those literals.
const QUANTIFIED_PROMISES: [LoopControl; 4] = [
    LoopControl::DEPENDENCY_LENGTH,
    LoopControl::MIN_ITERATIONS,
    LoopControl::MAX_ITERATIONS,
    LoopControl::ITERATION_MULTIPLE,
];
const UNROLLING: LoopControl = LoopControl::UNROLL.union(LoopControl::DONT_UNROLL);
const COUNTS: LoopControl = LoopControl::PEEL_COUNT.union(LoopControl::PARTIAL_COUNT);

/// The bits that vouch for something about the loop's iterations.
pub(crate) fn loop_promises() -> LoopControl {
    QUANTIFIED_PROMISES.into_iter().chain([LoopControl::DEPENDENCY_INFINITE]).collect()
}

pub(crate) struct Plan {
    merge: Inst,
    operands: Operands,
}

impl Transformation for SetLoopControl {
    type Plan = Plan;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let merge = module.merge_instruction(module.need_block_around(self.block_id)?);
        let merge =
            merge.filter(|&merge| module.op(merge) == Op::LoopMerge).or_skip("the block is not a loop header")?;
        let old = LoopControl::from_bits_retain(module.word(merge, 2));
        let new = LoopControl::from_bits_retain(self.loop_control);
        require(old.contains(new & loop_promises()), "the mask makes a new promise")?;
        if new.intersects(COUNTS) {
            require(module.version() >= Version::V1_4, "peel and partial counts need SPIR-V 1.4")?;
            require(!new.contains(LoopControl::DONT_UNROLL), "a count contradicts DontUnroll")?;
        }
        let counts = [(LoopControl::PEEL_COUNT, self.peel_count), (LoopControl::PARTIAL_COUNT, self.partial_count)];
        require(counts.iter().all(|&(bit, count)| count == 0 || new.contains(bit)), "a count lacks its bit")?;
        let is_known = (loop_promises() | UNROLLING | COUNTS).contains(new);
        notes.obey(is_known && !new.contains(UNROLLING), Rule::Malformed)?;

        let old_bits = QUANTIFIED_PROMISES.into_iter().filter(|&bit| old.contains(bit));
        let old_literals = old_bits.zip((3..).map(|index| module.word(merge, index)));
        let mut operands = operands![module.operand(merge, 0), module.operand(merge, 1), self.loop_control];
        operands.extend(old_literals.chain(counts).filter(|&(bit, _)| new.contains(bit)).map(|(_, literal)| literal));
        Ok(Plan { merge, operands })
    }

    fn apply(Plan { merge, operands }: Plan, editor: &mut Editor, _: &mut Facts) {
        editor.replace(merge, Instruction::effect(Op::LoopMerge, operands));
    }
}
