//! The decorations that bear on a module's interface.

use spirv::Decoration;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Decorations {
    pub set: Option<u32>,
    pub binding: Option<u32>,
    pub location: Option<u32>,
    pub component: Option<u32>,
    pub built_in: Option<u32>,
    pub offset: Option<u32>,
    pub array_stride: Option<u32>,
    pub matrix_stride: Option<u32>,
    /// `Flat` or `NoPerspective`.
    pub interpolation: Option<Decoration>,
    /// `Centroid` or `Sample`.
    pub sampling: Option<Decoration>,
    pub block: bool,
    pub buffer_block: bool,
    pub row_major: bool,
    pub non_writable: bool,
    pub patch: bool,
}

impl Decorations {
    /// Adds a decoration, given as its number and operands.
    pub(super) fn add(&mut self, words: &[u32]) {
        let operand = words.get(1).copied();
        match words.first().copied().and_then(Decoration::from_u32) {
            Some(Decoration::DescriptorSet) => self.set = operand,
            Some(Decoration::Binding) => self.binding = operand,
            Some(Decoration::Location) => self.location = operand,
            Some(Decoration::Component) => self.component = operand,
            Some(Decoration::BuiltIn) => self.built_in = operand,
            Some(Decoration::Offset) => self.offset = operand,
            Some(Decoration::ArrayStride) => self.array_stride = operand,
            Some(Decoration::MatrixStride) => self.matrix_stride = operand,
            found @ Some(Decoration::Flat | Decoration::NoPerspective) => self.interpolation = found,
            found @ Some(Decoration::Centroid | Decoration::Sample) => self.sampling = found,
            Some(Decoration::Block) => self.block = true,
            Some(Decoration::BufferBlock) => self.buffer_block = true,
            Some(Decoration::RowMajor) => self.row_major = true,
            Some(Decoration::NonWritable) => self.non_writable = true,
            Some(Decoration::Patch) => self.patch = true,
            _ => {}
        }
    }

    /// Adds the decorations of a decoration group.
    pub(super) fn add_group(&mut self, group: Self) {
        *self = Self {
            set: self.set.or(group.set),
            binding: self.binding.or(group.binding),
            location: self.location.or(group.location),
            component: self.component.or(group.component),
            built_in: self.built_in.or(group.built_in),
            offset: self.offset.or(group.offset),
            array_stride: self.array_stride.or(group.array_stride),
            matrix_stride: self.matrix_stride.or(group.matrix_stride),
            interpolation: self.interpolation.or(group.interpolation),
            sampling: self.sampling.or(group.sampling),
            block: self.block || group.block,
            buffer_block: self.buffer_block || group.buffer_block,
            row_major: self.row_major || group.row_major,
            non_writable: self.non_writable || group.non_writable,
            patch: self.patch || group.patch,
        };
    }
}
