//! Passes that decorate arithmetic.

use super::equation;
use crate::log::{AddNoContractionDecoration, AddRelaxedDecoration};
use crate::passes::prelude::*;

/// `NoContraction` is allowed on integers too, but drivers have little to get wrong there.
const PERCENT_OF_INTEGER_OPERATIONS: u32 = 10;

pub(crate) fn add_no_contraction_decorations(g: &mut Generator) {
    let is_wanted = |module: &Module, inst| {
        module.op(inst).is_arithmetic()
            && (module.summary(module.result_type(inst)).has_float()
                || g.random().chance(PERCENT_OF_INTEGER_OPERATIONS))
    };
    for inst in g.instructions(is_wanted) {
        g.apply(AddNoContractionDecoration { result_id: g.module().result(inst).0 });
    }
}

pub(crate) fn add_relaxed_decorations(g: &mut Generator) {
    let is_wanted = |module: &Module, inst| {
        AddRelaxedDecoration::suits(module.op(inst)) && g.facts().is_in_dead_block(module, inst)
    };
    for inst in g.instructions(is_wanted) {
        g.apply(AddRelaxedDecoration { result_id: g.module().result(inst).0 });
    }
    for block in g.blocks(|module, block| g.facts().is_dead(module, block)) {
        add_relaxed_sum(g, block);
    }
}

/// A new dead block has no arithmetic to decorate, so this gives it some.
fn add_relaxed_sum(g: &mut Generator, block: Block) -> Option<()> {
    let module = g.module();
    let point = module.start_of(block);
    let is_relevant = |id| !g.facts().is_irrelevant(module, id);
    let is_integer = |id| matches!(module.lane_shape(module.type_of(id)), Type::Int(Int { width: 32, .. }));
    let first = g.draw(Want::Data, point, |id| is_integer(id) && is_relevant(id))?;
    let second = g.draw(Want::Type(module.type_of(first)), point, is_relevant)?;
    let sum = equation(g, g.random().one_of([Op::IAdd, Op::ISub]), &[first, second], module.describe(point))?;
    g.apply(AddRelaxedDecoration { result_id: sum.0 })
}
