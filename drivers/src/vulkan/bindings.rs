//! Binds a job's resources to one pipeline: its descriptor sets and its framebuffer.

use std::rc::Rc;

use ash::prelude::VkResult;
use ash::vk;
use isomer_job::{Binding, Descriptor, Graphics, ImageView, Job, Pipeline, SamplerId};

use super::device::{Device, Owned};
use super::format;
use super::pipeline::Interface;
use super::resources::{Resource, aspects, image_of, levels};

#[derive(Default)]
pub(super) struct Bindings {
    pub sets: Vec<vk::DescriptorSet>,
    /// In the order of sets, bindings and array elements.
    pub dynamic_offsets: Vec<u32>,
    pub framebuffer: Option<Owned<vk::Framebuffer>>,
    pool: Option<Owned<vk::DescriptorPool>>,
    image_views: Vec<Owned<vk::ImageView>>,
    buffer_views: Vec<Owned<vk::BufferView>>,
    samplers: Vec<Owned<vk::Sampler>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Sampled,
    /// A storage image or an attachment.
    Written,
}

struct Binder<'a> {
    device: &'a Rc<Device>,
    job: &'a Job,
    resources: &'a [Resource],
    made: Bindings,
}

impl Bindings {
    pub fn new(job: &Job, resources: &[Resource], pipeline: &Pipeline, interface: &Interface) -> VkResult<Self> {
        let mut binder = Binder { device: &interface.layout.device, job, resources, made: Self::default() };
        if !pipeline.bindings.is_empty() {
            binder.allocate_sets(pipeline, interface)?;
        }
        for binding in &pipeline.bindings {
            binder.write(binding)?;
        }
        if let (Some(graphics), Some(pass)) = (&pipeline.graphics, &interface.render_pass) {
            binder.framebuffer(graphics, pass.raw())?;
        }
        Ok(binder.made)
    }
}

impl Binder<'_> {
    fn allocate_sets(&mut self, pipeline: &Pipeline, interface: &Interface) -> VkResult<()> {
        let device = self.device;
        let sizes: Vec<_> = (pipeline.bindings.iter())
            .map(|binding| vk::DescriptorPoolSize {
                ty: vk::DescriptorType::from_raw(binding.kind as i32),
                descriptor_count: binding.descriptors.len() as u32,
            })
            .collect();
        let layouts: Vec<_> = interface.set_layouts.iter().map(Owned::raw).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        // SAFETY: there is a binding, so neither count is zero.
        let pool = device.own(unsafe { device.create_descriptor_pool(&info, None) }?);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw()).set_layouts(&layouts);
        // SAFETY: the pool has room for exactly these sets, and frees them with itself.
        self.made.sets = unsafe { device.allocate_descriptor_sets(&info) }?;
        self.made.pool = Some(pool);
        Ok(())
    }

    fn write(&mut self, binding: &Binding) -> VkResult<()> {
        let role = match binding.kind.is_writable() {
            true => Role::Written,
            false => Role::Sampled,
        };
        let (mut buffers, mut texel_buffers, mut images) = (Vec::new(), Vec::new(), Vec::new());
        let image = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        for &descriptor in &binding.descriptors {
            match descriptor {
                Descriptor::Buffer(range) => {
                    buffers.push(vk::DescriptorBufferInfo {
                        buffer: self.resources[range.buffer.0].buffer(),
                        offset: range.offset as u64,
                        range: range.size as u64,
                    });
                    if binding.kind != binding.kind.without_dynamic() {
                        self.made.dynamic_offsets.push(range.dynamic_offset as u32);
                    }
                }
                Descriptor::TexelBuffer { buffer, format: texel } => {
                    let info = vk::BufferViewCreateInfo::default()
                        .buffer(self.resources[buffer.0].buffer())
                        .format(format(texel))
                        .range(vk::WHOLE_SIZE);
                    // SAFETY: the format and the number of texels are vetted.
                    let view = unsafe { self.device.create_buffer_view(&info, None) }?;
                    self.made.buffer_views.push(self.device.own(view));
                    texel_buffers.push(view);
                }
                Descriptor::Image(view) => images.push(image.image_view(self.view(view, role)?)),
                Descriptor::Sampler(sampler) => images.push(image.sampler(self.sampler(sampler)?)),
                Descriptor::CombinedImageSampler(view, sampler) => {
                    let image = image.image_view(self.view(view, role)?);
                    images.push(image.sampler(self.sampler(sampler)?));
                }
            }
        }
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.made.sets[binding.set as usize])
            .dst_binding(binding.binding)
            .descriptor_type(vk::DescriptorType::from_raw(binding.kind as i32));
        let write = match binding.descriptors[0] {
            Descriptor::Buffer(_) => write.buffer_info(&buffers),
            Descriptor::TexelBuffer { .. } => write.texel_buffer_view(&texel_buffers),
            _ => write.image_info(&images),
        };
        // SAFETY: the set's layout was made from this same binding.
        unsafe { self.device.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn view(&mut self, view: ImageView, role: Role) -> VkResult<vk::ImageView> {
        let image = image_of(self.job, view.image);
        let mut range = levels(image.format, view.level, 1);
        if role == Role::Sampled {
            range.level_count = vk::REMAINING_MIP_LEVELS;
            // A shader samples one aspect: the depth, if there are two.
            range.aspect_mask = aspects(image.format.planes().next().unwrap_or(image.format));
        }
        let info = vk::ImageViewCreateInfo::default()
            .image(self.resources[view.image.0].image())
            .view_type(vk::ImageViewType::from_raw(image.dimension as i32))
            .format(format(image.format))
            .subresource_range(range);
        // SAFETY: the view has its image's type and format, and one of its levels.
        let raw = unsafe { self.device.create_image_view(&info, None) }?;
        self.made.image_views.push(self.device.own(raw));
        Ok(raw)
    }

    fn sampler(&mut self, id: SamplerId) -> VkResult<vk::Sampler> {
        let sampler = &self.job[id];
        let [u, v, w] = (sampler.address_modes).map(|m| vk::SamplerAddressMode::from_raw(m as i32));
        let mut info = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::from_raw(sampler.mag_filter as i32))
            .min_filter(vk::Filter::from_raw(sampler.min_filter as i32))
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .border_color(vk::BorderColor::from_raw(sampler.border_color as i32))
            .unnormalized_coordinates(!sampler.normalized_coordinates);
        if sampler.normalized_coordinates {
            info = info.min_lod(sampler.min_lod).max_lod(sampler.max_lod);
        }
        if let Some(op) = sampler.compare {
            info = (info.compare_enable(true)).compare_op(vk::CompareOp::from_raw(op as i32));
        }
        // SAFETY: the sampler is vetted.
        let raw = unsafe { self.device.create_sampler(&info, None) }?;
        self.made.samplers.push(self.device.own(raw));
        Ok(raw)
    }

    fn framebuffer(&mut self, graphics: &Graphics, pass: vk::RenderPass) -> VkResult<()> {
        let views: Vec<_> =
            (graphics.attachments()).map(|view| self.view(view, Role::Written)).collect::<VkResult<_>>()?;
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views)
            .width(graphics.size[0])
            .height(graphics.size[1])
            .layers(1);
        // SAFETY: the render pass was made from the same attachments, and the size is vetted.
        let raw = unsafe { self.device.create_framebuffer(&info, None) }?;
        self.made.framebuffer = Some(self.device.own(raw));
        Ok(())
    }
}
