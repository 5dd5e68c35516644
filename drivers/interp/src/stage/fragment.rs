//! Runs the fragment stage, sixteen quads at a time, and writes its outputs.

use isomer_job::{Graphics, Image, ImageView, Job};
use rustc_hash::FxHashSet;
use spirv::BuiltIn;

use super::raster::{Coverage, Triangle, find_seams};
use super::vertex::Vertices;
use super::{Inputs, run_to_end, viewed};
use crate::failure::{Fallible, unsupported};
use crate::lower::{Interpolation, Program, Slot};
use crate::memory::suits;
use crate::register::{Lanes, Reg, WIDTH, each, first_lanes, has};
use crate::span::{Precision, Span};
use crate::value::{Scalar, Value};
use crate::wave::Wave;
use crate::world::{Mode, World};

/// Vulkan gives interpolation no precision. We allow this share of the largest value that a plane
/// equation meets on its way from the origin.
const INTERPOLATION_ERROR: f64 = 1.0 / 65536.0;
/// The side of the blocks in which pixels are chosen. lavapipe shades such a block in lockstep, and counts its loop
/// iterations together.
const BLOCK: u32 = 4;
/// After those of the vertices.
const FIRST_INVOCATION: u64 = 1 << 32;

struct Fragment<'a> {
    triangle: &'a Triangle,
    pixel: [u32; 2],
}

struct Batch<'a> {
    graphics: &'a Graphics,
    vertices: &'a Vertices,
    fragments: Vec<Fragment<'a>>,
    helpers: Lanes,
    doubtful: Lanes,
}

impl Fragment<'_> {
    /// A quantity that is linear on the screen, from its value at each corner.
    fn plane(&self, ends: [Span; 3], mode: Mode) -> Span {
        let (triangle, weights) = (self.triangle, self.triangle.weights(self.pixel));
        let sum = |term: &dyn Fn(usize) -> f64| term(0) + term(1) + term(2);
        let middle = sum(&|i| weights[i] * ends[i].middle());
        if mode == Mode::Nearest {
            return Span::point(middle);
        }
        let slope = |axis: usize| sum(&|i| triangle.slope(i)[axis] * ends[i].middle()).abs();
        let (slope, largest) = (slope(0) + slope(1), ends[0].hull(ends[1]).hull(ends[2]).magnitude());
        let distance = f64::from(self.pixel[0].max(self.pixel[1]) + 1);
        let rounding = INTERPOLATION_ERROR * (largest + slope * distance);
        let spread = sum(&|i| weights[i].abs() * (ends[i].radius() + slope * triangle.error));
        Span::around(middle, spread + rounding)
    }

    fn inverse_w(&self, mode: Mode) -> Span {
        self.plane(self.triangle.corners.map(|c| Span::new(c.w.hi.recip(), c.w.lo.recip())), mode)
    }

    fn interpolate(&self, ends: [Span; 3], interpolation: Interpolation, mode: Mode) -> Option<Span> {
        let ws = self.triangle.corners.map(|corner| corner.w);
        if interpolation == Interpolation::Linear || ws.iter().all(|w| (w.lo, w.hi) == (ws[0].lo, ws[0].lo)) {
            return Some(self.plane(ends, mode));
        }
        let divide = |a: Span, b: Span| match mode {
            Mode::Nearest => Some(Span::point(a.lo / b.lo)),
            Mode::Bounds => Precision::SINGLE.div(a, b),
        };
        let divided = [divide(ends[0], ws[0])?, divide(ends[1], ws[1])?, divide(ends[2], ws[2])?];
        divide(self.plane(divided, mode), self.inverse_w(mode))
    }

    /// The rasteriser's answer, less what the near and far planes cut off.
    fn coverage(&self, graphics: &Graphics, mode: Mode) -> Coverage {
        let (covered, zs) = (self.triangle.covers(self.pixel, mode), self.triangle.corners.map(|corner| corner.z));
        if graphics.depth.clamp || zs.iter().all(|z| z.lo >= 0.0 && z.hi <= 1.0) {
            return covered;
        }
        let z = self.plane(zs, mode);
        let (is_within, is_beyond) = (z.lo >= 0.0 && z.hi <= 1.0, z.hi < 0.0 || z.lo > 1.0);
        covered.min((is_within || is_beyond).then_some(is_within).into())
    }

    fn depth(&self, graphics: &Graphics, mode: Mode) -> Span {
        let [near, far] = graphics.viewport.depth.map(f64::from);
        let z = self.plane(self.triangle.corners.map(|corner| corner.z), mode);
        let [a, b] = [z.lo, z.hi].map(|z| Span::point(near + (far - near) * z.clamp(0.0, 1.0)));
        a.hull(b)
    }
}

