//! Gives a script's buffer a resource for each form in which it is used, and keeps them in step.

use super::Lowering;
use crate::amber::levels;
use crate::amber::script::{Buffer, BufferId, Pipeline, Script};
use crate::amber::tokens::Parsed;
use crate::{Command, DescriptorKind, Format, Image, ImageView, Layout, OutputId, Resource, ResourceId, Shape, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Buffer,
    Image,
}

impl Form {
    pub fn of(kind: DescriptorKind) -> Self {
        match kind {
            DescriptorKind::CombinedImageSampler | DescriptorKind::SampledImage | DescriptorKind::StorageImage => {
                Self::Image
            }
            _ => Self::Buffer,
        }
    }
}

/// The state of one of the script's buffers.
#[derive(Clone)]
pub struct Forms {
    /// The image, if any pipeline uses it as one.
    pub main: Form,
    resources: [Option<ResourceId>; 2],
    /// The form that was written since both last held the same.
    ahead: Option<Form>,
    is_written: bool,
    /// An output that holds its present contents.
    pub output: Option<OutputId>,
}

impl Forms {
    pub fn of_all(script: &Script) -> Vec<Self> {
        let unused = Self { main: Form::Buffer, resources: [None; 2], ahead: None, is_written: false, output: None };
        let mut all = vec![unused; script.buffers.len()];
        for used in script.pipelines.iter().flat_map(uses).filter(|used| used.form == Form::Image) {
            all[used.buffer.0].main = Form::Image;
        }
        all
    }
}

pub struct Use {
    pub buffer: BufferId,
    pub form: Form,
    pub writes: bool,
}

/// What a pipeline's descriptors and attachments reach.
pub fn uses(pipeline: &Pipeline) -> impl Iterator<Item = Use> {
    let bound = pipeline.bindings.values().flat_map(|binding| {
        let (form, writes) = (Form::of(binding.kind), binding.kind.is_writable());
        binding.buffers.iter().map(move |window| Use { buffer: window.buffer, form, writes })
    });
    let attached = pipeline.attachments().filter(|_| pipeline.is_graphics);
    bound.chain(attached.map(|(buffer, _)| Use { buffer, form: Form::Image, writes: true }))
}

impl Buffer {
    /// Its initial bytes in Amber's layout.
    pub(super) fn contents(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.count * self.element.size()];
        let known = self.bytes.len().min(bytes.len());
        bytes[..known].copy_from_slice(&self.bytes[..known]);
        bytes
    }

    fn as_image(&self) -> Parsed<Image> {
        let Self { name, dimension, extent: size, mip_levels, samples, .. } = self;
        let image = Image {
            format: self.element.format,
            dimension: *dimension,
            size: *size,
            mip_levels: *mip_levels,
            samples: *samples,
        };
        if self.element.columns > 1 || image.level_texels(0) != self.count {
            return Err(format!("`{name}` is used as an image, but has no width and height of texels").into());
        }
        Ok(image)
    }

    /// Amber uploads the bytes as they are, any padding too.
    fn texels(&self, image: &Image) -> Vec<u8> {
        levels::uploaded(image, &if image.samples == 1 { self.contents() } else { Vec::new() })
    }
}

impl Lowering<'_> {
    /// The resource for one form of a buffer, whether or not it is up to date.
    pub(super) fn resource(&mut self, id: BufferId, form: Form) -> Parsed<ResourceId> {
        if let Some(resource) = self.forms[id.0].resources[form as usize] {
            return Ok(resource);
        }
        let buffer = &self.script[id];
        let (name, element) = (buffer.name.clone(), buffer.element);
        if buffer.count == 0 {
            return Err(format!("`{name}` is empty: it has no data, and no pipeline or copy gives it a size").into());
        }
        let resource = match form {
            Form::Buffer => {
                self.hold(buffer.count * element.size())?;
                let format = element.format.planes().next().unwrap_or(element.format);
                let layout = Layout::array(format, element.stride, buffer.count * element.columns);
                Resource { name, shape: Shape::Buffer(layout), bytes: buffer.contents() }
            }
            Form::Image => {
                let image = buffer.as_image()?;
                self.hold(image.checked_len().map_err(|error| format!("in `{name}`: {error}"))?)?;
                Resource { name, shape: Shape::Image(image), bytes: buffer.texels(&image) }
            }
        };
        Ok(*self.forms[id.0].resources[form as usize].insert(self.job.add_resource(resource)))
    }

    pub(super) fn view(&mut self, id: BufferId, level: u32) -> Parsed<ImageView> {
        Ok(ImageView { image: self.resource(id, Form::Image)?, level })
    }

    /// Brings one form of a buffer up to date.
    pub(super) fn refresh(&mut self, id: BufferId, form: Form) -> Parsed<ResourceId> {
        let to = self.resource(id, form)?;
        if let Some(ahead) = self.forms[id.0].ahead.take_if(|ahead| *ahead != form) {
            let from = self.resource(id, ahead)?;
            self.push(Command::Copy { from, to }).map_err(|_| {
                let name = &self.script[id].name;
                format!("`{name}` has padding, mip levels or samples, so it cannot be both a buffer and an image")
            })?;
        }
        Ok(to)
    }

    /// The resource that best shows a buffer's present contents.
    pub(super) fn newest(&mut self, id: BufferId) -> Parsed<ResourceId> {
        self.refresh(id, self.forms[id.0].main)
    }

    pub(super) fn wrote(&mut self, id: BufferId, form: Form) {
        let forms = &mut self.forms[id.0];
        (forms.ahead, forms.is_written, forms.output) = (Some(form), true, None);
    }

    /// The buffers that some command has written.
    pub(super) fn written(&self) -> Vec<BufferId> {
        (0..self.forms.len()).filter(|&index| self.forms[index].is_written).map(BufferId).collect()
    }

    /// A buffer of 32-bit indices. Narrower ones are widened, so they must be the script's own data.
    pub(super) fn indices(&mut self, id: BufferId) -> Parsed<ResourceId> {
        let buffer = &self.script[id];
        let (name, element) = (&buffer.name, buffer.element);
        if element.numbers() > 1 || !element.format.is_integer() || element.size() > 4 {
            return Err(format!("`{name}` does not hold indices: it must be of uint8, uint16 or uint32").into());
        }
        if element.size() == 4 {
            return self.refresh(id, Form::Buffer);
        }
        if self.forms[id.0].is_written {
            return Err(format!("`{name}` is written by a command, so its indices must be uint32").into());
        }
        if let Some(&widened) = self.widened.get(&id) {
            return Ok(widened);
        }
        self.hold(limits::RESOURCE_BYTES.check(buffer.count * 4)?)?;
        let narrow = buffer.contents();
        let index = |c: crate::Component| c.channel.read_bits(&narrow[c.element_offset..]) as u32;
        let widened = self.job.add_resource(Resource {
            name: name.clone(),
            shape: Shape::Buffer(Layout::array(Format::R32_UINT, 4, buffer.count)),
            bytes: element.field(buffer.count).components().map(index).flat_map(u32::to_le_bytes).collect(),
        });
        self.widened.insert(id, widened);
        Ok(widened)
    }
}
