//! Keeps a function's variable in an element of a new array that no other invocation touches. The pointer to that
//! element takes over the variable's id. Shaders do not recurse, so one element serves every call.

use super::array::Array;
use crate::log::{MoveVariableToArray, MoveVariableToWorkgroup};
use crate::transformations::building::prelude::*;

impl Construction for MoveVariableToArray {
    type Found = (Inst, Hidden, Array);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (variable, block) = need_movable(module, facts, self.variable_id)?;
        let array = Array::private(module, facts, block, self.storage_class, self.length)?;
        Ok((variable, Hidden::find(module, facts, &self.source, block)?, array))
    }

    fn build(&self, (variable, source, array): Self::Found, b: &mut Builder) {
        move_to(b, variable, &source, &array);
    }
}

impl Construction for MoveVariableToWorkgroup {
    type Found = (Inst, Array);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (variable, block) = need_movable(module, facts, self.variable_id)?;
        Ok((variable, Array::shared(module, facts, block, module.pointee(Id(self.variable_id)))?))
    }

    fn build(&self, (variable, array): Self::Found, b: &mut Builder) {
        move_to(b, variable, &Hidden::Constant, &array);
    }
}

/// A variable of a scalar or vector that is only loaded and stored whole, and its block.
fn need_movable(module: &Module, facts: &Facts, id: u32) -> Result<(Inst, Block), Skip> {
    let (variable, id) = (module.need_def(id)?, Id(id));
    let block = module.block_of(variable).filter(|_| module.op(variable) == Op::Variable);
    let block = block.ok_or(Skip::WrongSort(id, "function's variable"))?;
    need_live(module, facts, block)?;
    require(module.is_scalar_or_vector(module.pointee(id)), "the variable holds no scalar or vector")?;
    let is_access = |site: Use| site.index == 0 && matches!(module.op(site.user), Op::Load | Op::Store);
    require(module.uses(id).all(is_access), "the variable is not only loaded and stored")?;
    obey(!facts.has_irrelevant_pointee(id) && !facts.synonyms.mentions(id), Rule::StaleFact)?;
    obey(!module.is_decorated(id), Rule::LostDecoration)?;
    obey(module.census(module.owner(block)).dependency_promises == 0, Rule::StalePromise)?;
    Ok((variable, block))
}

fn move_to(b: &mut Builder, variable: Inst, source: &Hidden, array: &Array) {
    let (id, initializer) = (b.result(variable), b.operand(variable, 1));
    let (element, block) = (b.pointee(id), b.block_of(variable).expect("the variable is a function's"));
    b.editor.remove(variable);
    let home = array.declare(b, element);
    b.go_before(b.start_of(block));
    let index = array.index(b, source);
    array.point(b, id, (home, element), index);
    if initializer.is_some() {
        b.store(id, initializer);
    }
}