fn rounded(span: Option<Span>, ty: Scalar, mode: Mode) -> Value {
    match (span, mode) {
        (Some(span), Mode::Nearest) => Value::Exact(ty.encode(span.lo)),
        _ => Value::from_span(span.and_then(|span| ty.precision().round(span))),
    }
}

impl Inputs for Batch<'_> {
    fn value(&self, slot: Slot, ty: Scalar, lane: usize, world: &mut World) -> Option<Value> {
        let (fragment, mode) = (&self.fragments[lane], world.mode);
        Some(match slot {
            Slot::BuiltIn(BuiltIn::FragCoord, axis @ 0..2) => {
                Value::Exact(ty.encode(f64::from(fragment.pixel[axis]) + 0.5))
            }
            Slot::BuiltIn(BuiltIn::FragCoord, 2) => rounded(Some(fragment.depth(self.graphics, mode)), ty, mode),
            Slot::BuiltIn(BuiltIn::FragCoord, _) => rounded(Some(fragment.inverse_w(mode)), ty, mode),
            Slot::BuiltIn(BuiltIn::FrontFacing, _) => Value::from_bool(fragment.triangle.area < 0.0),
            Slot::BuiltIn(BuiltIn::HelperInvocation, _) => Value::from_bool(has(self.helpers, lane)),
            Slot::BuiltIn(BuiltIn::SampleId | BuiltIn::Layer | BuiltIn::ViewIndex, _) => Value::Exact(0),
            Slot::BuiltIn(..) => return None,
            Slot::Location { location, component, interpolation } => {
                let index = self.vertices.slots.iter().position(|(slot, _)| slot.is_at((location, component)))?;
                let values = fragment.triangle.corners.map(|c| self.vertices.values[c.vertex][index]);
                match values.map(|value| value.span(ty)) {
                    _ if interpolation == Interpolation::Flat => values[0],
                    [Some(a), Some(b), Some(c)] => {
                        rounded(fragment.interpolate([a, b, c], interpolation, mode), ty, mode)
                    }
                    _ => Value::doubt(&values),
                }
            }
        })
    }
}

struct Attachment {
    memory: usize,
    start: usize,
    image: Image,
}

impl Attachment {
    fn new(job: &Job, view: ImageView) -> Fallible<Self> {
        let (image, start) = viewed(job, view)?;
        if image.samples != 1 || image.format.has_stencil() {
            return Err(unsupported("multisampled and stencil attachments"));
        }
        let memory = view.image.0;
        Ok(Self { memory, start, image })
    }

    fn offset(&self, [x, y]: [u32; 2]) -> usize {
        self.start + (y as usize * self.image.size[0] as usize + x as usize) * self.image.format.size()
    }

    fn write(&self, world: &mut World, pixel: [u32; 2], texel: ([Value; 4], Scalar), weak: bool) {
        world.memories[self.memory].write_texel(self.offset(pixel), self.image.format, texel, world.mode, weak);
    }
}

struct Shader<'a> {
    program: Program<'a>,
    wave: Wave,
    /// Each with the output that feeds each of its channels.
    colors: Vec<(Attachment, [Option<Reg>; 4])>,
    /// If the depth test is on, with the output that replaces the fragment's depth.
    depth: Option<(Attachment, Option<Reg>)>,
    invocations: u64,
}

