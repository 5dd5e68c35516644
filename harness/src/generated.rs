//! Makes a job of a generated program.

use std::sync::OnceLock;

use isomer_fuzzcore::programs::{
    self, Attribute, Buffer, ImageUsage, Launch, Program, Sampling, Scalar, ScalarKind, Usage, Wrap,
};
use isomer_fuzzcore::{Profile, Seed};
use isomer_job::{
    AddressMode, Binding, BorderColor, ColorAttachment, Command, CompareOp, Descriptor, DescriptorKind, Dimension,
    Draw, Field, Format, Graphics, Image, InputRate, Job, Layout, Numeric, Origin, Pipeline, PipelineStage, Resource,
    ResourceId, Sampler, Shader, ShaderId, Shape, Stage, Topology, VertexInput, draw_full_screen, passthrough, relay,
};

use crate::Subject;

impl Subject {
    /// The job `generated-SEED`, which depends on nothing but the seed and the profile.
    pub fn generated(seed: u64, profile: Profile) -> Subject {
        let program = Program::generate(Seed(seed), profile);
        let (job, shader) = job_of(format!("generated-{seed}"), &program);
        let mut subject = Subject::of(job, vec![(shader, OnceLock::new())]);
        subject.is_generated = true;
        subject
    }
}

fn job_of(name: String, program: &Program) -> (Job, ShaderId) {
    let mut job = Job { name: name.clone(), ..Job::default() };
    let shader = job.add_shader(Shader { name: name.clone(), words: program.module.to_words(), origin: Origin::Spirv });
    let stage = match program.launch {
        Launch::Compute { .. } => Stage::Compute,
        Launch::Fragment { .. } => Stage::Fragment,
        Launch::Vertex { .. } => Stage::Vertex,
    };
    let stage = PipelineStage { specialization: program.specialization.clone(), ..PipelineStage::new(stage, shader) };
    let mut pipeline = Pipeline { push_constants: program.push_constants.clone(), ..Pipeline::new(name, vec![stage]) };
    let mut outputs = Vec::new();
    for buffer in &program.buffers {
        let resource = job.add_resource(resource_of(buffer));
        let kind =
            if buffer.usage == Usage::Uniform { DescriptorKind::UniformBuffer } else { DescriptorKind::StorageBuffer };
        append(&mut pipeline, buffer.binding, kind, job.whole_buffer(resource));
        outputs.extend((buffer.usage == Usage::Output).then_some(resource));
    }
    for image in &program.images {
        let resource = add_image(&mut job, &mut pipeline, image);
        outputs.extend(image.is_output().then_some(resource));
    }
    match program.launch {
        Launch::Compute { groups } => {
            let pipeline = job.add_pipeline(pipeline);
            job.commands.push(Command::Dispatch { pipeline, groups: [groups, 1, 1] });
        }
        Launch::Fragment { side, attachments } => {
            let graphics = add_attachments(&mut job, side, attachments, &mut outputs);
            pipeline.stages.push(PipelineStage::new(Stage::Vertex, job.add_shader(passthrough())));
            draw_full_screen(&mut job, pipeline, graphics, None).expect("one rectangle is within every limit");
        }
        Launch::Vertex { side, attachments } => {
            let graphics = add_attachments(&mut job, side, attachments, &mut outputs);
            let inputs =
                [&corners(side)].into_iter().chain(&program.attributes).map(|it| add_input(&mut job, it)).collect();
            pipeline.graphics = Some(Graphics { topology: Topology::TriangleList, vertex_inputs: inputs, ..graphics });
            pipeline.stages.push(PipelineStage::new(Stage::Fragment, job.add_shader(relay(attachments))));
            let pipeline = job.add_pipeline(pipeline);
            job.commands.push(Command::Draw(Draw::once(pipeline, 3 * side * side)));
        }
    }
    // The last output is the one that `isomer exec --out` saves.
    for &output in outputs.iter().rev() {
        job.read_back(output);
    }
    (job, shader)
}

/// A second descriptor makes the binding an array.
fn append(pipeline: &mut Pipeline, binding: u32, kind: DescriptorKind, descriptor: Descriptor) {
    let mut descriptors = pipeline.binding(0, binding).map_or_default(|earlier| earlier.descriptors.clone());
    descriptors.push(descriptor);
    pipeline.bind(Binding { set: 0, binding, kind, descriptors });
}

