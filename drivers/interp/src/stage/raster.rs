//! Assembles triangles, and finds the pixels that they cover.

use isomer_job::{Draw, Graphics, Topology};
use rustc_hash::FxHashMap;
use spirv::BuiltIn;

use super::vertex::Vertices;
use crate::failure::{Fallible, Sink, unsupported};
use crate::lower::Slot;
use crate::span::Span;
use crate::value::{Scalar, Value};
use crate::world::Mode;

/// Vulkan asks for vertices to be placed to only a sixteenth of a pixel.
const COARSEST_GRID: f64 = 16.0;
/// What drivers use.
const USUAL_GRID: f64 = 256.0;
/// Beyond this many pixels from the origin, clipping may lose more than the grid does.
const GUARD_BAND: f64 = 4096.0;

/// A vertex in the framebuffer.
#[derive(Clone, Copy)]
pub struct Corner {
    /// Its index in [`Vertices::values`].
    pub vertex: usize,
    pub x: f64,
    pub y: f64,
    /// Before the viewport's depth range is applied.
    pub z: Span,
    pub w: Span,
    /// How far a driver may have it from there, in pixels along each axis.
    error: f64,
}

pub struct Triangle {
    /// The first is the provoking vertex.
    pub corners: [Corner; 3],
    /// Twice the signed area. It is negative for a front face.
    pub area: f64,
    /// How far a driver may have moved a vertex.
    pub error: f64,
    /// Whether the edge opposite each corner is shared with a triangle that continues this one, so
    /// that it does not matter which of them gets the pixels on it.
    seamless: [bool; 3],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Outside,
    /// A driver may go either way.
    Doubtful,
    Inside,
}

impl From<Option<bool>> for Coverage {
    fn from(inside: Option<bool>) -> Self {
        inside.map_or(Self::Doubtful, |inside| if inside { Self::Inside } else { Self::Outside })
    }
}

impl Triangle {
    fn edge(&self, opposite: usize) -> (Corner, Corner) {
        (self.corners[(opposite + 1) % 3], self.corners[(opposite + 2) % 3])
    }

    /// How a corner's weight changes with x and with y.
    pub fn slope(&self, corner: usize) -> [f64; 2] {
        let (a, b) = self.edge(corner);
        [(a.y - b.y) / self.area, (b.x - a.x) / self.area]
    }

    /// The barycentric weights at the centre of a pixel.
    pub fn weights(&self, [x, y]: [u32; 2]) -> [f64; 3] {
        let (x, y) = (f64::from(x) + 0.5, f64::from(y) + 0.5);
        [0, 1, 2].map(|corner| {
            let (a, b) = self.edge(corner);
            ((b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x)) / self.area
        })
    }

    pub fn covers(&self, pixel: [u32; 2], mode: Mode) -> Coverage {
        let side = |(corner, weight): (usize, f64)| {
            let [along_x, along_y] = self.slope(corner);
            let margin = self.error * (along_x.abs() + along_y.abs());
            let is_top_or_left = along_x > 0.0 || along_x == 0.0 && along_y > 0.0;
            if mode == Mode::Bounds && !self.seamless[corner] && weight.abs() <= margin {
                Coverage::Doubtful
            } else if weight > 0.0 || weight == 0.0 && is_top_or_left {
                Coverage::Inside
            } else {
                Coverage::Outside
            }
        };
        let sides = self.weights(pixel).into_iter().enumerate().map(side);
        sides.min().unwrap_or(Coverage::Outside)
    }

    /// The pixels, along x and along y, that it may cover.
    pub fn extent(&self, size: [u32; 2]) -> [std::ops::Range<u32>; 2] {
        [0, 1].map(|axis| {
            let ends = self.corners.map(|corner| Span::point([corner.x, corner.y][axis]));
            let span = ends[0].hull(ends[1]).hull(ends[2]).padded(self.error);
            span.lo as u32..(span.hi.ceil() as u32).min(size[axis])
        })
    }
}

