//! A function that is not in the module yet, so that it can be checked before it is added.

mod domains;
mod livesafe;
mod typing;
mod validity;
mod vetting;

use std::ops::Range;

pub(crate) use domains::{Domain, Safety, glsl_safety, safety};
use rustc_hash::{FxBuildHasher, FxHashMap};
pub(super) use typing::is_well_typed;
pub(super) use vetting::Guards;

use crate::log::InstructionOperand;
use crate::transformations::prelude::*;

pub(super) struct Draft<'a> {
    module: &'a Module,
    /// `OpFunction`, the parameters and the blocks, without `OpFunctionEnd`.
    code: &'a [Instruction],
    /// The part of `code` that each block takes, its label first. A block is known by its position here.
    blocks: Vec<Range<usize>>,
    locals: FxHashMap<Id, Local>,
}

/// Where the function defines an id.
#[derive(Clone, Copy)]
struct Local {
    position: usize,
    /// `None` for the function itself and its parameters.
    block: Option<usize>,
}

impl<'a> Draft<'a> {
    pub fn new(module: &'a Module, code: &'a [Instruction]) -> Draft<'a> {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        let mut locals = FxHashMap::with_capacity_and_hasher(code.len(), FxBuildHasher);
        for (position, instruction) in code.iter().enumerate() {
            if instruction.op == Op::Label {
                blocks.push(position..position);
            }
            if let Some(block) = blocks.last_mut() {
                block.end += 1;
            }
            if instruction.result.is_some() {
                locals.insert(instruction.result, Local { position, block: blocks.len().checked_sub(1) });
            }
        }
        Draft { module, code, blocks, locals }
    }

    fn def(&self, id: Id) -> Option<&'a Instruction> {
        self.locals.get(&id).map(|local| &self.code[local.position])
    }

    fn type_of(&self, id: Id) -> Id {
        match self.module.def(id) {
            Some(def) if self.module.is_global(def) => self.module.result_type(def),
            _ => self.def(id).filter(|def| def.op != Op::Function).map_or(Id::NONE, |def| def.ty),
        }
    }

    fn block(&self, label: Id) -> Option<usize> {
        self.locals.get(&label).filter(|local| self.code[local.position].op == Op::Label)?.block
    }

    fn label(&self, block: usize) -> Id {
        self.code[self.blocks[block].start].result
    }

    fn terminator(&self, block: usize) -> &'a Instruction {
        &self.code[self.blocks[block].end - 1]
    }

    fn merge_instruction(&self, block: usize) -> Option<&'a Instruction> {
        self.code[self.blocks[block].clone()].iter().nth_back(1).filter(|instruction| instruction.op.is_merge())
    }
}

pub(super) fn operand_words(operands: &[InstructionOperand]) -> Operands {
    operands.iter().flat_map(|operand| &operand.operand_data).copied().collect()
}

/// Adds a function last. `code` is its `OpFunction`, its parameters and its blocks.
pub(super) fn append_function(editor: &mut Editor, code: impl IntoIterator<Item = Instruction>) -> Func {
    let mut code = code.into_iter();
    let func = editor.add_function(code.next().expect("a planned function begins with OpFunction"));
    let mut position = Position::LastParameter(func);
    for instruction in code {
        if instruction.op == Op::Label {
            position = Position::Last(editor.add_labelled_block(func, None, instruction));
        } else {
            editor.insert(position, instruction);
        }
    }
    func
}
