//! Reads a GraphicsFuzz shader job: a JSON file of inputs beside its shaders.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Number, Value};
use spirv::StorageClass;

use super::geometry::{add_blank_image, draw_full_screen};
use super::names::Name;
use super::shader::{self, Reflected};
use super::{Cause, Files, LoadError, Text, checked, supplied};
use crate::reflect::{Module, Type};
use crate::{
    Binding, ColorAttachment, Command, Descriptor, DescriptorKind, Format, Graphics, Image, Job, Layout, Numeric,
    Pipeline, PipelineStage, Resource, Sampler, Shape, Stage, limits,
};

const DEFAULT_SIZE: u32 = 256;
/// In std140, array elements and matrix columns are this far apart.
const STD140_STRIDE: usize = 16;

#[derive(Deserialize)]
struct Uniform {
    func: String,
    #[serde(default)]
    args: Vec<Number>,
    binding: Option<u32>,
    #[serde(default)]
    push_constant: bool,
    texture: Option<String>,
}

#[derive(Deserialize)]
struct Compute {
    num_groups: [u32; 3],
    buffer: StorageBuffer,
}

#[derive(Deserialize)]
struct StorageBuffer {
    binding: u32,
    fields: Vec<StorageField>,
}

#[derive(Deserialize)]
struct StorageField {
    #[serde(rename = "type")]
    ty: String,
    data: Vec<Number>,
}

#[derive(Deserialize)]
struct Framebuffer {
    width: u32,
    height: u32,
}

#[derive(Deserialize)]
struct Grid {
    dimensions: [std::num::NonZeroU32; 2],
}

type Entries = BTreeMap<String, Value>;

pub fn read(files: &dyn Files, json: &Name, shaders: Vec<Name>) -> Result<Job, LoadError> {
    let file = files.text(&json.path)?;
    let entries = parse(&file)?;
    if entries.get("format").is_some_and(Value::is_number) && entries.contains_key("job") {
        return Job::from_json(&file.text).map_err(|error| file.error(error));
    }
    let shaders = shaders.iter().map(|name| shader::read(files, &name.path)).collect::<Result<_, _>>()?;
    lower(json.job_name(), entries, shaders).and_then(checked).map_err(|cause| file.error(cause))
}

fn parse(file: &Text) -> Result<Entries, LoadError> {
    serde_json::from_str(&file.text).map_err(|error| file.error_at(error.line().max(1), error.to_string()))
}

fn take<T: DeserializeOwned>(entries: &mut Entries, key: &str) -> Result<Option<T>, String> {
    entries.remove(key).map(serde_json::from_value).transpose().map_err(|error| format!("in `{key}`: {error}"))
}

fn lower(name: String, mut entries: Entries, shaders: Vec<Reflected>) -> Result<Job, Cause> {
    let compute: Option<Compute> = take(&mut entries, "$compute")?;
    let mut job = Job { name: name.clone(), ..Job::default() };
    let mut pipeline = Pipeline::new(name.clone(), Vec::new());
    let (main, stages): (_, &[Stage]) = match compute {
        Some(_) => (Stage::Compute, &[Stage::Compute]),
        None => (Stage::Fragment, &[Stage::Fragment, Stage::Vertex]),
    };
    let mut modules = Vec::new();
    for &stage in stages {
        let has_stage = |found: &&Reflected| found.module.entry_points.iter().any(|entry| entry.stage == Some(stage));
        let shader = match shaders.iter().find(has_stage) {
            Some(found) => {
                modules.push(&found.module);
                found.shader.clone()
            }
            None if stage == main => {
                let hint = if compute.is_none() { "; a compute job needs the key `$compute`" } else { "" };
                let extension = stage.extension();
                return Err(format!(
                    "found no {stage} shader `{name}.{extension}.spv` or `{name}.{extension}` beside it{hint}"
                )
                .into());
            }
            None => supplied::vertex_shader_for(modules[0], "main")?,
        };
        pipeline.stages.push(PipelineStage::new(stage, job.add_shader(shader)));
    }

    let labels: Vec<String> = entries.keys().filter(|key| !key.starts_with('$')).cloned().collect();
    for label in labels {
        let uniform = take(&mut entries, &label)?.expect("the label is a key");
        add_uniform(&mut job, &mut pipeline, &modules, &label, uniform)
            .map_err(|cause| format!("in `{label}`: {cause}"))?;
    }

    let output = if let Some(Compute { num_groups, buffer }) = compute {
        let resource = storage_buffer(&buffer).map_err(|cause| format!("in `$compute`: {cause}"))?;
        let output = job.add_resource(resource);
        bind(&mut pipeline, buffer.binding, DescriptorKind::StorageBuffer, job.whole_buffer(output))?;
        let pipeline = job.add_pipeline(pipeline);
        job.commands.push(Command::Dispatch { pipeline, groups: num_groups });
        output
    } else {
        let Framebuffer { width, height } =
            take(&mut entries, "$framebuffer")?.unwrap_or(Framebuffer { width: DEFAULT_SIZE, height: DEFAULT_SIZE });
        let cells = take::<Grid>(&mut entries, "$grid")?.map(|grid| grid.dimensions.map(u32::from));
        let output = add_blank_image(&mut job, "framebuffer", Image::plain(Format::B8G8R8A8_UNORM, width, height))?;
        let mut graphics = Graphics::new([width, height]);
        graphics.colors.push(ColorAttachment { location: 0, image: output.into(), resolve: None });
        draw_full_screen(&mut job, pipeline, graphics, cells)?;
        output
    };
    job.read_back(output);
    Ok(job)
}

