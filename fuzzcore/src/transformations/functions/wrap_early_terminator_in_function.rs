//! Replaces a kill or an `OpUnreachable` by a call of a function that does the same, and a return that never runs.

use super::calls::obey_reach_rules;
use crate::log::WrapEarlyTerminatorInFunction;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    terminator: Inst,
    call: Instruction,
    exit: Instruction,
}

impl Transformation for WrapEarlyTerminatorInFunction {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let terminator = module.find(self.early_terminator_instruction)?;
        let block = module.block_of(terminator).ok_or(Skip::NoSuchInstruction)?;
        let (func, op) = (module.owner(block), module.op(terminator));
        require(op.is_early_terminator(), "the instruction is not an early terminator")?;
        let wrapper = module.find_wrapper(op).filter(|&wrapper| wrapper != func).or_skip("there is no wrapper")?;
        let exit = if module.shape(module.return_type(func)) == Type::Void {
            Instruction::effect(Op::Return, operands![])
        } else {
            let (value, ty) = module.need_available(self.returned_value_id, terminator)?;
            require(ty == module.return_type(func), "the value does not have the return type")?;
            Instruction::effect(Op::ReturnValue, operands![value])
        };
        notes.obey(!module.is_entry_point(wrapper) && !module.leads_to(wrapper, func), Rule::Malformed)?;
        let wrapper_is_dead = facts.is_dead(module, module.entry_block(wrapper));
        notes.obey(!wrapper_is_dead || facts.is_dead(module, block), Rule::StaleFact)?;
        notes.obey(!module.nesting(block).in_continue_construct, Rule::BrokenStructure)?;
        obey_reach_rules(module, notes, func, wrapper)?;
        let (void, callee) = (module.return_type(wrapper), module.function_id(wrapper));
        Ok(Plan { terminator, call: Instruction::value(Op::FunctionCall, void, result, operands![callee]), exit })
    }

    fn apply(Plan { terminator, call, exit }: Plan, editor: &mut Editor, _: &mut Facts) {
        editor.insert_before(terminator, call);
        editor.replace(terminator, exit);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
