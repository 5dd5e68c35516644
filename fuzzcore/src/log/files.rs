//! Logs and facts on the wire and in protobuf's JSON form.

use std::sync::LazyLock;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor};
use thiserror::Error;

use super::{Entry, FactSequence, Log, TransformationSequence};

/// 256 MiB. A log of a million entries is about a tenth of that.
const MAX_BYTES: usize = 256 << 20;

/// Why bytes are not a log or a list of facts.
#[derive(Debug, Error)]
pub enum LogError {
    #[error("not a binary transformation log, or a truncated one ({0})")]
    Binary(#[from] prost::DecodeError),
    #[error("{0}")]
    Json(#[from] serde_json::Error),
    #[error("entry {} is of no kind that this release knows", index + 1)]
    UnknownKind { index: usize },
    #[error("larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
}

static SCHEMA: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let schema = include_bytes!(concat!(env!("OUT_DIR"), "/schema.bin"));
    DescriptorPool::decode(&schema[..]).expect("the build script wrote a valid schema")
});

pub(super) fn descriptor(name: &str) -> MessageDescriptor {
    SCHEMA.get_message_by_name(&format!("isomer.log.{name}")).expect("the schema has every message")
}

fn reflect(name: &str, message: &impl Message) -> DynamicMessage {
    let mut dynamic = DynamicMessage::new(descriptor(name));
    dynamic.transcode_from(message).expect("a message matches its own schema");
    dynamic
}

fn parse_json<M: Message + Default>(name: &str, text: &str) -> Result<M, LogError> {
    if text.len() > MAX_BYTES {
        return Err(LogError::TooLarge);
    }
    let mut json = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    let dynamic = DynamicMessage::deserialize(descriptor(name), &mut json)?;
    json.end()?;
    Ok(dynamic.transcode_to()?)
}

impl Log {
    /// Reads a `.transformations` file.
    pub fn from_binary(bytes: &[u8]) -> Result<Log, LogError> {
        if bytes.len() > MAX_BYTES {
            return Err(LogError::TooLarge);
        }
        Log::of_known_kinds(TransformationSequence::decode(bytes)?)
    }

    /// Reads a `.transformations_json` file.
    pub fn from_json(text: &str) -> Result<Log, LogError> {
        Log::of_known_kinds(parse_json("TransformationSequence", text)?)
    }

    pub fn to_binary(&self) -> Vec<u8> {
        // Encoding the sequence as one message would measure every entry twice.
        const ENTRY_KEY: u8 = 1 << 3 | 2;
        let mut bytes = Vec::with_capacity(64 * self.len());
        for entry in self.entries() {
            bytes.push(ENTRY_KEY);
            entry.encode_length_delimited(&mut bytes).expect("a vector has room");
        }
        bytes
    }

    pub fn to_json(&self) -> String {
        let json = serde_json::to_string_pretty(&reflect("TransformationSequence", &self.0));
        json.expect("a log holds only numbers, names and lists") + "\n"
    }

    fn of_known_kinds(sequence: TransformationSequence) -> Result<Log, LogError> {
        match sequence.transformation.iter().position(|entry| entry.kind.is_none()) {
            Some(index) => Err(LogError::UnknownKind { index }),
            None => Ok(Log(sequence)),
        }
    }
}

impl Entry {
    /// The entry as fields that can be walked.
    pub(crate) fn reflected(&self) -> DynamicMessage {
        reflect("Entry", self)
    }
}

impl FactSequence {
    /// Reads a `.facts` file.
    pub fn from_json(text: &str) -> Result<FactSequence, LogError> {
        parse_json("FactSequence", text)
    }
}
