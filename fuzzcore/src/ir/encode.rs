//! Writes the binary form.

use rustc_hash::FxHashSet;

use super::module::Lines;
use super::{Inst, Module, Op, OpClass, spirv};

const NO_LINE: u32 = 1 << 16 | Op::NoLine as u32;

impl Module {
    /// The binary form. A module that has not been edited gives back the words that it was read from.
    pub fn to_words(&self) -> Vec<u32> {
        let mut out = self.start_binary();
        self.for_each_instruction(|inst| {
            out.extend_from_slice(self.lines(self.insts[inst].lines));
            self.encode(inst, &mut out);
        });
        out.extend_from_slice(self.lines(self.trailing_lines));
        out
    }

    /// The binary form, little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        little_endian(&self.to_words())
    }

    /// The binary form as spirv-fuzz writes it: without repeated decorations, and with each line reaching only
    /// the instruction that it belongs to.
    pub(crate) fn to_tidy_words(&self) -> Vec<u32> {
        let mut out = self.start_binary();
        let mut decorations = FxHashSet::default();
        let mut line_in_force: &[u32] = &[];
        let mut follows_merge = false;
        self.for_each_instruction(|inst| {
            let (op, mut lines) = (self.op(inst), self.lines(self.insts[inst].lines));
            if op.is_annotation() && op != Op::DecorationGroup && !decorations.insert((op as u32, self.words(inst))) {
                return;
            }
            if lines.is_empty() && !line_in_force.is_empty() {
                lines = &[NO_LINE];
            }
            while let Some(line) = lines.first().and_then(|first| lines.split_off(..(first >> 16) as usize)) {
                if !follows_merge && line != line_in_force {
                    out.extend_from_slice(line);
                    line_in_force = if line == [NO_LINE] { &[] } else { line };
                }
            }
            self.encode(inst, &mut out);
            follows_merge = op.is_merge();
            if follows_merge || (!line_in_force.is_empty() && op.is_terminator()) {
                line_in_force = &[];
            }
        });
        out.extend_from_slice(self.lines(self.trailing_lines));
        out
    }

    fn start_binary(&self) -> Vec<u32> {
        let mut out = Vec::with_capacity(self.size() + self.line_words.len() + 64);
        let header = self.header;
        out.extend([spirv::MAGIC_NUMBER, header.version.0, header.generator, header.bound, header.schema]);
        out
    }

    fn lines(&self, lines: Lines) -> &[u32] {
        &self.line_words[lines.start as usize..][..lines.len as usize]
    }

    fn encode(&self, inst: Inst, out: &mut Vec<u32>) {
        let (data, start) = (&self.insts[inst], out.len());
        out.push(0);
        for id in [data.ty, data.result] {
            if id.is_some() {
                out.push(id.0);
            }
        }
        out.extend_from_slice(self.words(inst));
        out[start] = ((out.len() - start) as u32) << 16 | u32::from(data.opcode);
    }
}

pub(crate) fn little_endian(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}
