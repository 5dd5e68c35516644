//! Passes one argument through a new `Private` variable instead of a parameter.
//!
//! Each call stores the argument just before it, and the function loads it first thing, under the parameter's id.
//! The variable belongs to one invocation and shaders do not recurse, so nothing can write it in between.

use super::signature::{Signature, need_parameter_owner};
use crate::log::ReplaceParameterWithGlobal;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    signature: Signature,
    /// Of the parameter, among the function's.
    position: usize,
    variable: FreshId,
    pointer_type: Id,
    zero: Id,
    load_before: Inst,
}

impl Transformation for ReplaceParameterWithGlobal {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let [type_id, variable] = module.each_fresh([self.function_type_fresh_id, self.global_variable_fresh_id])?;
        let func = need_parameter_owner(module, self.parameter_id)?;
        let signature = Signature::of(module, notes, func, type_id)?;
        let position = signature.need_plain_parameter(module, self.parameter_id)?;
        let ty = module.type_of(Id(self.parameter_id));
        let zero = module.find_zero(facts, ty, Relevance::Relevant).or_skip("the type has no relevant zero")?;
        let pointer_type =
            module.find_pointer_type(StorageClass::Private, ty).or_skip("the pointer type is not declared")?;
        let load_before = signature.need_prologue_end(module, notes)?;

        notes.obey(!module.summary(ty).is_laid_out(), Rule::ExplicitLayout)?;
        notes.obey(!module.summary(ty).is_storage_only(), Rule::Width)?;
        let calling_blocks = signature.calls.iter().filter_map(|&call| module.block_of(call));
        let mut accessing_blocks = calling_blocks.chain([module.entry_block(func)]);
        notes.obey(!accessing_blocks.any(|block| module.is_under_memory_promise(block)), Rule::StalePromise)?;
        // A new call of the livesafe function that this one came from could land between a store and its call. A
        // vetted function does not mind, since it is safe on any argument.
        notes.obey(facts.is_livesafe(module, func) == facts.is_vetted(module, func), Rule::EffectfulLivesafe)?;
        Ok(Plan { signature, position, variable, pointer_type, zero, load_before })
    }

    fn apply(plan: Plan, editor: &mut Editor, facts: &mut Facts) {
        let Plan { signature, position, variable, pointer_type, zero, load_before } = plan;
        let parameter = signature.parameters[position];
        let (id, ty) = (editor.result(parameter), editor.result_type(parameter));
        editor.add_variable(None, pointer_type, variable, zero);
        editor.remove(parameter);
        editor.insert_before(load_before, Instruction::value(Op::Load, ty, id, operands![variable]));
        for &call in &signature.calls {
            let argument = editor.operand(call, position + 1);
            editor.insert_before(call, Instruction::effect(Op::Store, operands![variable, argument]));
            editor.edit_operands(call, |words| _ = words.remove(position + 1));
        }
        signature.retype(editor);
        if facts.is_irrelevant(editor, id) {
            facts.mark_irrelevant_pointee(editor, variable.id());
        }
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.function_type_fresh_id, self.global_variable_fresh_id])
    }
}