fn bind(pipeline: &mut Pipeline, binding: u32, kind: DescriptorKind, descriptor: Descriptor) -> Result<(), String> {
    match pipeline.bind(Binding { set: 0, binding, kind, descriptors: vec![descriptor] }) {
        Some(_) => Err(format!("binding {binding} is given twice")),
        None => Ok(()),
    }
}

fn add_uniform(
    job: &mut Job,
    pipeline: &mut Pipeline,
    modules: &[&Module],
    label: &str,
    uniform: Uniform,
) -> Result<(), Cause> {
    let binding = match (uniform.binding, uniform.push_constant) {
        (None, false) => return Err("it needs a `binding` or `\"push_constant\": true`".into()),
        (Some(_), true) => return Err("it cannot have a `binding` and be a push constant".into()),
        (binding, _) => binding,
    };
    if matches!(uniform.func.as_str(), "sampler2D" | "sampler3D") {
        let (Some(binding), Some("DEFAULT")) = (binding, uniform.texture.as_deref()) else {
            return Err("a sampler needs a `binding` and `\"texture\": \"DEFAULT\"`".into());
        };
        let image = job.add_resource(default_texture(label)).into();
        let descriptor = Descriptor::CombinedImageSampler(image, job.add_sampler(Sampler::default()));
        return Ok(bind(pipeline, binding, DescriptorKind::CombinedImageSampler, descriptor)?);
    }
    let Uniform { func, args, .. } = uniform;
    let (format, columns, is_array) = uniform_type(&func).ok_or_else(|| format!("unknown func `{func}`"))?;
    let per_value = columns * format.channels().len();
    if args.is_empty() || args.len() % per_value != 0 || (!is_array && args.len() != per_value) {
        let some = if is_array { "a multiple of " } else { "" };
        return Err(format!("`{func}` takes {some}{per_value} args, not {}", args.len()).into());
    }
    check_numeric(modules, binding, format)?;
    let buffer = pack(label, format, if is_array { STD140_STRIDE } else { format.size() }, args.iter())?;
    match binding {
        Some(binding) => {
            let buffer = job.add_resource(buffer);
            bind(pipeline, binding, DescriptorKind::UniformBuffer, job.whole_buffer(buffer))?;
        }
        None if pipeline.push_constants.is_empty() => pipeline.push_constants = buffer.bytes,
        None => return Err("a job can have only one push constant".into()),
    }
    Ok(())
}

