//! Functions that a file offers to its `add_function` entries, so that they can be written as assembly.

use isomer_fuzzcore::Entry;
use isomer_fuzzcore::log::{Instruction, InstructionOperand, entry};
use rspirv::binary::Assemble;
use rspirv::dr;

use crate::notation;

/// What follows this line is no part of the original.
pub const MARKER: &str = "; offered:";

/// Reads an entry in which `instruction=%N` stands for the instructions of function N of `module`.
pub fn parse_entry(line: &str, module: &[u8]) -> Entry {
    let Some((before, rest)) = line.split_once("instruction=%") else {
        return notation::parse("Entry", line);
    };
    let (id, after) = rest.split_once(' ').unwrap_or((rest, ""));
    let mut entry: Entry = notation::parse("Entry", &format!("{before}{after}"));
    let Some(entry::Kind::AddFunction(added)) = &mut entry.kind else { panic!("only add_function has instructions") };
    let module = dr::load_bytes(module).unwrap();
    let function = module.functions.iter().find(|function| function.def_id() == id.parse().ok());
    added.instruction = function.expect("an offered function").all_inst_iter().map(message).collect();
    entry
}

fn message(instruction: &dr::Instruction) -> Instruction {
    let operand = |operand: &dr::Operand| InstructionOperand {
        operand_type: if operand.id_ref_any().is_some() { 1 } else { 6 },
        operand_data: operand.assemble(),
    };
    Instruction {
        opcode: instruction.class.opcode as u32,
        result_type_id: instruction.result_type.unwrap_or(0),
        result_id: instruction.result_id.unwrap_or(0),
        input_operand: instruction.operands.iter().map(operand).collect(),
    }
}
