//! An entry as a plain sentence.
//!
//! A kind's sentence is the comment above its message in `log.proto`. There `{field}` stands for the value of a
//! field, and `%{field}` for the id or the ids that it holds.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, ReflectMessage, Value};

use super::files::descriptor;
use super::source::Origin;
use super::text::{MAX_ITEMS, show};
use super::{Entry, IdUseDescriptor, Instruction, InstructionDescriptor, Source, UniformBufferElementDescriptor};
use crate::ir::Op;
use rspirv::spirv::{FunctionControl, LoopControl, MemoryAccess, SelectionControl};

/// By the name of the message.
static TEMPLATES: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let file = descriptor("Entry").parent_file();
    let locations = file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location);
    let comments: BTreeMap<_, _> = locations.map(|place| (&place.path[..], place.leading_comments())).collect();
    let one_line = |comment: &str| comment.split_whitespace().collect::<Vec<_>>().join(" ");
    file.messages().filter_map(|kind| Some((kind.name().into(), one_line(comments.get(kind.path())?)))).collect()
});

impl Entry {
    /// What the entry does: `Split the block before the OpIAdd %8, so that block %50 starts there.`
    pub fn sentence(&self) -> String {
        let entry = self.reflected();
        let sentence = entry.fields().next().and_then(|(_, kind)| fill_in(kind.as_message()?));
        sentence.unwrap_or_else(|| format!("Apply {self}."))
    }
}

/// `None` if the kind has no template, or that names a field which it lacks.
fn fill_in(kind: &DynamicMessage) -> Option<String> {
    let mut parts = TEMPLATES.get(kind.descriptor().name()).filter(|template| !template.is_empty())?.split('{');
    let mut sentence = String::from(parts.next()?);
    for part in parts {
        let (name, rest) = part.split_once('}')?;
        let field = kind.descriptor().get_field_by_name(name)?;
        let holds_ids = sentence.ends_with('%');
        sentence.truncate(sentence.len() - usize::from(holds_ids));
        sentence += &phrase(&field, &kind.get_field(&field), holds_ids)?;
        sentence += rest;
    }
    Some(sentence)
}

fn phrase(field: &FieldDescriptor, value: &Value, holds_ids: bool) -> Option<String> {
    let is_of = |name| matches!(field.kind(), Kind::Message(message) if message.name() == name);
    Some(match value {
        Value::List(items) if items.is_empty() => "nothing".into(),
        Value::List(items) if is_of("Instruction") => {
            let first: Instruction = items[0].as_message()?.transcode_to().ok()?;
            format!("%{} of {} instructions", first.result_id, items.len())
        }
        Value::List(items) => {
            let shown: Option<Vec<_>> =
                items.iter().take(MAX_ITEMS).map(|item| phrase(field, item, holds_ids)).collect();
            let more = items.len().checked_sub(MAX_ITEMS + 1).map(|more| format!(" and {} more", more + 1));
            shown?.join(", ") + &more.unwrap_or_default()
        }
        Value::Message(message) if is_of("InstructionDescriptor") => instruction(message.transcode_to().ok()?),
        Value::Message(message) if is_of("IdUseDescriptor") => {
            let IdUseDescriptor { id_of_interest, enclosing_instruction, .. } = message.transcode_to().ok()?;
            format!("%{id_of_interest} in {}", instruction(enclosing_instruction.unwrap_or_default()))
        }
        Value::Message(message) if is_of("UniformBufferElementDescriptor") => {
            let UniformBufferElementDescriptor { descriptor_set, binding, index } = message.transcode_to().ok()?;
            format!("element {index:?} of the uniform at set {descriptor_set}, binding {binding}")
        }
        Value::Message(message) if is_of("Source") => {
            let part = |name| {
                phrase(&message.descriptor().get_field_by_name(name)?, &*message.get_field_by_name(name)?, false)
            };
            match message.transcode_to::<Source>().ok()?.origin() {
                Origin::Constant => "a constant".into(),
                Origin::Uniform => part("uniform")?,
                Origin::WorkgroupId | Origin::InvocationId => format!("the {}", part("origin")?),
            }
        }
        Value::U32(id) if holds_ids => format!("%{id}"),
        Value::U32(number) => notation(field.name(), *number).unwrap_or_else(|| show(field, value).to_string()),
        Value::EnumNumber(_) => show(field, value).to_string().to_lowercase().replace('_', " "),
        _ => show(field, value).to_string(),
    })
}

