//! A job's buffers and images in device memory, and the staging buffers that reach them.

use std::ptr::NonNull;
use std::rc::Rc;

use ash::prelude::VkResult;
use ash::vk::{self, ImageUsageFlags as Usage, MemoryPropertyFlags as Memory};
use isomer_job::{Format, Image, Job, ResourceId};

use super::device::{Device, Owned};
use super::format;

/// A resource on the device. Every image stays in the general layout.
pub(super) enum Resource {
    Buffer(Buffer),
    Image { image: Owned<vk::Image>, _memory: Owned<vk::DeviceMemory> },
}

pub(super) struct Buffer {
    buffer: Owned<vk::Buffer>,
    memory: Owned<vk::DeviceMemory>,
}

/// A buffer that the host reads or writes, in memory that need not be coherent.
pub(super) struct Staging {
    pub buffer: Buffer,
    mapped: NonNull<[u8]>,
}

impl Resource {
    pub fn new(device: &Rc<Device>, job: &Job, id: ResourceId) -> VkResult<Self> {
        if job[id].image().is_none() {
            return Buffer::on_device(device, job[id].bytes.len()).map(Self::Buffer);
        }
        // SAFETY: the image is vetted, and its memory is allocated to its requirements.
        unsafe {
            let image = device.own(device.create_image(&image_info(job, id), None)?);
            let needs = device.get_image_memory_requirements(image.raw());
            let memory = allocate(device, needs, Memory::empty(), Memory::DEVICE_LOCAL)?;
            device.bind_image_memory(image.raw(), memory.raw(), 0)?;
            Ok(Self::Image { image, _memory: memory })
        }
    }

    pub fn buffer(&self) -> vk::Buffer {
        match self {
            Self::Buffer(buffer) => buffer.raw(),
            Self::Image { .. } => unreachable!("a checked job uses only buffers as buffers"),
        }
    }

    pub fn image(&self) -> vk::Image {
        match self {
            Self::Image { image, .. } => image.raw(),
            Self::Buffer(_) => unreachable!("a checked job uses only images as images"),
        }
    }
}

impl Buffer {
    /// A buffer for any use.
    pub fn on_device(device: &Rc<Device>, size: usize) -> VkResult<Self> {
        use vk::BufferUsageFlags as Use;
        let usage = Use::UNIFORM_BUFFER
            | Use::STORAGE_BUFFER
            | Use::UNIFORM_TEXEL_BUFFER
            | Use::STORAGE_TEXEL_BUFFER
            | Use::VERTEX_BUFFER
            | Use::INDEX_BUFFER;
        Self::new(device, size, usage, Memory::empty(), Memory::DEVICE_LOCAL)
    }

    fn new(
        device: &Rc<Device>,
        size: usize,
        usage: vk::BufferUsageFlags,
        required: Memory,
        preferred: Memory,
    ) -> VkResult<Self> {
        let transfer = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size.max(1) as u64).usage(usage | transfer);
        // SAFETY: the buffer is not empty, and its memory is allocated to its requirements.
        unsafe {
            let buffer = device.own(device.create_buffer(&info, None)?);
            let needs = device.get_buffer_memory_requirements(buffer.raw());
            let memory = allocate(device, needs, required, preferred)?;
            device.bind_buffer_memory(buffer.raw(), memory.raw(), 0)?;
            Ok(Self { buffer, memory })
        }
    }

    pub fn raw(&self) -> vk::Buffer {
        self.buffer.raw()
    }
}

