//! A logical device, and handles that it destroys when they are dropped.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::ops::Deref;
use std::rc::Rc;

use ash::prelude::VkResult;
use ash::vk;

use super::adapter::Adapter;
use super::features::{self, FeatureChain};
use super::swiftshader;

pub(super) struct Device {
    raw: ash::Device,
    pub queue: vk::Queue,
    /// The features and extensions that were enabled only because a job asked for them.
    pub requested: BTreeSet<String>,
    pub adapter: Rc<Adapter>,
}

impl Device {
    /// Enables every feature and extension that isomer knows, but for those that wait for a
    /// request. So one device serves nearly all jobs, and a run never depends on earlier ones.
    pub fn new(adapter: Rc<Adapter>, requested: BTreeSet<String>) -> VkResult<Rc<Self>> {
        let mut chain = FeatureChain::new(adapter.minor, &adapter.extensions, |name| {
            adapter.features.contains(name) && (!features::is_on_request(name) || requested.contains(name))
        });
        let known: Vec<&str> = features::known_extensions(adapter.minor, &adapter.extensions).collect();
        let extensions: Vec<CString> = (adapter.extensions.iter())
            .filter(|&name| known.contains(&name.as_str()) || requested.contains(name))
            .flat_map(|name| CString::new(name.as_str()))
            .collect();
        let pointers: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(adapter.queue_family).queue_priorities(&[1.0])];
        let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&pointers);
        info.p_next = chain.head().cast();
        // SAFETY: all that `info` asks for is supported, and all that it points to is alive.
        let create = || unsafe { adapter.instance.raw.create_device(adapter.raw, &info, None) };
        let raw = swiftshader::with_one_thread(adapter.properties.vendor_id, create)?;
        // SAFETY: the device was created with this queue.
        let queue = unsafe { raw.get_device_queue(adapter.queue_family, 0) };
        Ok(Rc::new(Self { raw, queue, requested, adapter }))
    }

    /// Takes charge of a handle that this device has just created.
    pub fn own<T: Destroy>(self: &Rc<Self>, raw: T) -> Owned<T> {
        Owned { raw, device: self.clone() }
    }
}

impl Deref for Device {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every object holds the device, so none is left.
        unsafe { self.raw.destroy_device(None) };
    }
}

pub(super) struct Owned<T: Destroy> {
    raw: T,
    pub device: Rc<Device>,
}

impl<T: Destroy> Owned<T> {
    pub fn raw(&self) -> T {
        self.raw
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is this device's, has no other owner, and is not in use.
        unsafe { self.raw.destroy(&self.device) };
    }
}

pub(super) trait Destroy: Copy {
    /// # Safety
    ///
    /// The handle belongs to `device`, is not in use, and is never used again.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroyed_by {
    ($($handle:ident: $function:ident,)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's promise is all that Vulkan asks.
                unsafe { device.$function(self, None) }
            }
        }
    )*};
}

destroyed_by! {
    Buffer: destroy_buffer,
    BufferView: destroy_buffer_view,
    CommandPool: destroy_command_pool,
    DescriptorPool: destroy_descriptor_pool,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    DeviceMemory: free_memory,
    Fence: destroy_fence,
    Framebuffer: destroy_framebuffer,
    Image: destroy_image,
    ImageView: destroy_image_view,
    Pipeline: destroy_pipeline,
    PipelineLayout: destroy_pipeline_layout,
    RenderPass: destroy_render_pass,
    Sampler: destroy_sampler,
    ShaderModule: destroy_shader_module,
}
