//! Which bytes of a resource hold which types.

use serde::{Deserialize, Serialize};

use super::{Channel, Format, Value};

/// The typed parts of some bytes. What no field covers is padding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub fields: Vec<Field>,
}

/// `count` elements of one format, `stride` bytes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub offset: usize,
    pub format: Format,
    pub stride: usize,
    pub count: usize,
}

/// One scalar of a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    /// The byte offset of the vector or texel that it is part of.
    pub element_offset: usize,
    pub channel: &'static Channel,
}

impl Layout {
    /// One array, from offset 0.
    pub fn array(format: Format, stride: usize, count: usize) -> Self {
        Self { fields: vec![Field { offset: 0, format, stride, count }] }
    }

    /// Whether every field lies within `size` bytes, with its elements apart.
    pub fn fits(&self, size: usize) -> bool {
        self.fields.iter().all(|&Field { offset, format, stride, count }| {
            let last = count.saturating_sub(1).saturating_mul(stride).saturating_add(offset);
            count == 0 || (last.saturating_add(format.size()) <= size && stride >= format.size())
        })
    }

    /// Makes one field of any that overlap or continue each other, and drops empty ones.
    pub(crate) fn join_fields(&mut self) {
        self.fields.retain(|field| field.count > 0);
        let series = |field: &Field| (field.format.vulkan(), field.stride, field.offset % field.stride);
        self.fields.sort_by_key(|field| (series(field), field.offset));
        self.fields.dedup_by(|next, run| {
            let joins = series(next) == series(run) && next.offset <= run.offset + run.count * run.stride;
            if joins {
                run.count = run.count.max((next.offset - run.offset) / run.stride + next.count);
            }
            joins
        });
    }

    /// Every scalar, field by field.
    pub fn components(&self) -> impl Iterator<Item = Component> {
        self.fields.iter().flat_map(|field| field.components())
    }
}

impl Field {
    /// Every scalar, in memory order.
    pub fn components(self) -> impl Iterator<Item = Component> {
        let channels = self.format.channels();
        (0..self.count).flat_map(move |index| {
            let element_offset = self.offset + index * self.stride;
            channels.iter().map(move |channel| Component { element_offset, channel })
        })
    }
}

impl Component {
    /// The offset of the byte in which it starts.
    pub fn offset(&self) -> usize {
        self.element_offset + self.channel.shift as usize / 8
    }

    /// Its value in the bytes of the whole resource.
    pub fn read(&self, bytes: &[u8]) -> Value {
        self.channel.read(&bytes[self.element_offset..])
    }
}
