//! Names an instruction for a person.

use isomer_job::ShaderId;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugInfo, Op};

use super::{Inst, Module};
use crate::failure::Site;

/// Describes the instruction at a word offset.
pub fn describe(words: &[u32], shader: ShaderId, offset: u32) -> Site {
    let mut site = Site { shader, offset, instruction: String::new(), source: None };
    if let Ok(module) = Module::decode(words)
        && let Some(index) = module.instructions.iter().position(|i| i.offset == offset)
    {
        site.instruction = module.text(module.instructions[index]);
        site.source = module.source_line(index);
    }
    site
}

impl Module<'_> {
    fn text(&self, inst: Inst) -> String {
        use Op::*;
        let no_result = matches!(inst.op, Some(Store | CopyMemory | AtomicStore | ImageWrite | ControlBarrier));
        match inst.operands.get(1) {
            Some(&id) if !no_result && !inst.ends_block() => {
                let mut names = self.globals().filter(|inst| inst.op == Some(Name));
                let name = names.find(|name| name.operands.first() == Some(&id));
                let name = name.map(|name| name.string(1).0).filter(|n| !n.is_empty());
                let result = name.unwrap_or_else(|| id.to_string());
                format!("%{result} = {}", inst.name())
            }
            _ => inst.name(),
        }
    }

    /// The line of the nearest `OpLine` or `DebugLine` before an instruction in its function.
    fn source_line(&self, index: usize) -> Option<(String, u32)> {
        let file = |id| Some(self.definition(id).ok()?.string(1).0);
        for inst in self.instructions[..index].iter().rev() {
            match (inst.op, inst.operands) {
                (Some(Op::NoLine | Op::FunctionEnd), _) => break,
                (Some(Op::Line), &[name, line, ..]) => return Some((file(name)?, line)),
                (Some(Op::ExtInst), &[_, _, set, number, source, line, ..])
                    if number == DebugInfo::DebugLine as u32
                        && file(set)?.starts_with("NonSemantic.Shader.DebugInfo") =>
                {
                    let name = self.definition(source).ok()?.word(4).ok()?;
                    return Some((file(name)?, self.definition(line).ok()?.word(2).ok()?));
                }
                _ => {}
            }
        }
        None
    }
}
