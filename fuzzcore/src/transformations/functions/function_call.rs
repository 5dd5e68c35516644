//! Adds a call whose result nothing uses. Either it never runs, or the callee is livesafe: it always returns, has no
//! undefined behaviour, and writes only memory whose contents cannot affect the result.

use super::calls::{is_memory_object, obey_argument_rules, obey_reach_rules};
use crate::log::FunctionCall;
use crate::transformations::prelude::*;

impl Transformation for FunctionCall {
    type Plan = (Inst, Instruction);

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let result = module.fresh(self.fresh_id)?;
        let (point, block) = module.need_point(self.instruction_to_insert_before)?;
        let (caller, callee) = (module.owner(block), module.need_function(self.callee_id)?);
        let is_dead = facts.is_dead(module, block);
        require(!module.is_entry_point(callee), "the callee is an entry point")?;
        require(is_dead || facts.is_livesafe(module, callee), "the block is live and the callee is not livesafe")?;
        require(module.parameters(callee).count() == self.argument_id.len(), "the number of arguments is wrong")?;
        let mut words = operands![self.callee_id];
        for (parameter, &argument) in module.parameters(callee).zip(&self.argument_id) {
            let (argument, ty) = module.need_available(argument, point)?;
            require(ty == module.result_type(parameter), "an argument has another type")?;
            if module.pointer(ty).is_some() {
                require(is_memory_object(module, argument), "a pointer argument is not a variable or parameter")?;
                require(is_dead || facts.has_irrelevant_pointee(argument), "an argument's pointee is relevant")?;
            }
            obey_argument_rules(module, facts, notes, (argument, &words), block)?;
            words.push(argument.0);
        }
        require(!module.leads_to(callee, caller), "the call would be recursive")?;
        notes.obey(is_dead || facts.is_vetted(module, callee), Rule::UnsafeOutlining)?;
        notes.obey(!module.is_under_memory_promise(block), Rule::StalePromise)?;
        obey_reach_rules(module, notes, caller, callee)?;
        Ok((point, Instruction::value(Op::FunctionCall, module.return_type(callee), result, words)))
    }

    fn apply((point, call): Self::Plan, editor: &mut Editor, _: &mut Facts) {
        editor.insert_before(point, call);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id])
    }
}
