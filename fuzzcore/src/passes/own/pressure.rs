//! Passes for the kinds in `transformations/pressure`.

use super::sites::*;
use crate::log::*;
use crate::passes::prelude::*;
use crate::transformations::building::Operand;

/// The sizes of register files: x86's and Arm's, and the scalar and vector ones of GPUs at several occupancies.
const REGISTERS: [usize; 9] = [16, 24, 32, 48, 64, 84, 104, 128, 256];
/// What a driver makes of a vector's three instructions, in words of scalar code.
const WORDS_PER_VECTOR: usize = 30;

pub(super) fn keep_values_live(g: &mut Generator) {
    for_operands(g, Mix::HIDDEN, any_value, |g, Spot { at, operand, source, first_fresh_id }| {
        let (module, random) = (g.module(), g.random());
        let later = module.onward(later_point(g, at.point)?);
        let mut sites = later.flat_map(|user| module.id_operands(user).map(move |(index, _)| Use { user, index }));
        let last = sites.find(|&site| is_worth_rewriting(g, site, computed_word))?;
        // The shader's own values take some registers, so the count sweeps from below the size to just above it.
        let registers = REGISTERS[random.skewed_low(0..=REGISTERS.len() - 1)];
        let vectors = random.within(registers * 3 / 16..=registers / 4 + 1);
        g.has_own_room_for(vectors * WORDS_PER_VECTOR).then_some(())?;
        let (first, last) = (operand, module.describe_use(last));
        Some(KeepValuesLive { first, last, vectors: vectors as u32, source, first_fresh_id })
    });
}

pub(super) fn extend_live_ranges(g: &mut Generator) {
    for_operands(g, Mix::HIDDEN, computed_word, |g, Spot { at, operand, source, first_fresh_id }| {
        let Operand { point, value, .. } = at;
        let is_fit = |id| id != value && g.module().is_word(id) && computed(g, id);
        let drawn = (0..small(g, 2..=24)).filter_map(|_| g.draw(Want::Data, point, is_fit));
        let mut value_id: Vec<u32> = drawn.map(|id| id.0).collect();
        value_id.sort_unstable();
        value_id.dedup();
        Some(ExtendLiveRanges { operand, value_id, source, first_fresh_id })
    });
}

/// A storage class and a length. Compilers keep short arrays in registers, and longer ones in scratch memory.
fn array(g: &Generator) -> (u32, u32) {
    let class = if g.random().chance(75) { StorageClass::Function } else { StorageClass::Private };
    (class as u32, if g.random().chance(90) { small(g, 2..=10) } else { g.random().one_of([16, 17, 33, 65]) })
}

pub(super) fn route_through_array(g: &mut Generator) {
    for_operands(g, Mix::HIDDEN, computed, |g, Spot { operand, source, first_fresh_id, .. }| {
        let (storage_class, length) = array(g);
        Some(RouteThroughArray { operand, storage_class, length, source, first_fresh_id })
    });
}

pub(super) fn route_through_workgroup(g: &mut Generator) {
    if is_compute(g) {
        for_operands(g, Mix::ANY, computed, |_, Spot { operand, source, first_fresh_id, .. }| {
            Some(RouteThroughWorkgroup { operand, source, first_fresh_id })
        });
    }
}

/// Variables of scalars and vectors that are read, each with its block.
fn variables(g: &Generator) -> Vec<(u32, Block)> {
    let module = g.module();
    let is_fit = |module: &Module, inst| {
        let id = module.result(inst);
        module.op(inst) == Op::Variable
            && module.is_scalar_or_vector(module.pointee(id))
            && module.uses(id).any(|site| module.op(site.user) == Op::Load)
            && matters(g, inst)
    };
    g.instructions(is_fit)
        .into_iter()
        .filter_map(|inst| Some((module.result(inst).0, module.block_of(inst)?)))
        .collect()
}

pub(super) fn move_variable_to_array(g: &mut Generator) {
    for (variable_id, block) in variables(g) {
        let ((storage_class, length), source) = (array(g), source(g, block, Mix::HIDDEN));
        g.apply(MoveVariableToArray { variable_id, storage_class, length, source, first_fresh_id: g.fresh() });
    }
}

pub(super) fn move_variable_to_workgroup(g: &mut Generator) {
    if is_compute(g) {
        for (variable_id, _) in variables(g) {
            g.apply(MoveVariableToWorkgroup { variable_id, first_fresh_id: g.fresh() });
        }
    }
}
