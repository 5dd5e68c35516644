//! Passes that decorate arithmetic.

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
}
