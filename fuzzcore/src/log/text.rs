//! An entry as one line for people to read.

use std::fmt::{self, Display, Formatter};

use prost_reflect::{DynamicMessage, FieldDescriptor, ReflectMessage, Value};

use super::Entry;
use crate::ir::{Op, StorageClass};

/// Longer lists, such as the instructions of a donated function, are only counted.
pub(super) const MAX_ITEMS: usize = 12;

/// The kind, then its fields: `split_block instruction_to_split_before=(8 OpIAdd 0) fresh_id=50`.
impl Display for Entry {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name())?;
        let entry = self.reflected();
        let Some((_, Value::Message(kind))) = entry.fields().next() else {
            return Ok(());
        };
        kind.descriptor().fields().try_for_each(|field| {
            write!(f, " {}=", field.name())?;
            write_value(f, &field, &kind.get_field(&field))
        })
    }
}

pub(super) fn show(field: &FieldDescriptor, value: &Value) -> impl Display {
    fmt::from_fn(|f| write_value(f, field, value))
}

fn write_value(f: &mut Formatter, field: &FieldDescriptor, value: &Value) -> fmt::Result {
    match value {
        Value::U32(number) => match (Op::from_u32(*number), StorageClass::from_u32(*number)) {
            (Some(op), _) if field.name().ends_with("opcode") => write!(f, "Op{op:?}"),
            (_, Some(class)) if field.name().ends_with("storage_class") => write!(f, "{class:?}"),
            _ => write!(f, "{number}"),
        },
        Value::EnumNumber(number) => match field.kind().as_enum().and_then(|names| names.get_value(*number)) {
            Some(value) => f.write_str(value.name()),
            None => write!(f, "{number}"),
        },
        Value::List(items) if items.len() > MAX_ITEMS => write!(f, "[{} items]", items.len()),
        Value::List(items) => write_group(f, ["[", "]"], items, |f, item| write_value(f, field, item)),
        Value::Message(message) => write_message(f, message),
        other => write!(f, "{}", other.as_bool().unwrap_or_default()),
    }
}

fn write_message(f: &mut Formatter, message: &DynamicMessage) -> fmt::Result {
    write_group(f, ["(", ")"], message.descriptor().fields(), |f, field| {
        write_value(f, &field, &message.get_field(&field))
    })
}

fn write_group<T>(
    f: &mut Formatter,
    [open, close]: [&str; 2],
    items: impl IntoIterator<Item = T>,
    write_item: impl Fn(&mut Formatter, T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.into_iter().enumerate() {
        f.write_str(if index == 0 { "" } else { " " })?;
        write_item(f, item)?;
    }
    f.write_str(close)
}
