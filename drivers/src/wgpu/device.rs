//! An open device, and what its errors mean for a run.

use std::error::Error;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use isomer_job::Requirements;
use wgpu::{Adapter, CommandEncoder, DeviceDescriptor, Features, PollError, PollType, Queue};

use crate::backend::{Failure, require};
use crate::vulkan;

/// What a job file may ask for because wgpu itself refuses its use where the device lacks it.
const LEFT_TO_WGPU: &str = "depthBiasClamp depthClamp dualSrcBlend fillModeNonSolid fragmentStoresAndAtomics \
    independentBlend sampleRateShading shaderBufferInt64Atomics shaderClipDistance shaderFloat16 shaderFloat64 \
    shaderInt16 shaderInt64 shaderStorageImageExtendedFormats storageBuffer16BitAccess \
    uniformAndStorageBuffer16BitAccess vertexPipelineStoresAndAtomics VK_KHR_16bit_storage \
    VK_KHR_shader_float16_int8 VK_KHR_shader_non_semantic_info VK_KHR_spirv_1_4 \
    VK_KHR_storage_buffer_storage_class VK_KHR_zero_initialize_workgroup_memory";

/// Refuses a job whose file asks for what wgpu has no word for.
pub(super) fn vet(wanted: &Requirements) -> Result<(), Failure> {
    let mut names = wanted.features.iter().chain(&wanted.properties).chain(&wanted.device_extensions);
    names.try_for_each(|name| require(LEFT_TO_WGPU.split(' ').any(|known| known == name), || name.clone()))
}

pub(super) struct Device {
    raw: wgpu::Device,
    pub queue: Queue,
    trouble: Trouble,
}

/// The first error since the last check. The later ones follow from it.
#[derive(Clone, Default)]
struct Trouble(Arc<Mutex<Option<Failure>>>);

impl Trouble {
    fn slot(&self) -> MutexGuard<'_, Option<Failure>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Device {
    /// With all that the adapter offers, so that one device serves every job.
    pub fn new(adapter: &Adapter) -> Result<Self, String> {
        let unwanted = Features::all_experimental_mask() | Features::MAPPABLE_PRIMARY_BUFFERS | Features::DEBUG_PRINTF;
        let descriptor = DeviceDescriptor {
            required_features: adapter.features() - unwanted,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..DeviceDescriptor::default()
        };
        let request = || pollster::block_on(adapter.request_device(&descriptor));
        let (raw, queue) =
            vulkan::with_one_thread(adapter.get_info().vendor, request).map_err(|error| explain(&error))?;
        let trouble = Trouble::default();
        let (on_error, on_loss) = (trouble.clone(), trouble.clone());
        raw.on_uncaptured_error(Arc::new(move |error| {
            on_error.slot().get_or_insert_with(|| failure(&error));
        }));
        raw.set_device_lost_callback(move |_, message| *on_loss.slot() = Some(Failure::DeviceLost(message)));
        Ok(Self { raw, queue, trouble })
    }

    /// Gives the first error since the last call.
    pub fn check(&self) -> Result<(), Failure> {
        self.trouble.slot().take().map_or(Ok(()), Err)
    }

    /// Drops an error that a run left behind when it stopped for another reason.
    pub fn forget_error(&self) {
        self.trouble.slot().take_if(|failure| !matches!(failure, Failure::DeviceLost(_)));
    }

    /// Submits what `record` records, after all earlier writes through the queue.
    pub fn submit(&self, record: impl FnOnce(&mut CommandEncoder)) -> Result<(), Failure> {
        let mut encoder = self.create_command_encoder(&Default::default());
        record(&mut encoder);
        let commands = encoder.finish();
        self.check()?;
        self.queue.submit([commands]);
        self.check()
    }

    /// Waits for all that was submitted, for as long as that takes: the time limit is the parent's.
    pub fn wait(&self) -> Result<(), Failure> {
        while matches!(self.poll(PollType::wait_indefinitely()), Err(PollError::Timeout)) {}
        self.check()
    }
}

impl Deref for Device {
    type Target = wgpu::Device;

    fn deref(&self) -> &wgpu::Device {
        &self.raw
    }
}

fn failure(error: &wgpu::Error) -> Failure {
    match error {
        wgpu::Error::OutOfMemory { .. } => Failure::Unsupported("more memory".into()),
        wgpu::Error::Validation { source, .. } => {
            Failure::Unsupported(format!("what wgpu refuses: {}", explain(source.as_ref())))
        }
        wgpu::Error::Internal { source, .. } => {
            let text = explain(source.as_ref());
            // wgpu gives a refusal by naga's writer and a GLSL compiler's log alike, as text.
            let said = text.split_once("shader: ").map_or(text.as_str(), |(_, said)| said);
            match said.to_lowercase().contains("error") {
                true => Failure::CompileError(said.into()),
                false => refused_by_naga(said),
            }
        }
    }
}

pub(super) fn refused_by_naga(why: &str) -> Failure {
    Failure::Unsupported(format!("what naga refuses: {why}"))
}

/// An error and its causes.
pub(super) fn explain(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(|error| error.to_string().trim().to_owned()).collect::<Vec<_>>().join(": ")
}