impl Staging {
    /// A buffer of `size` bytes, zero until `fill` writes them.
    pub fn new(device: &Rc<Device>, size: usize, fill: impl FnOnce(&mut [u8])) -> VkResult<Self> {
        let usage = vk::BufferUsageFlags::empty();
        let buffer = Buffer::new(device, size, usage, Memory::HOST_VISIBLE, Memory::HOST_CACHED)?;
        let flags = vk::MemoryMapFlags::empty();
        // SAFETY: the memory is visible to the host, and not yet mapped. Freeing it unmaps it.
        let start = unsafe { device.map_memory(buffer.memory.raw(), 0, vk::WHOLE_SIZE, flags) }?;
        let start = NonNull::new(start.cast::<u8>()).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?;
        let mut staging = Self { buffer, mapped: NonNull::slice_from_raw_parts(start, size) };
        // SAFETY: the mapping holds `size` bytes, which nothing else refers to yet.
        unsafe {
            start.write_bytes(0, size);
            fill(staging.mapped.as_mut());
            device.flush_mapped_memory_ranges(&[staging.range()])?;
        }
        Ok(staging)
    }

    fn range(&self) -> vk::MappedMemoryRange<'static> {
        vk::MappedMemoryRange::default().memory(self.buffer.memory.raw()).size(vk::WHOLE_SIZE)
    }

    /// Makes what the device wrote visible to the host.
    pub fn invalidate(&self) -> VkResult<()> {
        // SAFETY: all of the memory is mapped.
        unsafe { (self.buffer.memory.device).invalidate_mapped_memory_ranges(&[self.range()]) }
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the mapping lives as long as `self`, and the device writes to it only during a
        // submission, for which its owner is borrowed mutably.
        unsafe { self.mapped.as_ref() }
    }
}

fn allocate(
    device: &Rc<Device>,
    needs: vk::MemoryRequirements,
    required: Memory,
    preferred: Memory,
) -> VkResult<Owned<vk::DeviceMemory>> {
    let types = device.adapter.memory.memory_types_as_slice();
    let first_with = |flags| {
        (0..types.len())
            .find(|&index| needs.memory_type_bits & (1 << index) != 0 && types[index].property_flags.contains(flags))
    };
    let index = first_with(required | preferred).or_else(|| first_with(required));
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index(index.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)? as u32);
    // SAFETY: the type is one of the device's.
    Ok(device.own(unsafe { device.allocate_memory(&info, None) }?))
}

pub(super) fn image_of(job: &Job, id: ResourceId) -> &Image {
    job[id].image().expect("a checked job uses only images as images")
}

/// How to create an image for all the uses that the job makes of it.
pub(super) fn image_info(job: &Job, id: ResourceId) -> vk::ImageCreateInfo<'static> {
    let image = image_of(job, id);
    let uses = job.image_uses(id);
    let is_color = aspects(image.format) == vk::ImageAspectFlags::COLOR;
    let usage = [
        (uses.sampled, Usage::SAMPLED),
        (uses.storage, Usage::STORAGE),
        (uses.attachment && is_color, Usage::COLOR_ATTACHMENT),
        (uses.attachment && !is_color, Usage::DEPTH_STENCIL_ATTACHMENT),
    ];
    let usage = (usage.into_iter().filter(|&(used, _)| used))
        .fold(Usage::TRANSFER_SRC | Usage::TRANSFER_DST, |all, (_, usage)| all | usage);
    vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::from_raw(image.dimension as i32))
        .format(format(image.format))
        .extent(extent(image.size))
        .mip_levels(image.mip_levels)
        .array_layers(1)
        .samples(vk::SampleCountFlags::from_raw(image.samples))
        .usage(usage)
}

pub(super) fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

pub(super) fn aspects(format: Format) -> vk::ImageAspectFlags {
    use vk::ImageAspectFlags as Aspect;
    match (format.has_depth(), format.has_stencil()) {
        (false, false) => Aspect::COLOR,
        (true, false) => Aspect::DEPTH,
        (false, true) => Aspect::STENCIL,
        (true, true) => Aspect::DEPTH | Aspect::STENCIL,
    }
}

/// `count` mip levels of an image, from `first`.
pub(super) fn levels(format: Format, first: u32, count: u32) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspects(format))
        .base_mip_level(first)
        .level_count(count)
        .layer_count(1)
}
