//! Declares a job's resources, with their bytes as numbers.

use std::collections::HashSet;

use super::{Writer, Written, float, inexpressible};
use crate::amber::element::Element;
use crate::amber::levels;
use crate::{Channel, Field, Format, Image, Numeric, Resource, ResourceId, Value, limits};

const NUMBERS_PER_LINE: usize = 16;

/// The type under which a resource is declared.
#[derive(Clone, Copy)]
pub struct Declaration {
    pub element: Element,
    /// Where its numbers are in the resource's bytes.
    pub numbers: Field,
}

impl Declaration {
    /// A buffer keeps its own type if Amber has that and can spell its contents, and is otherwise raw.
    pub fn of(resource: &Resource) -> Self {
        let (fields, bytes) = (resource.layout().fields, &resource.bytes);
        if let Some(image) = resource.image() {
            let element = Element::of(image.format);
            return Self { element, numbers: Field { format: element.spelled(), ..fields[0] } };
        }
        let own = match fields[..] {
            [Field { offset: 0, format, stride, .. }] => Some(Element { format, columns: 1, stride }),
            _ => None,
        };
        let is_float = |channel: &Channel| channel.is_float() && channel.bits == 32;
        let has_only_floats = fields.iter().all(|field| field.format.channels().iter().all(is_float));
        let scalars = [has_only_floats.then_some(Format::R32_SFLOAT), Some(Format::R32_UINT)];
        let typed = own.into_iter().chain(scalars.into_iter().flatten().map(Element::of));
        let declare = |element: Element| Self { element, numbers: element.field(bytes.len() / element.size()) };
        let exact = typed.filter(|element| element.name().is_some()).map(declare).find(|typed| typed.spells(bytes));
        exact.unwrap_or_else(|| declare(Element::of(Format::vector(Numeric::Uint, 8, 1).expect("Vulkan has bytes"))))
    }

    /// As [`Element::value`] would give them. A NaN loses its sign and payload.
    pub fn values(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        self.numbers.components().map(|component| match component.read(bytes) {
            Value::Float { value, .. } => if value.is_nan() { f64::NAN } else { value }.to_bits(),
            _ => component.channel.read_bits(&bytes[component.element_offset..]),
        })
    }

    fn spells(self, bytes: &[u8]) -> bool {
        self.element.encode(self.numbers.count, self.values(bytes)) == bytes
    }

    /// The text of a value.
    pub fn number(self, value: u64) -> String {
        match self.numbers.format.channels()[0].expected(value) {
            // Amber reads a float as a double, and the shortest digits of a few do not survive that.
            Value::Float { value, fraction_bits: ..=23 } => Some(float(value as f32))
                .filter(|text| text.parse().is_ok_and(|read: f64| read as f32 == value as f32))
                .unwrap_or_else(|| float(value)),
            Value::Float { value, .. } => float(value),
            integer => integer.to_string(),
        }
    }

    /// `size` goes before `FILL`.
    fn initialiser(self, bytes: &[u8], size: &str) -> Written<String> {
        let mut values = self.values(bytes);
        let first = values.next().unwrap_or(0);
        if values.all(|value| value == first) {
            return Ok(format!("{size}FILL {}", self.number(first)));
        }
        let mut text = String::from("DATA");
        let per_line = NUMBERS_PER_LINE - NUMBERS_PER_LINE % self.element.numbers();
        for (index, value) in self.values(bytes).enumerate() {
            text += if index % per_line == 0 { "\n  " } else { " " };
            text += &self.number(value);
            limits::FILE_BYTES.check(text.len())?;
        }
        Ok(text + "\nEND")
    }
}

impl Writer<'_> {
    pub(super) fn declaration(&self, id: ResourceId) -> Declaration {
        self.declarations[self.names.declared(id).0]
    }

    pub(super) fn buffers(&mut self) -> Written {
        let (job, mut declared) = (self.job, HashSet::new());
        self.text.push('\n');
        for id in (0..job.resources.len()).map(ResourceId) {
            for &side in self.sides {
                if self.names.declared(id) == id && declared.insert(self.names.resource(side, id)) {
                    self.buffer(self.names.resource(side, id), id)?;
                }
            }
        }
        Ok(())
    }

    fn buffer(&mut self, name: String, id: ResourceId) -> Written {
        let (declaration, bytes) = (self.declaration(id), &self.job[id].bytes);
        let Some(image) = self.job[id].image() else {
            let ty = declaration.element.name().expect("buffers are declared only with types that have names");
            let initialiser = declaration.initialiser(bytes, &format!("SIZE {} ", declaration.numbers.count))?;
            emit!(self.text, "BUFFER {name} DATA_TYPE {ty} {initialiser}");
            return Ok(());
        };
        // Amber pads texels of three components, and uploads the padding with them.
        let numbers = declaration.element.field(declaration.numbers.count);
        let first = &bytes[..declaration.numbers.count * declaration.numbers.stride];
        let (declaration, mut padded) = (Declaration { numbers, ..declaration }, first.to_vec());
        padded.resize(numbers.count * numbers.stride, 0);
        let is_blank = bytes.iter().all(|&byte| byte == 0);
        let has_its_levels = is_blank || levels::can_upload(image) && levels::uploaded(image, first) == *bytes;
        if !has_its_levels || (padded.len() > first.len() && !declaration.spells(&padded)) {
            return inexpressible(format!("the contents of `{}`", self.job[id].name));
        }
        // Amber cannot fill these, and only ever draws to them.
        let is_opaque = image.samples > 1 || image.format.has_depth() || image.format.has_stencil();
        let initialiser = match is_opaque && is_blank {
            true => String::new(),
            false => format!(" {}", declaration.initialiser(&padded, "")?),
        };
        emit!(self.text, "IMAGE {name} {}{initialiser}", shape(image));
        Ok(())
    }
}

fn shape(&Image { format, dimension, size, mip_levels, samples }: &Image) -> String {
    let dimensions = dimension as usize + 1;
    let sides = ["WIDTH", "HEIGHT", "DEPTH"].into_iter().zip(size).take(dimensions);
    let counts = [("MIP_LEVELS", mip_levels), ("SAMPLES", samples)].into_iter().filter(|&(_, count)| count > 1);
    let options: String = sides.chain(counts).map(|(option, value)| format!(" {option} {value}")).collect();
    format!("FORMAT {format} DIM_{dimensions}D{options}")
}
