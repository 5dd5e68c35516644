//! Adds a function that only ends the invocation, or is only unreachable. Nothing calls it yet.

use super::draft::append_function;
use crate::ir::Version;
use crate::ir::spirv::FunctionControl;
use crate::log::AddEarlyTerminatorWrapper;
use crate::transformations::prelude::*;

impl Transformation for AddEarlyTerminatorWrapper {
    type Plan = [Instruction; 3];

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let [function, label] = module.each_fresh([self.function_fresh_id, self.label_fresh_id])?;
        let (void, ty) = module.find_wrapper_type().or_skip("the type of a function of nothing is not declared")?;
        let terminator = Instruction::parse(self.opcode, Id::NONE, Id::NONE, operands![], 1);
        let terminator = terminator.filter(|parsed| parsed.op.is_terminator()).or_skip("that is not a terminator")?;
        let is_allowed = match terminator.op {
            // Before 1.6 it needs an extension, which one that exists has shown.
            Op::TerminateInvocation if module.version() < Version::V1_6 => {
                let mut blocks = module.functions().flat_map(|func| module.blocks(func));
                blocks.any(|block| module.op(module.terminator(block)) == Op::TerminateInvocation)
            }
            op => op.is_early_terminator(),
        };
        notes.obey(is_allowed, Rule::Malformed)?;
        let def = Instruction::value(Op::Function, void, function, operands![FunctionControl::NONE.bits(), ty]);
        Ok([def, Instruction::untyped(Op::Label, label, operands![]), terminator])
    }

    fn apply(code: Self::Plan, editor: &mut Editor, _: &mut Facts) {
        append_function(editor, code);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.function_fresh_id, self.label_fresh_id])
    }
}

impl Module {
    /// The void type, and the type of a function that takes and returns nothing.
    fn find_wrapper_type(&self) -> Option<(Id, Id)> {
        let void = self.find_type(Op::TypeVoid, &[])?;
        Some((void, self.find_type(Op::TypeFunction, &[void.0])?))
    }

    /// The first function of nothing that begins with this terminator.
    pub(crate) fn find_wrapper(&self, terminator: Op) -> Option<Func> {
        let (_, ty) = self.find_wrapper_type()?;
        self.functions().find(|&func| {
            self.operand(self.function_def(func), 1) == ty && self.op(self.first(self.entry_block(func))) == terminator
        })
    }
}
