//! Walks the words of a SPIR-V module without decoding its operands.

use std::iter;
use std::ops::Range;

use rspirv::spirv::Op;

const HEADER_WORDS: usize = 5;

/// The opcode and the operand words of each instruction, up to the first malformed one.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = (Option<Op>, Range<usize>)> {
    let mut at = HEADER_WORDS;
    iter::from_fn(move || {
        let first = *words.get(at)?;
        let operands = at + 1..at + (first >> 16) as usize;
        at = operands.end;
        (operands.start <= at && at <= words.len()).then(|| (Op::from_u32(first & 0xffff), operands))
    })
}

/// The words of each instruction that holds debug text: file names, source and command lines.
pub fn debug_text(words: &[u32]) -> Vec<Range<usize>> {
    let is_text = |op| matches!(op, Op::String | Op::Source | Op::SourceContinued | Op::ModuleProcessed);
    instructions(words).filter_map(|(op, operands)| op.is_some_and(is_text).then_some(operands)).collect()
}

/// Little-endian words. Bytes after the last whole word are dropped.
pub fn from_bytes(bytes: &[u8]) -> Vec<u32> {
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}