/// The vector that a `func` sets, how many of them make one value, and whether values are padded.
fn uniform_type(func: &str) -> Option<(Format, usize, bool)> {
    let digit = |byte: u8| matches!(byte, b'1'..=b'4').then(|| usize::from(byte - b'0'));
    let rest = func.strip_prefix("glUniform")?;
    if let Some(shape) = rest.strip_prefix("Matrix") {
        let (columns, rows) = match *shape.strip_suffix("fv")?.as_bytes() {
            [side @ b'2'..=b'4'] => (side, side),
            [columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (columns, rows),
            _ => return None,
        };
        return Some((Format::vector(Numeric::Sfloat, 32, digit(rows)?)?, digit(columns)?, true));
    }
    let (components, suffix) = rest.as_bytes().split_first()?;
    let numeric = match suffix.strip_suffix(b"v").unwrap_or(suffix) {
        b"f" => Numeric::Sfloat,
        b"i" => Numeric::Sint,
        b"ui" => Numeric::Uint,
        _ => return None,
    };
    Some((Format::vector(numeric, 32, digit(*components)?)?, 1, suffix.ends_with(b"v")))
}

/// Refuses floats for a block of integers and the reverse, whose bits would be nonsense.
fn check_numeric(modules: &[&Module], binding: Option<u32>, format: Format) -> Result<(), String> {
    for variable in modules.iter().flat_map(|module| &module.variables) {
        let is_target = match variable.slot() {
            Some(slot) => {
                (slot.kind, slot.set, Some(slot.binding)) == (Some(DescriptorKind::UniformBuffer), 0, binding)
            }
            None => binding.is_none() && variable.storage_class == StorageClass::PushConstant,
        };
        if let (true, [member]) = (is_target, variable.ty.members())
            && let Type::Vector(vector) | Type::Matrix { column: vector, .. } = member.ty.innermost()
            && (vector.numeric == Numeric::Sfloat) == format.is_integer()
        {
            let (given, wanted) = if format.is_integer() { ("integers", "floats") } else { ("floats", "integers") };
            return Err(format!("it gives {given}, but the shader's `{}` holds {wanted}", variable.name));
        }
    }
    Ok(())
}

fn storage_buffer(buffer: &StorageBuffer) -> Result<Resource, Cause> {
    let ty = buffer.fields.first().ok_or("the buffer has no fields")?.ty.as_str();
    if let Some(other) = buffer.fields.iter().find(|field| field.ty != ty) {
        return Err(format!("all fields must have one type, but there are `{ty}` and `{}`", other.ty).into());
    }
    let (numeric, components) = match ty.as_bytes() {
        b"int" => (Numeric::Sint, 1),
        b"uint" => (Numeric::Uint, 1),
        b"float" => (Numeric::Sfloat, 1),
        [b'i', b'v', b'e', b'c', size @ b'2'..=b'4'] => (Numeric::Sint, size - b'0'),
        [b'u', b'v', b'e', b'c', size @ b'2'..=b'4'] => (Numeric::Uint, size - b'0'),
        [b'v', b'e', b'c', size @ b'2'..=b'4'] => (Numeric::Sfloat, size - b'0'),
        _ => return Err(format!("unknown type `{ty}`").into()),
    };
    let format = Format::vector(numeric, 32, components.into()).expect("Vulkan has every 32-bit vector");
    let data = buffer.fields.iter().flat_map(|field| &field.data);
    let count = data.clone().count();
    if count == 0 || count % usize::from(components) != 0 {
        return Err(format!("{count} numbers are not a whole array of `{ty}`").into());
    }
    pack("buffer", format, format.size().next_power_of_two(), data)
}

/// A buffer of 32-bit vectors, `stride` bytes apart.
fn pack<'a>(
    name: &str,
    format: Format,
    stride: usize,
    numbers: impl Iterator<Item = &'a Number> + Clone,
) -> Result<Resource, Cause> {
    let count = numbers.clone().count() / format.channels().len();
    let mut bytes = vec![0; limits::RESOURCE_BYTES.check(count * stride)?];
    let layout = Layout::array(format, stride, count);
    for (component, number) in layout.components().zip(numbers) {
        let value = number.as_f64().unwrap_or(f64::NAN);
        let bits = if component.channel.is_float() {
            (value as f32).to_bits()
        } else if value.fract() == 0.0 && (f64::from(i32::MIN)..=f64::from(u32::MAX)).contains(&value) {
            value as i64 as u32
        } else {
            return Err(format!("{number} is not a 32-bit integer").into());
        };
        component.channel.write_bits(&mut bytes[component.element_offset..], bits.into());
    }
    Ok(Resource { name: name.into(), shape: Shape::Buffer(layout), bytes })
}

fn default_texture(name: &str) -> Resource {
    Resource {
        name: name.into(),
        shape: Shape::Image(Image::plain(Format::B8G8R8A8_UNORM, DEFAULT_SIZE, DEFAULT_SIZE)),
        bytes: (0..=u8::MAX).flat_map(|y| (0..=u8::MAX).flat_map(move |x| [y, x ^ y, x, u8::MAX])).collect(),
    }
}
