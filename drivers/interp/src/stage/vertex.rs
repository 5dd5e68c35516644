//! Runs the vertex stage of a draw.

use isomer_job::{Draw, Graphics, InputRate};
use spirv::BuiltIn;

use super::{Inputs, run_to_end};
use crate::failure::{Fallible, unsupported};
use crate::lower::{Program, Slot};
use crate::memory::{Stored, suits};
use crate::register::{WIDTH, first_lanes};
use crate::value::{Scalar, Value};
use crate::wave::Wave;
use crate::world::World;

const MOST_VERTICES: u64 = 1 << 18;

/// What the vertex stage gave for each vertex of each instance.
pub struct Vertices {
    pub slots: Vec<(Slot, Scalar)>,
    /// A value for each slot, vertex by vertex.
    pub values: Vec<Vec<Value>>,
}

struct Batch<'a> {
    draw: &'a Draw,
    graphics: &'a Graphics,
    /// Each lane's vertex index and instance index.
    indices: &'a [(u32, u32)],
}

impl Inputs for Batch<'_> {
    fn value(&self, slot: Slot, ty: Scalar, lane: usize, world: &mut World) -> Option<Value> {
        let (vertex, instance) = self.indices[lane];
        let (location, component) = match slot {
            Slot::Location { location, component, .. } => (location, component),
            Slot::BuiltIn(built_in, _) => {
                return Some(Value::Exact(u64::from(match built_in {
                    BuiltIn::VertexIndex => vertex,
                    BuiltIn::InstanceIndex => instance,
                    BuiltIn::BaseInstance => self.draw.first_instance,
                    BuiltIn::DrawIndex | BuiltIn::ViewIndex | BuiltIn::DeviceIndex => 0,
                    _ => return None,
                })));
            }
        };
        let input = self.graphics.vertex_inputs.iter().find(|input| input.location == location)?;
        let index = if input.rate == InputRate::Vertex { vertex } else { instance };
        let offset = input.offset as usize + index as usize * input.stride as usize;
        let memory = &world.memories[input.buffer.0];
        let is_readable = offset + input.format.size() <= memory.size() && suits(input.format, ty) && ty.bits <= 32;
        is_readable.then(|| memory.read_texel(offset, input.format, ty, world.mode)[component as usize])
    }
}

fn vertex_index(draw: &Draw, position: u32, world: &World) -> Option<u32> {
    let position = draw.first.checked_add(position)?;
    let Some(buffer) = draw.indices else {
        return Some(position);
    };
    let (memory, offset) = (&world.memories[buffer.0], position as usize * 4);
    match (offset + 4 <= memory.size()).then(|| memory.stored(offset, &Scalar::U32.channel()))? {
        Stored::Between(low, high) if low == high => Some(low as u32),
        _ => None,
    }
}

pub fn shade(program: &mut Program, draw: &Draw, graphics: &Graphics) -> Fallible<Vertices> {
    if u64::from(draw.count.max(1)) * u64::from(draw.instance_count) > MOST_VERTICES {
        return Err(unsupported("a draw of so many vertices"));
    }
    let mut indices = Vec::new();
    for instance in 0..draw.instance_count {
        for position in 0..draw.count {
            let vertex = vertex_index(draw, position, program.world);
            let vertex = vertex.ok_or_else(|| unsupported("vertex indices that are not known"))?;
            indices.push((vertex, draw.first_instance.wrapping_add(instance)));
        }
    }
    let outputs = program.outputs().to_vec();
    let (mut wave, mut values) = (Wave::default(), Vec::new());
    // A driver may run a vertex more than once, so what the stage writes is not determined.
    program.world.command.repeats_invocations = true;
    for indices in indices.chunks(WIDTH) {
        wave.start(program, first_lanes(indices.len()), values.len() as u64);
        let batch = Batch { draw, graphics, indices };
        run_to_end(&mut wave, program, &batch)?;
        let vertex = |lane| outputs.iter().map(|&(_, reg)| wave[reg].get(lane)).collect();
        values.extend((0..indices.len()).map(vertex));
    }
    program.world.command.repeats_invocations = false;
    let types = outputs.iter().map(|&(slot, reg)| (slot, program.registers()[reg.0 as usize].0));
    Ok(Vertices { slots: types.collect(), values })
}
