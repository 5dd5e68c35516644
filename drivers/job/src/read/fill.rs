//! Makes up resources for a shader from its interface.
//!
//! Values are tame, so that as many shaders as possible have a defined result: integers are small
//! enough to index the module's arrays and to end its loops soon, and floats are positive and exact.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::Cause;
use crate::reflect::{ImageType, Length, Module, Place, Slot, Type};
use crate::{
    Binding, CompareOp, Descriptor, DescriptorKind, Dimension, Field, Format, Image, Job, Layout, Numeric, Resource,
    Sampler, Shape, limits,
};

/// The side of a framebuffer or a 2D image.
pub const IMAGE_SIDE: u32 = 64;
/// The elements in an array that the shader does not size: one for each texel of an image.
const ARRAY_LENGTH: usize = (IMAGE_SIDE * IMAGE_SIDE) as usize;
const LARGEST_INTEGER: u32 = 15;

pub struct Filler {
    random: Pcg64,
    largest_integer: u32,
    bytes_made: usize,
    /// Why the resources made so far are good only for building a pipeline.
    pub obstacle: Option<String>,
}

impl Filler {
    pub fn new(seed: u64, module: &Module) -> Self {
        let largest_integer = module.shortest_array.map_or(LARGEST_INTEGER, |length| LARGEST_INTEGER.min(length - 1));
        Self { random: Pcg64::seed_from_u64(seed), largest_integer, bytes_made: 0, obstacle: None }
    }

    /// Adds resources for a slot to the job.
    pub fn binding(&mut self, job: &mut Job, slot: Slot<'_>) -> Result<Binding, Cause> {
        let kind = slot.kind.ok_or_else(|| format!("{slot} is a kind of resource that isomer cannot bind"))?;
        let count = slot.length.map_or(1, |length| length.or(LARGEST_INTEGER as usize + 1).max(1));
        let descriptors = (0..limits::DESCRIPTORS.check(count)?).map(|index| {
            let name = match slot.length {
                Some(_) => format!("{}[{index}]", slot.variable.name),
                None => slot.variable.name.clone(),
            };
            Ok(match slot.ty {
                Type::Sampler => Descriptor::Sampler(job.add_sampler(Sampler::default())),
                Type::Image(image) => self.image(job, name, kind, image)?,
                block => {
                    let buffer = job.add_resource(self.block(name, block)?);
                    job.whole_buffer(buffer)
                }
            })
        });
        Ok(Binding {
            set: slot.set,
            binding: slot.binding,
            kind,
            descriptors: descriptors.collect::<Result<_, Cause>>()?,
        })
    }

    /// A buffer for a uniform, storage or push constant block.
    pub fn block(&mut self, name: String, ty: &Type) -> Result<Resource, Cause> {
        let size = limits::RESOURCE_BYTES.check(ty.block_size(&|length: Length| length.or(ARRAY_LENGTH)))?;
        let mut layout = Layout::default();
        for member in ty.members() {
            self.add_fields(member.place(0), &mut layout.fields)?;
        }
        let mut resource = self.resource(name, Shape::Buffer(layout), size.max(1).next_multiple_of(4))?;
        for member in ty.members() {
            // Shaders in the style of Shadertoy and GraphicsFuzz rely on what these two mean.
            let known = match member.name.to_lowercase() {
                name if name.ends_with("resolution") => [IMAGE_SIDE as f32; 2],
                name if name == "injectionswitch" => [0.0, 1.0],
                _ => continue,
            };
            if let Type::Vector(vector) = *member.ty
                && (vector.numeric, vector.bits, vector.components > 1) == (Numeric::Sfloat, 32, true)
            {
                let bytes = known.map(f32::to_le_bytes);
                resource.bytes[member.place(0).offset..][..8].copy_from_slice(bytes.as_flattened());
            }
        }
        Ok(resource)
    }

    fn add_fields(&mut self, place: Place<'_>, fields: &mut Vec<Field>) -> Result<(), Cause> {
        let offset = place.offset;
        match *place.ty {
            Type::Vector(vector) => {
                fields.extend(vector.format().map(|format| Field { offset, format, stride: format.size(), count: 1 }));
            }
            Type::Matrix { column, columns } => {
                let (line, count, stride) = place.matrix_lines(column, columns);
                fields.extend(line.format().map(|format| Field { offset, format, stride, count }));
            }
            Type::Array { ref element, length, stride } => {
                let (length, mut first) = (length.or(ARRAY_LENGTH), Vec::new());
                self.add_fields(place.element(element, stride, 0), &mut first)?;
                let stride = stride as usize;
                for field in first {
                    if field.count == 1 {
                        fields.push(Field { stride, count: length, ..field });
                    } else if field.count.saturating_mul(field.stride) == stride {
                        fields.push(Field { count: field.count * length, ..field });
                    } else {
                        limits::TYPE_PARTS.check(fields.len() + length)?;
                        fields
                            .extend((0..length).map(|index| Field { offset: field.offset + index * stride, ..field }));
                    }
                }
            }
            Type::Struct { ref members, .. } => {
                members.iter().try_for_each(|member| self.add_fields(member.place(offset), fields))?;
            }
            Type::Address => self.obstacle = Some("it reads buffer addresses, which isomer cannot make up".into()),
            Type::Image(_) | Type::Sampler | Type::Opaque => {}
        }
        Ok(())
    }

