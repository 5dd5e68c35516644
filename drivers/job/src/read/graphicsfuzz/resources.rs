//! Makes resources of a GraphicsFuzz job's uniforms and storage buffer.

use serde::Deserialize;
use serde_json::Number;
use spirv::StorageClass;

use crate::reflect::{Module, Type};
use crate::{
    Binding, Cause, Descriptor, DescriptorKind, Format, Image, Job, Layout, Numeric, Pipeline, Resource, Sampler,
    Shape, limits,
};

/// In std140, array elements and matrix columns are this far apart.
const STD140_STRIDE: usize = 16;
const TEXTURE_SIZE: u32 = 256;

#[derive(Deserialize)]
pub struct Uniform {
    func: String,
    #[serde(default)]
    args: Vec<Number>,
    binding: Option<u32>,
    #[serde(default)]
    push_constant: bool,
    texture: Option<String>,
}

#[derive(Deserialize)]
pub struct StorageBuffer {
    pub binding: u32,
    fields: Vec<StorageField>,
}

#[derive(Deserialize)]
struct StorageField {
    #[serde(rename = "type")]
    ty: String,
    data: Vec<Number>,
}

pub fn bind(pipeline: &mut Pipeline, binding: u32, kind: DescriptorKind, descriptor: Descriptor) -> Result<(), String> {
    match pipeline.bind(Binding { set: 0, binding, kind, descriptors: vec![descriptor] }) {
        Some(_) => Err(format!("binding {binding} is given twice")),
        None => Ok(()),
    }
}

pub fn add_uniform(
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

pub fn storage_buffer(buffer: &StorageBuffer) -> Result<Resource, Cause> {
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
        shape: Shape::Image(Image::plain(Format::B8G8R8A8_UNORM, TEXTURE_SIZE, TEXTURE_SIZE)),
        bytes: (0..=u8::MAX).flat_map(|y| (0..=u8::MAX).flat_map(move |x| [y, x ^ y, x, u8::MAX])).collect(),
    }
}
