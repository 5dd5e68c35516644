//! Stands in for the optional sRGB formats, on devices that lack them.

use crate::{
    Command, Descriptor, DescriptorKind, Format, Image, Job, Layout, Numeric, Resource, ResourceId, Shape, limits,
};

/// Every device can sample it, and fetch it from a texel buffer.
const LINEAR: Format = Format::R32G32B32A32_SFLOAT;

fn is_srgb(format: Format) -> bool {
    format.channels()[0].numeric == Numeric::Srgb
}

fn decode(format: Format, bytes: &[u8]) -> Option<Vec<u8>> {
    let texels = bytes.chunks_exact(format.size());
    limits::RESOURCE_BYTES.check(texels.len() * LINEAR.size()).ok()?;
    Some(texels.flat_map(|texel| format.read_rgba(texel)).flat_map(|value| (value as f32).to_le_bytes()).collect())
}

impl Job {
    /// The job with its sRGB images and texel buffers decoded to the floats that shaders would read
    /// from them. Either all are decoded or the result is `None`, since a device rounds in its own
    /// way, and a shader may compare one with another.
    pub fn with_srgb_decoded(&self) -> Option<Self> {
        let mut encoded_bytes_matter = self.written_resources();
        encoded_bytes_matter.extend(self.commands.iter().filter_map(|command| match *command {
            Command::Copy { from, .. } => Some(from),
            Command::Read(output) => Some(self[output].resource),
            _ => None,
        }));
        let decoded =
            |id: ResourceId, format| decode(format, &self[id].bytes).filter(|_| !encoded_bytes_matter.contains(&id));
        let mut job = self.clone();
        for (index, resource) in job.resources.iter_mut().enumerate() {
            if let Some(&image) = resource.image().filter(|image| is_srgb(image.format)) {
                resource.bytes = decoded(ResourceId(index), image.format)?;
                resource.shape = Shape::Image(Image { format: LINEAR, ..image });
            }
        }
        let bindings = job.pipelines.iter_mut().flat_map(|pipeline| &mut pipeline.bindings);
        let fetched = bindings.filter(|binding| binding.kind == DescriptorKind::UniformTexelBuffer);
        for descriptor in fetched.flat_map(|binding| &mut binding.descriptors) {
            if let Descriptor::TexelBuffer { buffer, format } = *descriptor
                && is_srgb(format)
            {
                // The buffer itself stays, for any other use that it has.
                let bytes = decoded(buffer, format)?;
                let shape = Shape::Buffer(Layout::array(LINEAR, LINEAR.size(), bytes.len() / LINEAR.size()));
                *descriptor = Descriptor::TexelBuffer { buffer: ResourceId(job.resources.len()), format: LINEAR };
                job.resources.push(Resource { name: self[buffer].name.clone(), shape, bytes });
            }
        }
        (job != *self && job.check_consistency().is_ok()).then_some(job)
    }
}
