//! Decorates arithmetic `NoContraction`. That only takes a freedom away from the driver.

use super::decorate;
use crate::ir::Decoration;
use crate::log::AddNoContractionDecoration;
use crate::transformations::prelude::*;

impl Transformation for AddNoContractionDecoration {
    type Plan = Id;

    fn plan(&self, module: &Module, _: &Facts, _: &mut Notes) -> Result<Id, Skip> {
        let (id, op) = (Id(self.result_id), module.op(module.need_def(self.result_id)?));
        if !op.is_arithmetic() && !op.is_between(Op::Any, Op::LogicalNot) {
            return Err(Skip::WrongSort(id, "result of arithmetic"));
        }
        require(!module.has_decoration(id, Decoration::NoContraction), "the id has the decoration already")?;
        Ok(id)
    }

    fn apply(id: Id, editor: &mut Editor, _: &mut Facts) {
        decorate(editor, id, Decoration::NoContraction);
    }
}
