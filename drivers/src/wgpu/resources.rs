//! A job's buffers, textures and samplers, and the way of bytes into and out of them.

use std::borrow::Cow;
use std::ops::Range;

use isomer_job::{ClearValue, Dimension, Image, ImageUses, ImageView, Job, Numeric, ResourceId};
use wgpu::{
    Buffer, BufferDescriptor, BufferUsages, Extent3d, LoadOp, Operations, StoreOp, TexelCopyBufferInfo,
    TexelCopyBufferLayout, TexelCopyTextureInfo, Texture, TextureAspect, TextureUsages, TextureView,
};

use super::convert;
use super::device::Device;
use crate::backend::Failure;

/// naga and GLSL round the size of a uniform block up to this, so buffers are padded to it.
pub(super) const BLOCK_ALIGNMENT: usize = 16;

pub(super) struct Resources {
    all: Vec<Resource>,
    pub samplers: Vec<wgpu::Sampler>,
}

enum Resource {
    Buffer(Buffer),
    Texture(Texture, Image),
}

/// One aspect of one mip level.
struct Plane<'a> {
    texture: TexelCopyTextureInfo<'a>,
    extent: Extent3d,
    row_bytes: usize,
    /// Where it lies in the image's bytes.
    bytes: Range<usize>,
}

impl Resources {
    pub fn new(device: &Device, job: &Job) -> Result<Self, Failure> {
        let resource = |id: ResourceId| match job[id].image() {
            Some(image) => Ok(Resource::Texture(texture(device, image, job.image_uses(id))?, *image)),
            None => {
                use BufferUsages as Use;
                let usage = Use::UNIFORM | Use::STORAGE | Use::VERTEX | Use::INDEX | Use::COPY_SRC;
                Ok(Resource::Buffer(buffer(device, job[id].bytes.len().next_multiple_of(BLOCK_ALIGNMENT), usage)))
            }
        };
        let all = (0..job.resources.len()).map(ResourceId).map(resource).collect::<Result<_, Failure>>()?;
        let samplers = (job.samplers.iter())
            .map(|sampler| Ok(device.create_sampler(&convert::sampler(sampler)?)))
            .collect::<Result<_, Failure>>()?;
        device.check()?;
        Ok(Self { all, samplers })
    }

    pub fn buffer(&self, id: ResourceId) -> &Buffer {
        match &self.all[id.0] {
            Resource::Buffer(buffer) => buffer,
            Resource::Texture(..) => unreachable!("a checked job uses only buffers as buffers"),
        }
    }

    pub fn texture(&self, id: ResourceId) -> &Texture {
        match &self.all[id.0] {
            Resource::Texture(texture, _) => texture,
            Resource::Buffer(_) => unreachable!("a checked job uses only images as images"),
        }
    }

    /// The view of an attachment or a storage image.
    pub fn one_level(&self, view: ImageView) -> TextureView {
        let (base_mip_level, mip_level_count) = (view.level, Some(1));
        let descriptor = wgpu::TextureViewDescriptor { base_mip_level, mip_level_count, ..Default::default() };
        self.texture(view.image).create_view(&descriptor)
    }

    pub fn sampled(&self, view: ImageView) -> TextureView {
        let texture = self.texture(view.image);
        let aspect = if texture.format().has_depth_aspect() { TextureAspect::DepthOnly } else { TextureAspect::All };
        texture.create_view(&wgpu::TextureViewDescriptor { base_mip_level: view.level, aspect, ..Default::default() })
    }

    /// Replaces all of a resource's bytes.
    pub fn write(&self, device: &Device, id: ResourceId, bytes: &[u8]) -> Result<(), Failure> {
        match &self.all[id.0] {
            Resource::Buffer(buffer) => {
                let mut padded = Cow::Borrowed(bytes);
                if bytes.len() as u64 != buffer.size() {
                    padded.to_mut().resize(buffer.size() as usize, 0);
                }
                device.queue.write_buffer(buffer, 0, &padded);
            }
            // wgpu copies nothing to these.
            Resource::Texture(_, image)
                if (image.samples > 1 || image.format.has_depth()) && bytes.iter().all(|&byte| byte == 0) =>
            {
                let mut levels = (0..image.mip_levels).map(|level| ImageView { image: id, level });
                levels.try_for_each(|view| self.clear(device, view, ClearValue::Integer([0; 4])))?;
            }
            Resource::Texture(texture, image) => {
                for plane in planes(texture, image) {
                    let layout = plane.layout(plane.row_bytes);
                    device.queue.write_texture(plane.texture, &bytes[plane.bytes], layout, plane.extent);
                }
            }
        }
        device.check()
    }

