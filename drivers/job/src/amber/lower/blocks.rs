//! Lengthens buffers that are shorter than the blocks which shaders declare for them.
//!
//! Amber runs such a script, which is sound as long as the shader stays within the data. A variant
//! may read any part of a block, so the rest is given as zeros.

use std::collections::BTreeMap;

use super::Lowering;
use crate::amber::tokens::Parsed;
use crate::reflect::{Length, Module};
use crate::{Descriptor, ResourceId, limits};

impl Lowering<'_> {
    pub(super) fn fill_out_blocks(&mut self) -> Parsed {
        let job = &mut self.job;
        let modules = job.shaders.iter().map(|shader| Module::parse(&shader.words)).collect::<Result<Vec<_>, _>>()?;
        let mut needed = BTreeMap::<ResourceId, usize>::new();
        for pipeline in &mut job.pipelines {
            for module in pipeline.stages.clone().iter().map(|stage| &modules[stage.shader.0]) {
                if !pipeline.push_constants.is_empty() {
                    pipeline.pad_push_constants(module)?;
                }
                for slot in module.slots() {
                    let size = slot.ty.block_size(&Length::at_least);
                    for descriptor in pipeline.binding(slot.set, slot.binding).into_iter().flat_map(|b| &b.descriptors)
                    {
                        if let Descriptor::Buffer(range) = descriptor
                            && range.size == job.resources[range.buffer.0].bytes.len()
                            && range.size < size
                        {
                            let longest = needed.entry(range.buffer).or_default();
                            *longest = size.max(*longest);
                        }
                    }
                }
            }
        }
        needed.into_iter().try_for_each(|(buffer, size)| self.lengthen(buffer, size))
    }

    fn lengthen(&mut self, buffer: ResourceId, size: usize) -> Parsed {
        let (before, stride) = (self.job[buffer].bytes.len(), self.job[buffer].layout().fields[0].stride);
        let after = limits::RESOURCE_BYTES.check(size)?.next_multiple_of(stride);
        self.hold(after - before)?;
        self.job.resources[buffer.0].bytes.resize(after, 0);
        let bindings = self.job.pipelines.iter_mut().flat_map(|pipeline| &mut pipeline.bindings);
        for descriptor in bindings.flat_map(|binding| &mut binding.descriptors) {
            if let Descriptor::Buffer(range) = descriptor
                && (range.buffer, range.size) == (buffer, before)
            {
                range.size = after;
            }
        }
        Ok(())
    }
}