fn add_attachments(job: &mut Job, side: u32, count: u32, outputs: &mut Vec<ResourceId>) -> Graphics {
    let (mut graphics, image) = (Graphics::new([side; 2]), Image::plain(format(Scalar::U32, 4), side, side));
    for location in 0..count {
        let (name, bytes) = (format!("color{location}"), vec![0; image.byte_len()]);
        let attachment = job.add_resource(Resource { name, shape: Shape::Image(image), bytes });
        graphics.colors.push(ColorAttachment { location, image: attachment.into(), resolve: None });
        outputs.push(attachment);
    }
    graphics
}

/// A triangle around the centre of each pixel, with its corners on the coarsest grid that a device may have.
fn corners(side: u32) -> Attribute {
    let pixels = (0..side * side).map(|pixel| [pixel % side, pixel / side]);
    let corners = pixels.flat_map(|[x, y]| [[1, 1], [4, 1], [1, 4]].map(|[right, down]| [4 * x + right, 4 * y + down]));
    let bytes = corners.flatten().flat_map(|quarters| (quarters as f32 / (2 * side) as f32 - 1.0).to_le_bytes());
    Attribute { location: 0, channel: Scalar::F32, channels: 2, bytes: bytes.collect() }
}

fn add_input(job: &mut Job, &Attribute { location, channel, channels, ref bytes }: &Attribute) -> VertexInput {
    let format = format(channel, channels);
    let buffer = job.add_resource(packed(format!("attribute{location}"), format, bytes));
    VertexInput { location, buffer, format, offset: 0, stride: format.size() as u32, rate: InputRate::Vertex }
}

fn packed(name: String, format: Format, bytes: &[u8]) -> Resource {
    let layout = Layout::array(format, format.size(), bytes.len() / format.size());
    Resource { name, shape: Shape::Buffer(layout), bytes: bytes.into() }
}

fn add_image(job: &mut Job, pipeline: &mut Pipeline, image: &programs::Image) -> ResourceId {
    let format = if image.is_depth() { Format::D32_SFLOAT } else { format(image.channel, image.channels) };
    let mut resource = packed(image.name.into(), format, &image.bytes);
    if let ImageUsage::Sampled(_) | ImageUsage::Storage = image.usage {
        resource.shape = Shape::Image(Image {
            format,
            dimension: [Dimension::D1, Dimension::D2, Dimension::D3][image.size.len() - 1],
            size: [0, 1, 2].map(|axis| image.size.get(axis).copied().unwrap_or(1)),
            mip_levels: image.levels,
            samples: 1,
        });
    }
    let resource = job.add_resource(resource);
    let (view, texels) = (resource.into(), Descriptor::TexelBuffer { buffer: resource, format });
    let (kind, descriptor) = match image.usage {
        ImageUsage::UniformTexels => (DescriptorKind::UniformTexelBuffer, texels),
        ImageUsage::StorageTexels => (DescriptorKind::StorageTexelBuffer, texels),
        ImageUsage::Storage => (DescriptorKind::StorageImage, Descriptor::Image(view)),
        ImageUsage::Sampled(sampling) if sampling.is_combined => {
            let sampler = job.add_sampler(sampler_of(image, sampling));
            (DescriptorKind::CombinedImageSampler, Descriptor::CombinedImageSampler(view, sampler))
        }
        ImageUsage::Sampled(sampling) => {
            if pipeline.binding(0, image.binding + 1).is_none() {
                let sampler = Descriptor::Sampler(job.add_sampler(sampler_of(image, sampling)));
                append(pipeline, image.binding + 1, DescriptorKind::Sampler, sampler);
            }
            (DescriptorKind::SampledImage, Descriptor::Image(view))
        }
    };
    append(pipeline, image.binding, kind, descriptor);
    resource
}

fn sampler_of(image: &programs::Image, Sampling { wrap, compare, .. }: Sampling) -> Sampler {
    let (mode, border) = match wrap {
        Wrap::Repeat => (AddressMode::Repeat, 0),
        Wrap::Mirror => (AddressMode::MirroredRepeat, 0),
        Wrap::Clamp => (AddressMode::ClampToEdge, 0),
        Wrap::Border(color) => (AddressMode::ClampToBorder, 2 * color + u32::from(image.channel.is_integer())),
    };
    Sampler {
        address_modes: [mode; 3],
        border_color: BorderColor::ALL[border as usize],
        compare: compare.map(|op| CompareOp::ALL[op as usize]),
        max_lod: image.levels as f32,
        ..Sampler::default()
    }
}

