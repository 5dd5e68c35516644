//! Adds a function, usually a donor's, that nothing calls yet.
//!
//! Either all its blocks are dead, so that only dead blocks may call it, or it is made livesafe: its loops are cut
//! short, its indices are clamped, and it returns where it would have ended the invocation.

use super::draft::{Draft, Guards, append_function, operand_words};
use crate::log::{self, AddFunction};
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    code: Vec<Instruction>,
    is_livesafe: bool,
    limiter: Id,
    /// Loops raise the bound even for the ids that they do not need.
    largest_id: Id,
}

impl Transformation for AddFunction {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        module.all_fresh(self.fresh_ids())?;
        let mut code: Vec<_> =
            self.instruction.iter().map(parse).collect::<Option<_>>().or_skip("an instruction is malformed")?;
        require(code.pop().is_some_and(|last| last.op == Op::FunctionEnd), "the function does not end")?;
        let draft = Draft::new(module, &code);
        let flow = draft.validate()?;
        if !self.is_livesafe {
            return Ok(Plan { code, is_livesafe: false, limiter: Id::NONE, largest_id: Id::NONE });
        }
        let rewriting = draft.make_livesafe(&flow, self, facts, notes)?;
        draft.vet(facts, notes, Guards::Coming)?;
        let (largest_id, adds_edges) = (rewriting.largest_id, rewriting.adds_edges);
        let code = rewriting.applied_to(code);
        if adds_edges {
            Draft::new(module, &code).validate()?;
        }
        Ok(Plan { code, is_livesafe: true, limiter: Id(self.loop_limiter_variable_id), largest_id })
    }

    fn apply(Plan { code, is_livesafe, limiter, largest_id }: Plan, editor: &mut Editor, facts: &mut Facts) {
        editor.raise_bound(largest_id);
        let func = append_function(editor, code);
        let module: &Module = editor;
        if is_livesafe {
            facts.mark_livesafe(module, module.function_id(func));
        } else {
            module.blocks(func).for_each(|block| _ = facts.mark_dead(module, module.label(block)));
        }
        for inst in module.parameters(func).chain(module.code(func)) {
            let id = module.result(inst);
            match module.op(inst) {
                Op::FunctionParameter | Op::Variable if id != limiter => _ = facts.mark_irrelevant_pointee(module, id),
                op if op.is_access_chain() && is_livesafe => facts.mark_clamped(id),
                _ => {}
            }
        }
    }

    fn fresh_ids(&self) -> FreshIds {
        let mut ids = fresh_ids(self.instruction.iter().map(|instruction| instruction.result_id).filter(|&id| id != 0));
        if self.is_livesafe {
            let loops = self.loop_limiter_info.iter();
            let clamps = self.access_chain_clamping_info.iter().flat_map(|chain| &chain.compare_and_select_ids);
            ids.extend(Some(self.loop_limiter_variable_id).filter(|&id| id != 0));
            ids.extend(loops.flat_map(|ids| [ids.load_id, ids.increment_id, ids.compare_id, ids.logical_op_id]));
            ids.extend(clamps.flat_map(|pair| [pair.first, pair.second]));
        }
        ids
    }
}

fn parse(message: &log::Instruction) -> Option<Instruction> {
    let case_words = message.input_operand.get(2).map_or(1, |first_case| first_case.operand_data.len().max(1));
    let (ty, result) = (Id(message.result_type_id), Id(message.result_id));
    Instruction::parse(message.opcode, ty, result, operand_words(&message.input_operand), case_words)
}