impl Shader<'_> {
    /// Whether a fragment passes the depth test, which also writes its depth.
    fn test_depth(&mut self, batch: &Batch, lane: usize, weak: bool) -> Coverage {
        let Some((attachment, replaced)) = &self.depth else {
            return Coverage::Inside;
        };
        let (world, fragment, state) = (&mut *self.program.world, &batch.fragments[lane], batch.graphics.depth);
        let (ty, format, mode) = (Scalar::F32, attachment.image.format, world.mode);
        let own = rounded(Some(fragment.depth(batch.graphics, mode)), ty, mode);
        let new = replaced.map_or(own, |reg| self.wave[reg].get(lane));
        // The test is on depths as the attachment stores them.
        let mut stored = crate::memory::Memory::new(vec![0; format.size()]);
        stored.write_texel(0, format, ([new; 4], ty), mode, false);
        let old = world.memories[attachment.memory].read_texel(attachment.offset(fragment.pixel), format, ty, mode);
        let any = Span::around(0.0, f64::MAX);
        let [new_depth, old_depth] =
            [stored.read_texel(0, format, ty, mode), old].map(|t| t[0].span(ty).unwrap_or(any));
        let passes = Coverage::from(new_depth.passes(state.compare as u8, old_depth));
        if state.write && passes != Coverage::Outside {
            attachment.write(world, fragment.pixel, ([new; 4], ty), weak || passes == Coverage::Doubtful);
        }
        passes
    }

    fn flush(&mut self, batch: &mut Batch) -> Fallible {
        self.wave.start(&self.program, first_lanes(batch.fragments.len()), self.invocations);
        self.invocations += WIDTH as u64;
        (self.wave.helpers, self.wave.ended) = (batch.helpers, batch.doubtful);
        run_to_end(&mut self.wave, &mut self.program, batch)?;
        for lane in each(self.wave.returned & !self.wave.helpers) {
            let weak = has(self.wave.ended, lane);
            let passes = self.test_depth(batch, lane, weak);
            let (wave, world) = (&self.wave, &mut *self.program.world);
            for (attachment, sources) in self.colors.iter().filter(|_| passes != Coverage::Outside) {
                let Some(ty) = sources.iter().flatten().map(|&reg| wave[reg].ty).next() else {
                    continue;
                };
                // A channel that no output feeds is left to the driver.
                let unfed = if world.mode == Mode::Bounds { Value::Unstable } else { Value::Exact(0) };
                let rgba = sources.map(|source| source.map_or(unfed, |reg| wave[reg].get(lane)));
                attachment.write(world, batch.fragments[lane].pixel, (rgba, ty), weak || passes == Coverage::Doubtful);
            }
        }
        batch.fragments.clear();
        (batch.helpers, batch.doubtful) = (0, 0);
        Ok(())
    }
}

impl<'a> Shader<'a> {
    fn new(program: Program<'a>, job: &Job, graphics: &Graphics) -> Fallible<Self> {
        let output = |is_wanted: &dyn Fn(Slot) -> bool| {
            let found = program.outputs().iter().find(|(slot, _)| is_wanted(*slot));
            found.map(|&(_, reg)| reg)
        };
        if output(&|slot| matches!(slot, Slot::BuiltIn(built_in, _) if built_in != BuiltIn::FragDepth)).is_some() {
            return Err(unsupported("fragment outputs other than colours and depth"));
        }
        let mut colors = Vec::new();
        for color in &graphics.colors {
            let attachment = Attachment::new(job, color.image)?;
            let sources = [0, 1, 2, 3].map(|c| output(&|slot| slot.is_at((color.location, c))));
            let (format, registers) = (attachment.image.format, program.registers());
            if !sources.iter().flatten().all(|reg| suits(format, registers[reg.0 as usize].0)) {
                return Err(unsupported(format_args!("this output to a {format} attachment")));
            }
            if sources == [None; 4] && program.world.mode == Mode::Bounds {
                return Err(unsupported("an attachment that no output feeds"));
            }
            colors.push((attachment, sources));
        }
        let depth = match graphics.depth_stencil.filter(|_| graphics.depth.test) {
            Some(_) if program.tests_fragments_early() => return Err(unsupported("early depth tests")),
            Some(view) => Some((Attachment::new(job, view)?, output(&|slot| matches!(slot, Slot::BuiltIn(..))))),
            None => None,
        };
        Ok(Self { program, wave: Wave::default(), colors, depth, invocations: FIRST_INVOCATION })
    }

