//! Makes an `OpCopyObject` copy through a new variable, which nothing else uses.

use super::variable::{Variable, is_scratch_class};
use crate::log::ReplaceCopyObjectWithStoreLoad;
use crate::transformations::prelude::*;

impl Transformation for ReplaceCopyObjectWithStoreLoad {
    type Plan = (Inst, Variable);

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let (id, result) = (module.fresh(self.fresh_variable_id)?, Id(self.copy_object_result_id));
        let copy = module.def_as(result, Op::CopyObject).ok_or(Skip::WrongSort(result, "copy"))?;
        let (block, ty) = (module.block_of(copy).ok_or(Skip::NoSuchInstruction)?, module.result_type(copy));
        require(module.pointer(ty).is_none(), "the copy is of a pointer")?;
        let class = self.variable_storage_class;
        require(is_scratch_class(class), "the class is neither Function nor Private")?;
        // The two become synonyms, which would let a bare id stand for a decorated one.
        notes.obey(
            !module.is_decorated(result) && !module.is_decorated(module.operand(copy, 0)),
            Rule::LostDecoration,
        )?;
        Ok((copy, Variable::carrier(module, facts, notes, id, (class, ty), self.variable_initializer_id, block)?))
    }

    fn apply((copy, variable): Self::Plan, editor: &mut Editor, facts: &mut Facts) {
        let (result, ty, value) = (editor.result(copy), editor.result_type(copy), editor.operand(copy, 0));
        variable.add(editor, facts);
        editor.insert_before(copy, Instruction::effect(Op::Store, operands![variable.id, value]));
        editor.insert_before(copy, Instruction::value(Op::Load, ty, result, operands![variable.id]));
        editor.delete(copy);
        facts.add_synonym(editor, Datum::whole(result), Datum::whole(value));
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_variable_id])
    }
}
