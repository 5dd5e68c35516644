//! Reads an entry or a fact in the notation that logs are printed in.

use std::iter::Peekable;
use std::str::SplitWhitespace;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, FieldDescriptor, Kind, Value};
use rspirv::spirv::{Op, StorageClass};

type Words<'a> = Peekable<SplitWhitespace<'a>>;

/// `wrapper` is the message whose one field the first word of `line` names.
pub fn parse<M: Message + Default>(wrapper: &str, line: &str) -> M {
    let schema = DescriptorPool::decode(&include_bytes!(concat!(env!("OUT_DIR"), "/schema.bin"))[..]).unwrap();
    let wrapper = schema.get_message_by_name(&format!("isomer.log.{wrapper}")).unwrap();
    let spaced = "()[]".chars().fold(line.replace('=', " "), |line, mark| line.replace(mark, &format!(" {mark} ")));
    let mut words = spaced.split_whitespace().peekable();

    let kind = words.next().and_then(|name| wrapper.get_field_by_name(name)).expect("a known kind");
    let descriptor = kind.kind().as_message().unwrap().clone();
    let mut message = DynamicMessage::new(descriptor.clone());
    while let Some(name) = words.next() {
        let field = descriptor.get_field_by_name(name).unwrap_or_else(|| panic!("no field `{name}` in: {line}"));
        message.set_field(&field, field_value(&field, &mut words));
    }
    let mut wrapped = DynamicMessage::new(wrapper);
    wrapped.set_field(&kind, Value::Message(message));
    wrapped.transcode_to().unwrap()
}

fn field_value(field: &FieldDescriptor, words: &mut Words) -> Value {
    if !field.is_list() {
        return value(&field.kind(), words);
    }
    assert_eq!(words.next(), Some("["), "{} is a list", field.name());
    let mut items = Vec::new();
    while words.next_if_eq(&"]").is_none() {
        items.push(value(&field.kind(), words));
    }
    Value::List(items)
}

fn value(kind: &Kind, words: &mut Words) -> Value {
    let word = words.next().expect("a value");
    match kind {
        Kind::Bool => Value::Bool(word.parse().unwrap()),
        Kind::Enum(names) => Value::EnumNumber(names.get_value_by_name(word).expect("an enumerant").number()),
        Kind::Message(descriptor) => {
            assert_eq!(word, "(", "a {} is in parentheses", descriptor.name());
            let mut message = DynamicMessage::new(descriptor.clone());
            let mut fields = descriptor.fields();
            while words.next_if_eq(&")").is_none() {
                let field = fields.next().expect("no more values than fields");
                message.set_field(&field, field_value(&field, words));
            }
            Value::Message(message)
        }
        _ => Value::U32(number(word).unwrap_or_else(|| panic!("`{word}` is no number, opcode or storage class"))),
    }
}

fn number(word: &str) -> Option<u32> {
    match word.strip_prefix("Op") {
        Some(name) => {
            (0..=u16::MAX.into()).find(|&code| Op::from_u32(code).is_some_and(|op| format!("{op:?}") == name))
        }
        None => word.parse().ok().or_else(|| word.parse::<StorageClass>().ok().map(|class| class as u32)),
    }
}