fn corner(vertices: &Vertices, vertex: usize, graphics: &Graphics, mode: Mode) -> Fallible<Corner> {
    let mut position = [Span::default(); 4];
    for (&(slot, _), &value) in vertices.slots.iter().zip(&vertices.values[vertex]) {
        match (slot, value) {
            (Slot::BuiltIn(BuiltIn::Position, _), Value::Undefined(cause)) => {
                return Err(cause.reaches(Sink::Output("Position".into())));
            }
            (Slot::BuiltIn(BuiltIn::Position, axis), _) => {
                let span = value.span(Scalar::F32);
                position[axis % 4] = span.ok_or_else(|| unsupported("positions that have no bound"))?;
            }
            (_, Value::Undefined(_)) | (Slot::Location { .. } | Slot::BuiltIn(BuiltIn::PointSize, _), _) => {}
            (Slot::BuiltIn(other, _), _) => return Err(unsupported(format_args!("the output {other:?}"))),
        }
    }
    let [x, y, z, w] = position;
    let divided = |c: Span| Span::new((c.lo / w.lo).min(c.lo / w.hi), (c.hi / w.lo).max(c.hi / w.hi));
    let (viewport, z) = (graphics.viewport, divided(z));
    let is_clipped = divided(x).hull(divided(y)).hull(z).magnitude() > 1.0 || z.lo < 0.0;
    let place = |axis: usize, c: Span| {
        let half = f64::from(viewport.size[axis]) / 2.0;
        let c = divided(c);
        let pixels = (c.middle() + 1.0) * half + f64::from(viewport.origin[axis]);
        // Clipping makes new vertices, which are rounded in their turn.
        let is_placed_exactly =
            !is_clipped && c.radius() == 0.0 && (pixels * COARSEST_GRID).fract() == 0.0 && w.lo == 1.0;
        let error = c.radius() * half.abs() + f64::from(!is_placed_exactly) / COARSEST_GRID;
        ((pixels * USUAL_GRID).round() / USUAL_GRID, if mode == Mode::Bounds { error } else { 0.0 })
    };
    let ((x, x_error), (y, y_error)) = (place(0, x), place(1, y));
    if !(w.lo > 0.0 && x.abs().max(y.abs()) <= GUARD_BAND) {
        return Err(unsupported("triangles that reach behind the eye, or far beyond the framebuffer"));
    }
    Ok(Corner { vertex, x, y, z, w, error: x_error.max(y_error) })
}

pub fn assemble(vertices: &Vertices, draw: &Draw, graphics: &Graphics, mode: Mode) -> Fallible<Vec<Triangle>> {
    let count = draw.count as usize;
    let (per_instance, indices): (usize, fn(usize) -> [usize; 3]) = match graphics.topology {
        Topology::TriangleList => (count / 3, |i| [3 * i, 3 * i + 1, 3 * i + 2]),
        Topology::TriangleStrip => (count.saturating_sub(2), |i| [i, i + 1 + i % 2, i + 2 - i % 2]),
        Topology::TriangleFan => (count.saturating_sub(2), |i| [i + 1, i + 2, 0]),
        other => return Err(unsupported(format_args!("the topology {other}"))),
    };
    let mut triangles = Vec::new();
    for first in (0..vertices.values.len()).step_by(count.max(1)) {
        for index in 0..per_instance {
            let [a, b, c] = indices(index).map(|i| corner(vertices, first + i, graphics, mode));
            let corners @ [a, b, c] = [a?, b?, c?];
            let area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
            triangles.extend((area != 0.0).then(|| Triangle {
                corners,
                area,
                error: a.error.max(b.error).max(c.error),
                seamless: [false; 3],
            }));
        }
    }
    Ok(triangles)
}

/// Marks the edges across which nothing that the fragment stage can see jumps. `flat` lists the
/// slots that it takes from the provoking vertex.
pub fn find_seams(triangles: &mut [Triangle], vertices: &Vertices, flat: &[usize], sees_facing: bool) {
    // By the ends of an edge, taken so that the triangle lies on a fixed side of it.
    let mut edges: FxHashMap<[u64; 4], (usize, [usize; 2])> = FxHashMap::default();
    let directed = |triangle: &Triangle, opposite| match triangle.edge(opposite) {
        (a, b) if triangle.area > 0.0 => (a, b),
        (a, b) => (b, a),
    };
    let key = |a: Corner, b: Corner| [a.x, a.y, b.x, b.y].map(|c| (c + 0.0).to_bits());
    for (index, triangle) in triangles.iter().enumerate() {
        for (a, b) in (0..3).map(|opposite| directed(triangle, opposite)) {
            edges.insert(key(a, b), (index, [a.vertex, b.vertex]));
        }
    }
    let values = |vertex: usize| &vertices.values[vertex];
    for index in 0..triangles.len() {
        let triangle = &triangles[index];
        let seamless = [0, 1, 2].map(|opposite| {
            let (a, b) = directed(triangle, opposite);
            edges.get(&key(b, a)).is_some_and(|&(other, ends)| {
                let [ours, theirs] = [triangle, &triangles[other]].map(|t| values(t.corners[0].vertex));
                ends.map(values) == [b.vertex, a.vertex].map(values)
                    && flat.iter().all(|&slot| ours[slot] == theirs[slot])
                    && (!sees_facing || triangle.area * triangles[other].area > 0.0)
            })
        });
        triangles[index].seamless = seamless;
    }
}
