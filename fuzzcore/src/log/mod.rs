//! The log of a variant and the facts about an original, as spirv-fuzz's protobuf messages.
//!
//! Each kind of transformation is a message here, named as it is in a log.

mod descriptors;
mod files;
mod operands;
mod sentence;
mod text;

mod messages {
    include!(concat!(env!("OUT_DIR"), "/isomer.log.rs"));
}

pub use files::LogError;
pub use messages::*;

/// A sequence of transformations. Any subsequence of a log is a log too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log(TransformationSequence);

impl Log {
    pub fn entries(&self) -> &[Entry] {
        &self.0.transformation
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries().is_empty()
    }

    /// The first `count` entries, or all if there are fewer.
    pub fn prefix(&self, count: usize) -> Log {
        self.entries().iter().take(count).cloned().collect()
    }
}

impl From<Vec<Entry>> for Log {
    fn from(transformation: Vec<Entry>) -> Log {
        Log(TransformationSequence { transformation })
    }
}

impl FromIterator<Entry> for Log {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Log {
        Vec::from_iter(entries).into()
    }
}
