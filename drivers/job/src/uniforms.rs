//! The values that a shader's uniform blocks are sure to hold.

use std::collections::{HashMap, HashSet};

use crate::reflect::{Length, Module, Place, Slot, Type, Vector, words_to_bytes};
use crate::{Command, Descriptor, DescriptorKind, Job, ResourceId, ShaderId};

/// Enough for every scalar of a 64 KiB block. Past it, a shader's uniforms are left unknown.
const MAX_PLACES: usize = 1 << 16;

/// One scalar of a uniform block, with the value that it has whenever its shader runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UniformScalar {
    pub descriptor_set: u32,
    pub binding: u32,
    /// The path to it from the block, as in an access chain.
    pub indices: Vec<u32>,
    /// Its bits, low word first.
    pub words: Vec<u32>,
}

impl Job {
    /// The 32-bit and 64-bit uniform scalars of a shader that are the same in every pipeline that
    /// uses it, and that no command can change.
    pub fn uniform_scalars(&self, shader: ShaderId) -> Vec<UniformScalar> {
        self.located_uniforms(shader).into_iter().map(|(scalar, _)| scalar).collect()
    }

    /// Gives these values to those of [`Job::uniform_scalars`] that have their places and sizes.
    pub fn set_uniforms(&mut self, shader: ShaderId, values: &[UniformScalar]) {
        let place = |scalar: &UniformScalar| {
            (scalar.descriptor_set, scalar.binding, scalar.indices.clone(), scalar.words.len())
        };
        let offsets: HashMap<_, _> =
            self.located_uniforms(shader).iter().map(|(scalar, offset)| (place(scalar), *offset)).collect();
        for (value, offset) in values.iter().filter_map(|value| Some((value, offsets.get(&place(value))?))) {
            let pipelines = self.pipelines.iter().filter(|pipeline| pipeline.uses(shader));
            for binding in pipelines.filter_map(|pipeline| pipeline.binding(value.descriptor_set, value.binding)) {
                if let Some(Descriptor::Buffer(range)) = binding.descriptors.first() {
                    let bytes = words_to_bytes(&value.words);
                    self.resources[range.buffer.0].bytes[range.bytes()][*offset..][..bytes.len()]
                        .copy_from_slice(&bytes);
                }
            }
        }
    }

    /// Each scalar, with its offset in its block.
    fn located_uniforms(&self, shader: ShaderId) -> Vec<(UniformScalar, usize)> {
        let Ok(module) = Module::parse(&self[shader].words) else {
            return Vec::new();
        };
        let mut slots: Vec<Slot<'_>> = module.slots().collect();
        slots.sort_by_key(|slot| (slot.set, slot.binding));
        let written = self.written_resources();
        let mut walk = Walk { scalars: Vec::new(), path: Vec::new(), places_left: MAX_PLACES };
        for aliases in slots.chunk_by(|a, b| (a.set, a.binding) == (b.set, b.binding)) {
            // A set and a binding must name one block for a path to mean anything.
            let &[slot @ Slot { kind: Some(DescriptorKind::UniformBuffer), length: None, .. }] = aliases else {
                continue;
            };
            let pipelines = self.pipelines.iter().filter(|pipeline| pipeline.uses(shader));
            let contents =
                pipelines.map(|pipeline| match pipeline.binding(slot.set, slot.binding)?.descriptors.first()? {
                    Descriptor::Buffer(range) if !written.contains(&range.buffer) => {
                        self[range.buffer].bytes.get(range.bytes())
                    }
                    _ => None,
                });
            if let Some(contents) = contents.collect::<Option<Vec<_>>>() {
                walk.members(&Block { slot, contents }, slot.ty, 0);
            }
        }
        walk.scalars
    }

    /// The resources that some command may write.
    pub fn written_resources(&self) -> HashSet<ResourceId> {
        let mut written = HashSet::new();
        for pipeline in &self.pipelines {
            let writable = pipeline.bindings.iter().filter(|binding| binding.kind.is_writable());
            written.extend(writable.flat_map(|binding| &binding.descriptors).filter_map(Descriptor::resource));
            written.extend(pipeline.graphics.iter().flat_map(|g| g.attachments()).map(|view| view.image));
        }
        written.extend(self.commands.iter().filter_map(|command| match command {
            Command::Clear { image, .. } => Some(image.image),
            Command::Copy { to, .. } => Some(*to),
            Command::Dispatch { .. } | Command::Draw(_) | Command::Read(_) => None,
        }));
        written
    }
}

struct Block<'a> {
    slot: Slot<'a>,
    /// What each pipeline binds.
    contents: Vec<&'a [u8]>,
}

struct Walk {
    scalars: Vec<(UniformScalar, usize)>,
    path: Vec<u32>,
    places_left: usize,
}

impl Walk {
    fn each(&mut self, count: usize, mut visit: impl FnMut(&mut Self, usize)) {
        for index in 0..count {
            let Some(left) = self.places_left.checked_sub(1) else {
                return;
            };
            self.places_left = left;
            self.path.push(index as u32);
            visit(self, index);
            self.path.pop();
        }
    }

    fn members(&mut self, block: &Block<'_>, ty: &Type, base: usize) {
        let members = ty.members();
        self.each(members.len(), |walk, index| walk.place(block, members[index].place(base)));
    }

    fn place(&mut self, block: &Block<'_>, place: Place<'_>) {
        match *place.ty {
            Type::Vector(vector) => self.vector(block, vector, place.offset, vector.scalar().size()),
            Type::Matrix { column, columns } => {
                let (_, _, stride) = place.matrix_lines(column, columns);
                let scalar = column.scalar().size();
                let (across, down) = if place.decorations.row_major { (scalar, stride) } else { (stride, scalar) };
                self.each(columns as usize, |walk, index| {
                    walk.vector(block, column, place.offset.saturating_add(index * across), down);
                });
            }
            Type::Array { ref element, length: Length::Fixed(length), stride } => {
                self.each(length as usize, |walk, index| walk.place(block, place.element(element, stride, index)));
            }
            Type::Struct { .. } => self.members(block, place.ty, place.offset),
            _ => {}
        }
    }

    fn vector(&mut self, block: &Block<'_>, vector: Vector, offset: usize, step: usize) {
        if vector.components > 1 {
            return self.each(vector.components as usize, |walk, index| {
                walk.vector(block, vector.scalar(), offset.saturating_add(index * step), step);
            });
        }
        let range = offset..offset.saturating_add(vector.size());
        let mut values = block.contents.iter().map(|bytes| bytes.get(range.clone()));
        if let Some(Some(bytes)) = values.next()
            && values.all(|other| other == Some(bytes))
            && vector.bits >= 32
        {
            let scalar = UniformScalar {
                descriptor_set: block.slot.set,
                binding: block.slot.binding,
                indices: self.path.clone(),
                words: bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
            };
            self.scalars.push((scalar, offset));
        }
    }
}