    fn image(
        &mut self,
        job: &mut Job,
        name: String,
        kind: DescriptorKind,
        ty: &ImageType,
    ) -> Result<Descriptor, Cause> {
        let compares = ty.depth && !ty.storage;
        let format = match (ty.declared_format(), ty.numeric) {
            (Some(declared), _) => declared,
            _ if compares => Format::D32_SFLOAT,
            (None, Numeric::Sfloat) => Format::R8G8B8A8_UNORM,
            (None, integer) => Format::vector(integer, 32, 4).expect("Vulkan has every 32-bit vector"),
        };
        if matches!(kind, DescriptorKind::UniformTexelBuffer | DescriptorKind::StorageTexelBuffer) {
            let shape = Shape::Buffer(Layout::array(format, format.size(), ARRAY_LENGTH));
            let buffer = job.add_resource(self.resource(name, shape, format.size() * ARRAY_LENGTH)?);
            return Ok(Descriptor::TexelBuffer { buffer, format });
        }
        if ty.dimension().is_none() || ty.multisampled {
            self.obstacle =
                Some(format!("`{name}` is a cube, array or multisampled image, which isomer cannot make up"));
        } else if compares && !ty.combined {
            self.obstacle =
                Some(format!("`{name}` is a depth image, and isomer cannot tell which sampler compares it"));
        }
        let dimension = ty.dimension().unwrap_or(Dimension::D2);
        let size = [[IMAGE_SIDE * IMAGE_SIDE, 1, 1], [IMAGE_SIDE, IMAGE_SIDE, 1], [IMAGE_SIDE, IMAGE_SIDE, 16]];
        let image = Image { format, dimension, size: size[dimension as usize], mip_levels: 1, samples: 1 };
        let view = job.add_resource(self.resource(name, Shape::Image(image), image.byte_len())?).into();
        if !ty.combined {
            return Ok(Descriptor::Image(view));
        }
        let sampler = Sampler { compare: compares.then_some(CompareOp::LessOrEqual), ..Sampler::default() };
        Ok(Descriptor::CombinedImageSampler(view, job.add_sampler(sampler)))
    }

    fn resource(&mut self, name: String, shape: Shape, size: usize) -> Result<Resource, Cause> {
        self.bytes_made = limits::JOB_BYTES.check(self.bytes_made + size)?;
        let mut resource = Resource { name, shape, bytes: vec![0; size] };
        let layout = resource.layout();
        let covered = layout.fields.iter().map(|field| field.count.saturating_mul(field.format.size()));
        if covered.fold(0, usize::saturating_add) > size || !layout.fits(size) {
            return Err(format!("the members of `{}` overlap: its offsets or strides are wrong", resource.name).into());
        }
        for component in layout.components() {
            let value = match component.channel.numeric {
                // Zero is a poor divisor or count, so it is used only where there is no choice.
                Numeric::Uint | Numeric::Sint => {
                    self.random.random_range(u32::from(self.largest_integer > 1)..=self.largest_integer).into()
                }
                _ => f64::from(self.random.random_range(1..=32_u32)) / 32.0,
            };
            component.channel.write_linear(&mut resource.bytes[component.element_offset..], value);
        }
        Ok(resource)
    }
}

/// Binds something to every resource that a shader declares, does not use, and is not given.
/// A variant may well use it, in code whose result does not matter.
pub fn bind_unused(job: &mut Job) -> Result<(), Cause> {
    let modules: Vec<_> = job.shaders.iter().map(|shader| Module::parse(&shader.words)).collect();
    let mut filler = Filler::new(0, &Module::default());
    for index in 0..job.pipelines.len() {
        for stage in job.pipelines[index].stages.clone() {
            let module = modules[stage.shader.0].as_ref().map_err(Clone::clone)?;
            for slot in module.slots() {
                if slot.kind.is_some() && job.pipelines[index].binding(slot.set, slot.binding).is_none() {
                    let binding = filler.binding(job, slot)?;
                    job.pipelines[index].bind(binding);
                }
            }
            job.pipelines[index].pad_push_constants(module)?;
        }
    }
    Ok(())
}

impl crate::Pipeline {
    /// Extends the push constants with zeros to the end of every block that the module declares.
    pub(crate) fn pad_push_constants(&mut self, module: &Module) -> Result<(), limits::Exceeded> {
        let blocks = module.variables.iter().filter(|v| v.storage_class == spirv::StorageClass::PushConstant);
        let size =
            blocks.map(|block| block.ty.block_size(&Length::at_least)).fold(self.push_constants.len(), usize::max);
        self.push_constants.resize(limits::PUSH_CONSTANT_BYTES.check(size)?.next_multiple_of(4), 0);
        Ok(())
    }
}
