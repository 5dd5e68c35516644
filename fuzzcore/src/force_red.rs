//! Makes a fragment shader write red and skip its own code, which a compiler must still compile.

use thiserror::Error;

use crate::analysis::{Int, Type};
use crate::facts::{Facts, KnownUniform};
use crate::ir::spirv::SelectionControl;
use crate::ir::{
    Block, Editor, ExecutionModel, Id, Inst, Instruction, Module, Op, Operands, Section, StorageClass, operands,
};
use crate::original::Original;

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum CannotForceRed {
    #[error("it has no fragment entry point")]
    NotFragment,
    #[error("it does not have exactly one output, a vector of four 32-bit floats")]
    Outputs,
}

/// Turns a shader that crashes a compiler into a test with a known image.
pub fn force_render_red(original: &Original) -> Result<Module, CannotForceRed> {
    let (mut module, facts) = (original.module().clone(), &original.state.facts);
    let entry_point =
        module.entry_points().find(|&inst| module.execution_model(inst) == Some(ExecutionModel::Fragment));
    let entry_point = entry_point.ok_or(CannotForceRed::NotFragment)?;
    let func = module.function(module.operand(entry_point, 1)).ok_or(CannotForceRed::NotFragment)?;
    let output = only_colour_output(&module, entry_point).ok_or(CannotForceRed::Outputs)?;
    let uniforms = unequal_uniforms(&module, facts, entry_point);

    let editor = &mut Editor::new(&mut module);
    let colour = editor.pointee(output);
    let [zero, one] =
        [0.0_f32, 1.0].map(|value| declare(editor, Op::Constant, editor.lanes(colour).0, operands![value.to_bits()]));
    // Variables, and the marker that ties a function to its debug description, stay in the entry block.
    let entry = editor.entry_block(func);
    let marker = editor.body(entry).find(|&inst| editor.is_debug_function_definition(inst));
    let first = marker.and_then(|marker| editor.next(marker)).unwrap_or(editor.start_of(entry));
    let skipped = editor.split_before(first, next_id(editor));
    let end = editor.add_block(func, None, next_id(editor));
    editor.push(end, Instruction::effect(Op::Return, operands![]));

    let red = compute(editor, entry, Op::CompositeConstruct, colour, operands![one, zero, zero, one]);
    editor.push(entry, Instruction::effect(Op::Store, operands![output, red]));
    let bool_type = declare(editor, Op::TypeBool, Id::NONE, operands![]);
    let guard = match uniforms {
        Some(pair) => {
            let [smaller, larger] = pair.map(|uniform| load(editor, entry, uniform));
            compute(editor, entry, Op::FOrdGreaterThan, bool_type, operands![smaller, larger])
        }
        None => declare(editor, Op::ConstantFalse, bool_type, operands![]),
    };
    let [skipped, end] = [skipped, end].map(|block| editor.label(block));
    editor.push(entry, Instruction::effect(Op::SelectionMerge, operands![end, SelectionControl::NONE.bits()]));
    editor.push(entry, Instruction::effect(Op::BranchConditional, operands![guard, skipped, end]));
    Ok(module)
}

fn only_colour_output(module: &Module, entry_point: Inst) -> Option<Id> {
    let globals = module.section(Section::Globals).map(|inst| module.result(inst));
    let mut outputs = globals.filter(|&id| module.global_class(id) == Some(StorageClass::Output));
    let output = outputs.next().filter(|_| outputs.next().is_none())?;
    let (lane, count) = module.lanes(module.pointee(output));
    let is_listed = module.interface(entry_point).any(|listed| listed == output);
    (is_listed && count == 4 && module.shape(lane) == Type::Float { width: 32 }).then_some(output)
}

/// Two float uniforms, the smaller first. A compiler cannot fold their comparison.
fn unequal_uniforms<'a>(module: &Module, facts: &'a Facts, entry_point: Inst) -> Option<[&'a KnownUniform; 2]> {
    let value = |uniform: &KnownUniform| f32::from_bits(uniform.words[0]);
    let mut floats = facts.uniforms.all().iter().filter(|uniform| {
        module.shape(uniform.ty) == Type::Float { width: 32 }
            && module.entry_point_may_use(entry_point, uniform.variable)
    });
    let first = floats.next()?;
    let second = floats.find(|other| value(other) != value(first))?;
    Some(if value(first) < value(second) { [first, second] } else { [second, first] })
}

fn load(editor: &mut Editor, block: Block, uniform: &KnownUniform) -> Id {
    let int = declare(editor, Op::TypeInt, Id::NONE, operands![Int::I32.width, Int::I32.signedness as u32]);
    let pointer = declare(editor, Op::TypePointer, Id::NONE, operands![StorageClass::Uniform, uniform.ty]);
    let mut words = operands![uniform.variable];
    words.extend(uniform.descriptor.index.iter().map(|&index| declare(editor, Op::Constant, int, operands![index]).0));
    let chain = compute(editor, block, Op::AccessChain, pointer, words);
    compute(editor, block, Op::Load, uniform.ty, operands![chain])
}

fn next_id(module: &Module) -> Id {
    Id(module.bound())
}

fn declare(editor: &mut Editor, op: Op, ty: Id, words: Operands) -> Id {
    let found = editor.declarations(op, ty, &words).next();
    found.unwrap_or_else(|| {
        let declaration = editor.append_global(Instruction::value(op, ty, next_id(editor), words));
        editor.result(declaration)
    })
}

fn compute(editor: &mut Editor, block: Block, op: Op, ty: Id, words: Operands) -> Id {
    let inst = editor.push(block, Instruction::value(op, ty, next_id(editor), words));
    editor.result(inst)
}
