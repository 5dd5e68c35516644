//! Asks a driver for its IR and machine code, through `VK_KHR_pipeline_executable_properties`.

use std::ptr;

use ash::khr::pipeline_executable_properties;
use ash::prelude::VkResult;
use ash::vk;

use super::describe::text;
use super::device::Owned;
use crate::DriverCode;

/// The feature that a device must have.
pub(crate) const CODE_FEATURE: &str = "pipelineExecutableInfo";

/// The flags that a pipeline must have been created with.
pub(super) const CAPTURE: vk::PipelineCreateFlags = vk::PipelineCreateFlags::from_raw(
    vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR.as_raw()
        | vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR.as_raw(),
);

type Extension = pipeline_executable_properties::Device;

/// Adds to `code` what `pipeline` has for `stages`, with `prefix` before each title.
pub(super) fn list(
    pipeline: &Owned<vk::Pipeline>,
    stages: vk::ShaderStageFlags,
    prefix: &str,
    code: &mut DriverCode,
) -> VkResult<()> {
    let extension = Extension::new(&pipeline.device.adapter.instance.raw, &pipeline.device);
    let info = vk::PipelineInfoKHR::default().pipeline(pipeline.raw());
    // SAFETY: the device has the feature, and the pipeline is its own.
    let executables = unsafe { extension.get_pipeline_executable_properties(&info) }?;
    for (executable, index) in executables.iter().zip(0..).filter(|(each, _)| each.stages.intersects(stages)) {
        let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.raw()).executable_index(index);
        let mut sections = representations(&extension, &info)?;
        sections.push(("Statistics".into(), statistics(&extension, &info)?));
        for (name, contents) in sections.iter().filter(|(_, contents)| !contents.trim().is_empty()) {
            code.push(&format!("{prefix}{}: {name}", text(executable.name_as_c_str())), contents);
        }
    }
    Ok(())
}

/// The name and the contents of each that is text.
fn representations(extension: &Extension, info: &vk::PipelineExecutableInfoKHR) -> VkResult<Vec<(String, String)>> {
    // SAFETY: the executable exists, and its pipeline captured these. With no data pointers, only sizes are written.
    let mut all = unsafe { extension.get_pipeline_executable_internal_representations(info) }?;
    let mut buffers: Vec<_> = all.iter().map(|each| vec![0_u8; each.data_size]).collect();
    for (each, buffer) in all.iter_mut().zip(&mut buffers) {
        each.p_data = if buffer.is_empty() { ptr::null_mut() } else { buffer.as_mut_ptr().cast() };
    }
    let (fill, mut count) = (extension.fp().get_pipeline_executable_internal_representations_khr, all.len() as u32);
    // SAFETY: `all` has `count` structures, and each points to as many bytes as it says.
    unsafe { fill(extension.device(), info, &mut count, all.as_mut_ptr()) }.result()?;
    let texts = all.iter().zip(&buffers).filter(|(each, _)| each.is_text == vk::TRUE);
    let contents = |bytes| String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned();
    Ok(texts.map(|(each, bytes)| (text(each.name_as_c_str()), contents(bytes))).collect())
}

fn statistics(extension: &Extension, info: &vk::PipelineExecutableInfoKHR) -> VkResult<String> {
    use vk::PipelineExecutableStatisticFormatKHR as Format;
    let line = |statistic: &vk::PipelineExecutableStatisticKHR| {
        // SAFETY: the format names the member that is set, and any bits are a value of each.
        let value = unsafe {
            match statistic.format {
                Format::BOOL32 => (statistic.value.b32 == vk::TRUE).to_string(),
                Format::INT64 => statistic.value.i64.to_string(),
                Format::FLOAT64 => statistic.value.f64.to_string(),
                _ => statistic.value.u64.to_string(),
            }
        };
        format!("{}: {value}\n", text(statistic.name_as_c_str()))
    };
    // SAFETY: the executable exists, and its pipeline captured these.
    Ok(unsafe { extension.get_pipeline_executable_statistics(info) }?.iter().map(line).collect())
}