/// A descriptor counts from a result: the instruction's own, or else the nearest before it.
fn instruction(descriptor: InstructionDescriptor) -> String {
    let InstructionDescriptor { base_instruction_result_id: base, target_instruction_opcode, num_opcodes_to_ignore } =
        descriptor;
    let Some(op) = Op::from_u32(target_instruction_opcode) else {
        return format!("an instruction at or after %{base}");
    };
    let operands = rspirv::grammar::INSTRUCTION_TABLE.get(op).operands;
    match (operands.iter().any(|operand| operand.kind == rspirv::grammar::OperandKind::IdResult), num_opcodes_to_ignore)
    {
        (true, 0) => format!("the Op{op:?} %{base}"),
        (false, 0) => format!("the Op{op:?} after %{base}"),
        (_, ignored) => format!("Op{op:?} number {} from %{base}", u64::from(ignored) + 1),
    }
}

/// The numbers that read better as bits or by the names of their flags.
fn notation(field: &str, number: u32) -> Option<String> {
    let flags: Vec<_> = match field {
        "word" => return Some(format!("{number:#x}")),
        "selection_control" => SelectionControl::from_bits(number)?.iter_names().map(|(name, _)| name).collect(),
        "loop_control" => LoopControl::from_bits(number)?.iter_names().map(|(name, _)| name).collect(),
        "function_control" => FunctionControl::from_bits(number)?.iter_names().map(|(name, _)| name).collect(),
        "memory_operands_mask" => MemoryAccess::from_bits(number)?.iter_names().map(|(name, _)| name).collect(),
        _ => return None,
    };
    let camel_case =
        |name: &&str| name.split('_').map(|word| word[..1].to_owned() + &word[1..].to_lowercase()).collect();
    Some(if flags.is_empty() { "None".into() } else { flags.iter().map(camel_case).collect::<Vec<String>>().join("|") })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Log;

    #[test]
    fn every_kind_has_a_sentence_that_fits_its_fields() {
        let kinds =
            descriptor("Entry").fields().filter_map(|kind| kind.kind().as_message().cloned()).collect::<Vec<_>>();
        let mut unfit = kinds.clone();
        unfit.retain(|kind| fill_in(&DynamicMessage::new(kind.clone())).is_none());
        let unfit: Vec<_> = unfit.iter().map(|kind| kind.name()).collect();
        assert!(kinds.len() == Entry::KINDS.len() && unfit.is_empty(), "{unfit:?}");
    }

    #[test]
    fn ids_lists_flags_and_descriptors_read_as_in_a_disassembly() {
        let log = r#"{"transformation": [
            {"splitBlock": {"freshId": 50,
                "instructionToSplitBefore": {"baseInstructionResultId": 8, "targetInstructionOpcode": 128}}},
            {"replaceIdWithSynonym": {"synonymousId": 9, "idUseDescriptor": {"idOfInterest": 5,
                "enclosingInstruction": {"baseInstructionResultId": 7, "targetInstructionOpcode": 62}}}},
            {"addTypeStruct": {"freshId": 3, "memberTypeId": [1, 2]}},
            {"setLoopControl": {"blockId": 4, "loopControl": 2}}]}"#;
        let sentences: Vec<_> = Log::from_json(log).unwrap().entries().iter().map(Entry::sentence).collect();
        let expected = [
            "Split the block before the OpIAdd %8, so that block %50 starts there.",
            "Replace %5 in the OpStore after %7 by %9, which has the same value.",
            "Declare the type %3, a struct of %1, %2.",
            "Set the control of the loop at block %4 to DontUnroll.",
        ];
        assert_eq!(sentences, expected);
    }
}