fn resource_of(buffer: &Buffer) -> Resource {
    let (stride, count) = (buffer.stride, buffer.bytes.len() / buffer.stride);
    let fields =
        buffer.scalars.iter().map(|&(offset, scalar)| Field { offset, format: format(scalar, 1), stride, count });
    Resource {
        name: buffer.name.into(),
        shape: Shape::Buffer(Layout { fields: fields.collect() }),
        bytes: buffer.bytes.clone(),
    }
}

fn format(scalar: Scalar, components: u32) -> Format {
    let numeric = match scalar.kind {
        ScalarKind::Float => Numeric::Sfloat,
        ScalarKind::Signed => Numeric::Sint,
        ScalarKind::Unsigned | ScalarKind::Bool => Numeric::Uint,
    };
    Format::vector(numeric, scalar.bits, components as usize).expect("Vulkan has a format for every vector")
}

#[cfg(test)]
pub(crate) mod tests {
    //! `ISOMER_SEEDS=FIRST..END` runs other seeds, or more.

    use std::ops::Range;

    use isomer_fuzzcore::{Features, Reader};
    use isomer_interp::{Options, bound, run};
    use isomer_job::{Goal, Validity, validate};

    use super::*;

    pub(crate) fn seeds(usual: Range<u64>) -> Range<u64> {
        let given = std::env::var("ISOMER_SEEDS").ok();
        let ends = given.as_deref().map(|text| text.split_once("..").expect("seeds are given as FIRST..END"));
        ends.map_or(usual, |(first, end)| first.parse().unwrap()..end.parse().unwrap())
    }

    fn jobs(usual: Range<u64>) -> impl Iterator<Item = Job> {
        seeds(usual).map(|seed| {
            let reader = if seed % 5 == 0 { Reader::Naga } else { Reader::SpirV };
            Job::clone(&Subject::generated(seed, Profile { reader, features: Features::ALL }).job)
        })
    }

    pub(crate) fn assert_none_of(faults: impl Iterator<Item = String>) {
        let faults: Vec<_> = faults.take(40).collect();
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    #[test]
    fn generated_jobs_are_valid() {
        assert_none_of(jobs(0..400).filter_map(|job| match validate(&job.shaders[0].words).unwrap() {
            Validity::Valid => None,
            Validity::Invalid(complaint) => Some(format!("{}: {complaint}", job.name)),
        }));
    }

    /// Why a job's outputs are not all certain.
    fn doubt(job: &Job) -> Option<String> {
        let done = match bound(job.view(), &Options::default()) {
            Ok(done) => done,
            Err(failure) => return Some(failure.to_string()),
        };
        let census = done.outputs.census(job);
        if census.bounded + census.unstable > 0 || done.may_stray || done.cost.loop_iterations > 8000 {
            return Some(format!("{census:?}, {:?}", done.cost));
        }
        let outputs =
            |subgroup_size| run(job.view(), &Options { subgroup_size, ..Options::default() }).map(|done| done.outputs);
        let differs = done.uses_subgroups && [4, 64].into_iter().any(|size| outputs(size).ok() != outputs(32).ok());
        differs.then(|| "it depends on the size of subgroups".into())
    }

    #[test]
    fn generated_jobs_have_one_right_answer() {
        assert_none_of(jobs(0..1500).filter_map(|job| Some(format!("{}: {}", job.name, doubt(&job)?))));
    }

    #[test]
    fn generated_jobs_can_be_written_as_amber_scripts() {
        let refusal = |job: Job| Some(format!("{}: {}", job.name, job.to_amber(&[], Goal::Runs).err()?));
        assert_none_of(jobs(0..400).filter_map(refusal));
    }

    #[test]
    fn generated_jobs_are_stored_and_read_back_unchanged() {
        for job in jobs(0..200) {
            assert_eq!(Job::from_json(&job.to_json()).unwrap(), job);
        }
    }
}
