//! Runs a job: every resource is reset, and then each command is submitted in turn.

use std::rc::Rc;

use isomer_job::{Command, Draw, Graphics, Job, Outputs, ResourceId};
use wgpu::{CommandEncoder, LoadOp};

use super::device::Device;
use super::pipeline::{Compiled, Raw};
use super::resources::{Resources, color_attachment, depth_attachment};
use crate::backend::Failure;

pub(super) fn run(
    device: &Device,
    job: &Job,
    resources: &Resources,
    pipelines: &[Rc<Compiled>],
) -> Result<Outputs, Failure> {
    for (index, resource) in job.resources.iter().enumerate() {
        resources.write(device, ResourceId(index), &resource.bytes)?;
    }
    let read = |id: ResourceId| resources.read(device, id, job[id].bytes.len());
    let mut outputs = vec![Vec::new(); job.outputs.len()];
    for command in &job.commands {
        match *command {
            Command::Dispatch { pipeline, groups } => {
                device.submit(|encoder| dispatch(encoder, &pipelines[pipeline.0], groups))?;
            }
            Command::Draw(call) => {
                let graphics = job[call.pipeline].graphics.as_ref().expect("a checked job draws with graphics");
                device.submit(|encoder| draw(encoder, resources, &pipelines[call.pipeline.0], graphics, call))?;
            }
            Command::Clear { image, value } => resources.clear(device, image, value)?,
            // Through the host, since wgpu copies tightly packed rows nowhere else.
            Command::Copy { from, to } => resources.write(device, to, &read(from)?)?,
            Command::Read(output) => outputs[output.0] = read(job[output].resource)?,
        }
    }
    // A shader that never ends is this run's hang, even if nothing is read after it.
    device.wait()?;
    Ok(outputs.into_iter().collect())
}

/// The two kinds of pass share these methods, but no trait.
macro_rules! bind {
    ($pass:ident, $compiled:ident, $kind:path) => {
        let $kind(pipeline) = &$compiled.raw else {
            unreachable!("a checked job uses each pipeline for its own kind of command");
        };
        $pass.set_pipeline(pipeline);
        for (set, group) in &$compiled.groups {
            $pass.set_bind_group(*set, group, &[]);
        }
        if !$compiled.push_constants.is_empty() {
            $pass.set_immediates(0, &$compiled.push_constants);
        }
    };
}

fn dispatch(encoder: &mut CommandEncoder, compiled: &Compiled, [x, y, z]: [u32; 3]) {
    let mut pass = encoder.begin_compute_pass(&Default::default());
    bind!(pass, compiled, Raw::Compute);
    pass.dispatch_workgroups(x, y, z);
}

fn draw(encoder: &mut CommandEncoder, resources: &Resources, compiled: &Compiled, graphics: &Graphics, call: Draw) {
    let view = |view| resources.one_level(view);
    let colors = graphics.colors_by_location(|color| (view(color.image), color.resolve.map(view)));
    let color_attachments: Vec<_> = (colors.iter())
        .map(|color| {
            let (view, resolve) = color.as_ref()?;
            let attachment = color_attachment(view, LoadOp::Load);
            Some(wgpu::RenderPassColorAttachment { resolve_target: resolve.as_ref(), ..attachment })
        })
        .collect();
    let depth_stencil = graphics.depth_stencil.map(view);
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &color_attachments,
        depth_stencil_attachment: depth_stencil.as_ref().map(|view| depth_attachment(view, LoadOp::Load, LoadOp::Load)),
        ..Default::default()
    });
    bind!(pass, compiled, Raw::Render);
    let port = graphics.viewport;
    pass.set_viewport(port.origin[0], port.origin[1], port.size[0], port.size[1], port.depth[0], port.depth[1]);
    pass.set_scissor_rect(0, 0, graphics.size[0], graphics.size[1]);
    if let Some([front, _]) = graphics.stencil {
        pass.set_stencil_reference(front.reference);
    }
    for (input, slot) in graphics.vertex_inputs.iter().zip(0..) {
        pass.set_vertex_buffer(slot, resources.buffer(input.buffer).slice(..));
    }
    let vertices = call.first..call.first.saturating_add(call.count);
    let instances = call.first_instance..call.first_instance.saturating_add(call.instance_count);
    match call.indices {
        Some(indices) => {
            pass.set_index_buffer(resources.buffer(indices).slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(vertices, 0, instances);
        }
        None => pass.draw(vertices, instances),
    }
}
