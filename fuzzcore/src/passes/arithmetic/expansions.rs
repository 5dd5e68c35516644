//! Passes that spell one operation out as several.

use crate::log::{
    AddBitInstructionSynonym, ExpandVectorReduction, InvertComparisonOperator, ReplaceAddSubMulWithCarryingExtended,
    ReplaceLinearAlgebraInstruction,
};
use crate::passes::data::put_to_use;
use crate::passes::prelude::*;

/// What a step of an expansion adds to the module's size, at most.
const WORDS_PER_STEP: usize = 7;

/// Each adds over a hundred instructions, so a run makes only one.
pub(crate) fn add_bit_instruction_synonyms(g: &mut Generator) {
    let is_32_bit = |module: &Module, inst| {
        AddBitInstructionSynonym::width_and_steps(module, inst).is_some_and(|(width, _)| width == 32)
    };
    if let Some(&inst) = g.instructions(is_32_bit).first() {
        recompute_by_bits(g, inst);
    }
}

fn recompute_by_bits(g: &mut Generator, inst: Inst) -> Option<()> {
    let (width, steps) = AddBitInstructionSynonym::width_and_steps(g.module(), inst)?;
    let fresh_ids = ids_for(g, steps)?;
    (0..width).try_for_each(|offset| g.int_constant(Int::U32, offset.into()).map(drop))?;
    let recomputed = Id(*fresh_ids.last()?);
    g.apply(AddBitInstructionSynonym { instruction_result_id: g.module().result(inst).0, fresh_ids })?;
    put_to_use(g, recomputed, &[])
}

pub(crate) fn expand_vector_reductions(g: &mut Generator) {
    for inst in g.instructions(|module, inst| ExpandVectorReduction::steps(module, inst).is_some()) {
        expand_reduction(g, inst);
    }
}

fn expand_reduction(g: &mut Generator, inst: Inst) -> Option<()> {
    let fresh_ids = ids_for(g, ExpandVectorReduction::steps(g.module(), inst)?)?;
    let recomputed = Id(*fresh_ids.last()?);
    g.apply(ExpandVectorReduction { instruction_result_id: g.module().result(inst).0, fresh_ids })?;
    put_to_use(g, recomputed, &[])
}

pub(crate) fn replace_linear_algebra_instructions(g: &mut Generator) {
    for inst in g.instructions(|module, inst| ReplaceLinearAlgebraInstruction::steps(module, inst).is_some()) {
        if let Some(fresh_ids) =
            ReplaceLinearAlgebraInstruction::steps(g.module(), inst).and_then(|steps| ids_for(g, steps))
        {
            g.apply(ReplaceLinearAlgebraInstruction { fresh_ids, instruction_descriptor: g.module().describe(inst) });
        }
    }
}

/// Fresh ids for an expansion, if the variant has room for it.
fn ids_for(g: &Generator, steps: usize) -> Option<Vec<u32>> {
    g.has_room_for(steps * WORDS_PER_STEP).then(|| (0..steps).map(|_| g.fresh()).collect())
}

pub(crate) fn invert_comparison_operators(g: &mut Generator) {
    for inst in g.instructions(|module, inst| module.op(inst).is_between(Op::IEqual, Op::FUnordGreaterThanEqual)) {
        g.apply(InvertComparisonOperator { operator_id: g.module().result(inst).0, fresh_id: g.fresh() });
    }
}

pub(crate) fn replace_adds_subs_muls_with_carrying_extended(g: &mut Generator) {
    let is_extensible = |module: &Module, inst| {
        ReplaceAddSubMulWithCarryingExtended::extended_opcode(module, inst).is_some()
            && !module.is_decorated(module.result(inst))
    };
    for inst in g.instructions(is_extensible) {
        let (Id(result_id), Id(ty)) = (g.module().result(inst), g.module().result_type(inst));
        g.struct_type(&[ty, ty]);
        g.apply(ReplaceAddSubMulWithCarryingExtended { struct_fresh_id: g.fresh(), result_id });
    }
}
