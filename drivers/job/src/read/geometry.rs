//! The rectangles and grids that jobs draw.

use crate::limits::{self, Exceeded};
use crate::{
    ClearValue, Command, Draw, Format, Graphics, Image, InputRate, Job, Layout, Pipeline, Resource, ResourceId, Shape,
    Topology, VertexInput,
};

const VERTEX_FORMAT: Format = Format::R32G32_SFLOAT;

/// A rectangle in pixels, drawn as one strip or as a grid of cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rectangle {
    pub origin: [f32; 2],
    pub size: [f32; 2],
    /// Columns and rows.
    pub cells: Option<[u32; 2]>,
}

impl Rectangle {
    /// Gives `graphics` the rectangle's vertices as its only input, and returns their number.
    pub fn bind(self, job: &mut Job, graphics: &mut Graphics) -> Result<u32, Exceeded> {
        let extent = graphics.size.map(|pixels| pixels as f32);
        let [x, y] = [0, 1].map(|axis| self.origin[axis] / extent[axis] * 2.0 - 1.0);
        let [width, height] = [0, 1].map(|axis| self.size[axis] / extent[axis] * 2.0);
        let mut vertices = Vec::new();
        if let Some([columns, rows]) = self.cells {
            let cells = (columns as usize).saturating_mul(rows as usize);
            limits::RESOURCE_BYTES.check(cells.saturating_mul(6 * VERTEX_FORMAT.size()))?;
            graphics.topology = Topology::TriangleList;
            let corner = |column: u32, row: u32| {
                [x + width / columns as f32 * column as f32, y + height / rows as f32 * row as f32]
            };
            for (column, row) in (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row))) {
                let steps = [(1, 1), (0, 1), (0, 0), (1, 1), (0, 0), (1, 0)];
                vertices.extend(steps.map(|(right, down)| corner(column + right, row + down)));
            }
        } else {
            graphics.topology = Topology::TriangleStrip;
            vertices.extend([[x, y + height], [x, y], [x + width, y + height], [x + width, y]]);
        }
        let buffer = job.add_resource(Resource {
            name: "vertices".into(),
            shape: Shape::Buffer(Layout::array(VERTEX_FORMAT, VERTEX_FORMAT.size(), vertices.len())),
            bytes: vertices.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect(),
        });
        let stride = VERTEX_FORMAT.size() as u32;
        graphics.vertex_inputs = vec![VertexInput {
            location: 0,
            buffer,
            format: VERTEX_FORMAT,
            offset: 0,
            stride,
            rate: InputRate::Vertex,
        }];
        Ok(vertices.len() as u32)
    }
}

/// Adds an image whose texels are all zero.
pub fn add_blank_image(job: &mut Job, name: &str, image: Image) -> Result<ResourceId, crate::Inconsistency> {
    let bytes = vec![0; image.checked_len()?];
    Ok(job.add_resource(Resource { name: name.into(), shape: Shape::Image(image), bytes }))
}

/// Adds `pipeline`, and the commands that clear its attachments to opaque black and cover them.
pub fn draw_full_screen(
    job: &mut Job,
    mut pipeline: Pipeline,
    mut graphics: Graphics,
    cells: Option<[u32; 2]>,
) -> Result<(), Exceeded> {
    let rectangle = Rectangle { origin: [0.0; 2], size: graphics.viewport.size, cells };
    let count = rectangle.bind(job, &mut graphics)?;
    for color in &graphics.colors {
        let value = match job[color.image.image].image() {
            Some(image) if image.format.is_integer() => ClearValue::Integer([0; 4]),
            _ => ClearValue::Float([0.0, 0.0, 0.0, 1.0]),
        };
        job.commands.push(Command::Clear { image: color.image, value });
    }
    pipeline.graphics = Some(graphics);
    let pipeline = job.add_pipeline(pipeline);
    job.commands.push(Command::Draw(Draw::once(pipeline, count)));
    Ok(())
}
