//! Cuts down the functions that are still added once the entries that a failure needs are known.

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Step};
use super::judge::Judge;
use super::search::{Positions, rewritten};
use super::{Interest, Stopped};
use crate::ir::{Id, Inst, Module, Op, Slot};
use crate::log::{AddFunction, Entry, Instruction, InstructionOperand, entry};
use crate::reduce::Reducer;

/// Callers come last in a log and are taken first, since cutting a call may let a whole callee go.
pub(super) fn reduce_added_functions(judge: &mut Judge, needed: &Positions) -> Result<(), Stopped> {
    let positions: Vec<usize> = judge.best().steps().map(|step| step.position).collect();
    positions.into_iter().rev().try_for_each(|position| reduce_function(judge, position, needed))
}

fn reduce_function(judge: &mut Judge, position: usize, needed: &Positions) -> Result<(), Stopped> {
    let start = judge.best();
    let Some((step, Some(entry::Kind::AddFunction(function)))) =
        start.steps().find(|step| step.position == position).map(|step| (step, &step.entry.kind))
    else {
        return Ok(());
    };
    // The function as the entry spells it, before it is made livesafe.
    let raw = Entry::from(AddFunction { is_livesafe: false, ..function.clone() });
    let mut steps: Vec<Step> = start.steps().take_while(|step| step.position < position).collect();
    steps.push(Step { entry: &raw, ..step });
    let id = function.instruction.first().map_or(Id::NONE, |definition| Id(definition.result_id));
    let mut reducer = Reducer::of_function(Candidate::replay(judge.original, &steps).variant.module, id);
    reducer.finish(&mut |module, _| {
        let (entry, best) = (Entry::from(with_body(function, module, id)), judge.best());
        // No test is spent on a body that is invalid or unsafe, or that lacks something that a later entry needs.
        let steps = rewritten(judge.original, &best, |at| (at == position).then_some(&entry), None, needed);
        match steps.map_or(Ok(false), |steps| judge.accepts(&steps)) {
            Ok(true) => Interest::Interesting,
            Ok(false) => Interest::Boring,
            Err(Stopped) => Interest::Stop,
        }
    })
}

/// `function` with the body that its id has in `module`.
fn with_body(function: &AddFunction, module: &Module, id: Id) -> AddFunction {
    let mut code = Vec::new();
    if let Some(func) = module.function(id) {
        let labelled = |block| module.def(module.label(block)).into_iter().chain(module.body(block));
        let header = [module.function_def(func)].into_iter().chain(module.parameters(func));
        code.extend(header.chain(module.blocks(func).flat_map(labelled)).map(|inst| spelled_out(module, inst)));
    }
    code.push(Instruction { opcode: Op::FunctionEnd as u32, ..Instruction::default() });
    let defined: FxHashSet<u32> = code.iter().map(|instruction| instruction.result_id).collect();
    let mut function = AddFunction { instruction: code, ..function.clone() };
    function.loop_limiter_info.retain(|record| module.block(Id(record.loop_header_id)).is_some());
    function.access_chain_clamping_info.retain(|record| defined.contains(&record.access_chain_id));
    function
}

fn spelled_out(module: &Module, inst: Inst) -> Instruction {
    let operands = module.words(inst).iter().zip(module.slots(inst)).map(|(&word, slot)| match slot {
        Slot::Id => InstructionOperand::id(Id(word)),
        _ => InstructionOperand::literal(word),
    });
    Instruction {
        opcode: module.opcode(inst),
        result_type_id: module.result_type(inst).0,
        result_id: module.result(inst).0,
        input_operand: operands.collect(),
    }
}