    /// The blocks that hold a chosen pixel. The others' pixels become unstable.
    fn choose(&mut self, pixels: &[[u32; 2]], [width, height]: [u32; 2]) -> FxHashSet<[u32; 2]> {
        let chosen: FxHashSet<_> = pixels.iter().copied().map(block_of).collect();
        let world = &mut *self.program.world;
        let attachments = self.colors.iter().map(|c| &c.0).chain(self.depth.iter().map(|d| &d.0));
        for attachment in attachments {
            let starts = (0..height).flat_map(|y| (0..width).step_by(BLOCK as usize).map(move |x| [x, y]));
            for [x, y] in starts.filter(|&start| !chosen.contains(&block_of(start))) {
                let bytes = attachment.offset([x, y])..attachment.offset([width.min(x + BLOCK), y]);
                world.memories[attachment.memory].make_unstable(bytes);
            }
        }
        chosen
    }
}

fn block_of(pixel: [u32; 2]) -> [u32; 2] {
    pixel.map(|along| along / BLOCK)
}

pub fn shade(
    mut program: Program,
    job: &Job,
    graphics: &Graphics,
    (vertices, triangles): (&Vertices, &mut [Triangle]),
    pixels: Option<&[[u32; 2]]>,
) -> Fallible {
    let inputs = program.declared_inputs()?;
    let is_flat = |slot: &Slot| match *slot {
        Slot::Location { location, component, .. } => {
            inputs.contains(&Slot::Location { location, component, interpolation: Interpolation::Flat })
        }
        Slot::BuiltIn(..) => false,
    };
    let flat: Vec<usize> = (0..vertices.slots.len()).filter(|&i| is_flat(&vertices.slots[i].0)).collect();
    find_seams(triangles, vertices, &flat, inputs.contains(&Slot::BuiltIn(BuiltIn::FrontFacing, 0)));
    let mut shader = Shader::new(program, job, graphics)?;
    let chosen = pixels.map(|pixels| shader.choose(pixels, graphics.size));
    let mut batch = Batch { graphics, vertices, fragments: Vec::new(), helpers: 0, doubtful: 0 };
    let (mode, viewport) = (shader.program.world.mode, graphics.viewport);
    let is_visible = |pixel: [u32; 2]| {
        (0..2).all(|axis| {
            let along = (pixel[axis] as f32 + 0.5 - viewport.origin[axis]) / viewport.size[axis];
            pixel[axis] < graphics.size[axis] && (0.0..1.0).contains(&along)
        })
    };
    for triangle in &*triangles {
        let [xs, ys] = triangle.extent(graphics.size).map(|pixels| pixels.start / 2..pixels.end.div_ceil(2));
        shader.program.world.charge((xs.len() * ys.len() / 4) as u64, 0, 0)?;
        // Waves are square tiles, whose pixels tend to branch alike.
        let tiles = ys.clone().step_by(4).flat_map(|y| xs.clone().step_by(4).map(move |x| (x, y)));
        let quads = tiles.flat_map(|(x, y)| (0..16).map(move |i| (x + i % 4, y + i / 4)));
        for (x, y) in quads.filter(|(x, y)| xs.contains(x) && ys.contains(y)) {
            if chosen.as_ref().is_some_and(|chosen| !chosen.contains(&block_of([2 * x, 2 * y]))) {
                continue;
            }
            let quad = [0, 1, 2, 3].map(|i| Fragment { triangle, pixel: [2 * x + i % 2, 2 * y + i / 2] });
            let coverage = quad.each_ref().map(|f| f.coverage(graphics, mode).min(Some(is_visible(f.pixel)).into()));
            if coverage == [Coverage::Outside; 4] {
                continue;
            }
            for (fragment, coverage) in quad.into_iter().zip(coverage) {
                batch.helpers |= Lanes::from(coverage == Coverage::Outside) << batch.fragments.len();
                batch.doubtful |= Lanes::from(coverage == Coverage::Doubtful) << batch.fragments.len();
                batch.fragments.push(fragment);
            }
            if batch.fragments.len() == WIDTH {
                shader.flush(&mut batch)?;
            }
        }
    }
    match batch.fragments.is_empty() {
        true => Ok(()),
        false => shader.flush(&mut batch),
    }
}
