//! Gives a function a last parameter that it does not use, and each call an argument for it.

use super::calls::obey_argument_rules;
use super::signature::{MAX_PARAMETERS, Signature};
use crate::log::{AddParameter, UInt32Pair};
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    signature: Signature,
    parameter: Instruction,
    /// One for each call.
    arguments: Operands,
}

impl Transformation for AddParameter {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let [id, type_id] = module.each_fresh([self.parameter_fresh_id, self.function_type_fresh_id])?;
        let signature = Signature::of(module, notes, module.need_function(self.function_id)?, type_id)?;
        let ty = module.need_data_type(self.parameter_type_id)?;
        require(
            is_passable(module, ty, &mut { MAX_TYPES_VISITED }),
            "the type is neither plain nor a pointer to such",
        )?;
        let mut arguments = Operands::new();
        for &call in &signature.calls {
            let argument = UInt32Pair::lookup(&self.call_parameter_ids, module.result(call));
            let (argument, its_type) = module.need_available(argument.or_skip("a call has no argument")?, call)?;
            require(its_type == ty, "an argument has another type")?;
            let block = module.block_of(call).ok_or(Skip::NoSuchInstruction)?;
            obey_argument_rules(module, facts, notes, (argument, module.words(call)), block)?;
            arguments.push(argument.0);
        }
        let data = module.summary(module.pointer(ty).map_or(ty, |pointer| pointer.pointee));
        notes.obey(data.is_plain() && signature.parameters.len() < MAX_PARAMETERS, Rule::Malformed)?;
        notes.obey(!data.is_storage_only(), Rule::Width)?;
        Ok(Plan { signature, parameter: Instruction::value(Op::FunctionParameter, ty, id, operands![]), arguments })
    }

    fn apply(Plan { signature, parameter, arguments }: Plan, editor: &mut Editor, facts: &mut Facts) {
        let id = parameter.result;
        editor.insert(Position::LastParameter(signature.func), parameter);
        for (&call, argument) in signature.calls.iter().zip(arguments) {
            editor.edit_operands(call, |words| words.push(argument));
        }
        signature.retype(editor);
        // Exactly one of the two facts fits the type.
        facts.mark_irrelevant(editor, id);
        facts.mark_irrelevant_pointee(editor, id);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.parameter_fresh_id, self.function_type_fresh_id])
    }
}

/// Bounds the walk through types that hold pointers, which may be cyclic.
const MAX_TYPES_VISITED: u32 = 256;

fn is_passable(module: &Module, ty: Id, visits: &mut u32) -> bool {
    if !module.summary(ty).has_pointer() || *visits == 0 {
        return module.summary(ty).is_plain();
    }
    *visits -= 1;
    match module.shape(ty) {
        Type::Pointer(Pointer { class, pointee }) => {
            matches!(class, StorageClass::Function | StorageClass::Private | StorageClass::Workgroup)
                && is_passable(module, pointee, visits)
        }
        Type::Array { element, .. } => is_passable(module, element, visits),
        Type::Struct { members } => {
            !module.is_interface_block(ty) && members.iter().all(|&member| is_passable(module, Id(member), visits))
        }
        _ => false,
    }
}