    /// The `length` bytes of a resource, once all that was submitted has run.
    pub fn read(&self, device: &Device, id: ResourceId, length: usize) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::with_capacity(length);
        match &self.all[id.0] {
            Resource::Buffer(buffer) => {
                let copy = |encoder: &mut wgpu::CommandEncoder, to: &Buffer| {
                    encoder.copy_buffer_to_buffer(buffer, 0, to, 0, None);
                };
                bytes.extend_from_slice(&download(device, buffer.size() as usize, copy)?[..length]);
            }
            Resource::Texture(texture, image) => {
                for plane in planes(texture, image) {
                    let pitch = plane.row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
                    let rows = download(device, plane.bytes.len() / plane.row_bytes * pitch, |encoder, buffer| {
                        let to = TexelCopyBufferInfo { buffer, layout: plane.layout(pitch) };
                        encoder.copy_texture_to_buffer(plane.texture, to, plane.extent);
                    })?;
                    rows.chunks(pitch).for_each(|row| bytes.extend_from_slice(&row[..plane.row_bytes]));
                }
            }
        }
        Ok(bytes)
    }

    pub fn clear(&self, device: &Device, image: ImageView, value: ClearValue) -> Result<(), Failure> {
        let Resource::Texture(texture, Image { format, .. }) = &self.all[image.image.0] else {
            unreachable!("a checked job clears only images");
        };
        let ([r, g, b, a], depth, stencil) = match value {
            ClearValue::Float(color) => (color.map(f64::from), 0.0, 0),
            ClearValue::Integer(color) if format.channels()[0].numeric == Numeric::Sint => {
                (color.map(|bits| bits.cast_signed().into()), 0.0, 0)
            }
            ClearValue::Integer(color) => (color.map(f64::from), 0.0, 0),
            ClearValue::DepthStencil { depth, stencil } => ([0.0; 4], depth, stencil),
        };
        let (view, is_color) = (&self.one_level(image), texture.format().has_color_aspect());
        let color = is_color.then(|| Some(color_attachment(view, LoadOp::Clear(wgpu::Color { r, g, b, a }))));
        let depth_stencil = (!is_color).then(|| depth_attachment(view, LoadOp::Clear(depth), LoadOp::Clear(stencil)));
        device.submit(|encoder| {
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: color.as_slice(),
                depth_stencil_attachment: depth_stencil,
                ..Default::default()
            });
        })
    }
}

pub(super) fn color_attachment(view: &TextureView, load: LoadOp<wgpu::Color>) -> wgpu::RenderPassColorAttachment<'_> {
    let ops = Operations { load, store: StoreOp::Store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}

pub(super) fn depth_attachment(
    view: &TextureView,
    depth: LoadOp<f32>,
    stencil: LoadOp<u32>,
) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let (format, store) = (view.texture().format(), StoreOp::Store);
    wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: format.has_depth_aspect().then_some(Operations { load: depth, store }),
        stencil_ops: format.has_stencil_aspect().then_some(Operations { load: stencil, store }),
    }
}

fn buffer(device: &Device, size: usize, usage: BufferUsages) -> Buffer {
    let usage = usage | BufferUsages::COPY_DST;
    device.create_buffer(&BufferDescriptor { label: None, size: size as u64, usage, mapped_at_creation: false })
}

fn texture(device: &Device, image: &Image, uses: ImageUses) -> Result<Texture, Failure> {
    let mut usage = TextureUsages::empty();
    usage.set(TextureUsages::COPY_SRC | TextureUsages::COPY_DST, image.samples == 1);
    usage.set(TextureUsages::TEXTURE_BINDING, uses.sampled);
    usage.set(TextureUsages::STORAGE_BINDING, uses.storage);
    usage.set(TextureUsages::RENDER_ATTACHMENT, uses.attachment || image.samples > 1 || image.format.has_depth());
    Ok(device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: extent(image.size),
        mip_level_count: image.mip_levels,
        sample_count: image.samples,
        dimension: match image.dimension {
            Dimension::D1 => wgpu::TextureDimension::D1,
            Dimension::D2 => wgpu::TextureDimension::D2,
            Dimension::D3 => wgpu::TextureDimension::D3,
        },
        format: convert::texture_format(image.format)?,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }))
}

fn extent([width, height, depth_or_array_layers]: [u32; 3]) -> Extent3d {
    Extent3d { width, height, depth_or_array_layers }
}

fn planes<'a>(texture: &'a Texture, image: &Image) -> Vec<Plane<'a>> {
    let plane = |(mip_level, format, bytes): (u32, isomer_job::Format, Range<usize>)| {
        let aspect = match (format.has_depth(), format.has_stencil()) {
            (true, _) => TextureAspect::DepthOnly,
            (_, true) => TextureAspect::StencilOnly,
            _ => TextureAspect::All,
        };
        let extent = extent(image.level_size(mip_level));
        let texture = TexelCopyTextureInfo { mip_level, aspect, ..texture.as_image_copy() };
        Plane { texture, extent, row_bytes: format.size() * extent.width as usize, bytes }
    };
    image.planes().map(plane).collect()
}

impl Plane<'_> {
    fn layout(&self, pitch: usize) -> TexelCopyBufferLayout {
        TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch as u32), rows_per_image: Some(self.extent.height) }
    }
}

/// What `copy` puts in a new buffer of `size` bytes.
fn download(
    device: &Device,
    size: usize,
    copy: impl FnOnce(&mut wgpu::CommandEncoder, &Buffer),
) -> Result<wgpu::BufferView, Failure> {
    let staging = buffer(device, size, BufferUsages::MAP_READ);
    device.submit(|encoder| copy(encoder, &staging))?;
    // A failure to map shows below.
    staging.map_async(wgpu::MapMode::Read, .., |_| ());
    device.wait()?;
    staging.get_mapped_range(..).map_err(|error| Failure::DeviceLost(error.to_string()))
}
