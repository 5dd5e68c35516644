//! Samples a texture.

use isomer_job::{AddressMode, BorderColor, Dimension, Filter, Image, Sampler};

use crate::memory::Memory;
use crate::span::Span;
use crate::value::{Scalar, Value};
use crate::world::Mode;

/// Vulkan asks for only four bits of fraction in a texel coordinate and in a level of detail.
const FRACTION_ERROR: f64 = 1.0 / 16.0;
/// A coordinate that may be in more texels than this, along one axis, gives an unstable result.
const MOST_TEXELS: f64 = 4.0;

type Rgba = [Value; 4];

pub struct Texture<'m> {
    pub memory: &'m Memory,
    pub start: usize,
    pub image: Image,
    pub sampler: Sampler,
    /// The type of the result.
    pub ty: Scalar,
    pub mode: Mode,
    /// The depth that texels are compared with.
    pub reference: Option<Value>,
}

pub struct Lookup {
    pub coordinates: [Value; 3],
    /// In texels.
    pub offset: [Value; 3],
    /// For a gather, the component to take from each of four texels.
    pub gathered: Option<usize>,
    /// The type of the coordinates.
    pub ty: Scalar,
}

/// What decides the level of detail.
pub struct Detail {
    /// Along x and along y.
    pub gradients: Option<[[Value; 3]; 2]>,
    /// The level itself, or with gradients a bias.
    pub level: Value,
}

/// Where a texel starts in an image's bytes, if the image has it.
pub fn texel_offset(image: &Image, level: u64, [x, y, z]: [u64; 3]) -> Option<usize> {
    let level = u32::try_from(level).ok().filter(|&level| level < image.mip_levels)?;
    let [width, height, depth] = image.level_size(level).map(u64::from);
    (x < width && y < height && z < depth)
        .then(|| image.level_offset(level) + ((z * height + y) * width + x) as usize * image.format.size())
}

/// The texel that an index falls on, or `None` for the border.
fn wrap(mode: AddressMode, index: i64, size: i64) -> Option<u64> {
    let mirror = |index: i64| if index < 0 { -1 - index } else { index };
    let wrapped = match mode {
        _ if (0..size).contains(&index) => index,
        AddressMode::Repeat => index.rem_euclid(size),
        AddressMode::MirroredRepeat => size - 1 - mirror(index.rem_euclid(2 * size) - size),
        AddressMode::ClampToEdge => index.clamp(0, size - 1),
        AddressMode::MirroredClampToEdge => mirror(index).min(size - 1),
        AddressMode::ClampToBorder => return None,
    };
    Some(wrapped as u64)
}

impl Texture<'_> {
    fn axes(&self) -> usize {
        match self.image.dimension {
            Dimension::D1 => 1,
            Dimension::D2 => 2,
            Dimension::D3 => 3,
        }
    }

    fn slack(&self, error: f64) -> f64 {
        if self.mode == Mode::Bounds { error } else { 0.0 }
    }

    fn join(&self, all: impl Iterator<Item = Rgba>) -> Rgba {
        let join = |a: Rgba, b: Rgba| [0, 1, 2, 3].map(|i| a[i].join(b[i], self.ty));
        all.reduce(join).unwrap_or([Value::Unstable; 4])
    }

    /// `detail` is only asked for if the level or the filter depends on it.
    pub fn sample(&self, lookup: &Lookup, detail: impl Fn() -> Detail) -> Rgba {
        let Sampler { mag_filter, min_filter, .. } = self.sampler;
        if lookup.gathered.is_some() || self.image.mip_levels == 1 && mag_filter == min_filter {
            return self.filter(lookup, 0, mag_filter);
        }
        let detail = detail();
        let Some(lambda) = self.level_of_detail(&detail, lookup.ty) else {
            let gradients = detail.gradients.into_iter().flatten().flatten();
            return [Value::doubt(&gradients.chain([detail.level]).collect::<Vec<_>>()); 4];
        };
        let last = f64::from(self.image.mip_levels - 1);
        let first = ((lambda.lo + 0.5).ceil() - 1.0).clamp(0.0, last) as u32;
        let last = match self.mode {
            Mode::Nearest => first,
            Mode::Bounds => (lambda.hi + 0.5).floor().clamp(0.0, last) as u32,
        };
        let magnified = (lambda.lo <= 0.0).then_some((0, mag_filter));
        let minified = (first..=last).filter(|_| lambda.hi > 0.0).map(|level| (level, min_filter));
        let choices = magnified.into_iter().chain(minified);
        self.join(choices.map(|(level, filter)| self.filter(lookup, level, filter)))
    }

    fn level_of_detail(&self, detail: &Detail, ty: Scalar) -> Option<Span> {
        let mut lambda = detail.level.span(ty)?;
        if let Some(gradients) = detail.gradients {
            // A driver may take a gradient's length as anything from its largest component to √2 times
            // the sum of them.
            let mut scale = Span::point(0.0);
            for gradient in gradients {
                let (mut largest, mut sum, mut squares) = (0f64, 0.0, 0.0);
                for (value, size) in gradient.into_iter().zip(self.image.size).take(self.axes()) {
                    let texels = value.span(ty)?.abs().rising(|x| x * f64::from(size));
                    (largest, sum, squares) = (largest.max(texels.lo), sum + texels.hi, squares + texels.hi.powi(2));
                }
                scale = scale.max(match self.mode {
                    Mode::Nearest => Span::point(f64::sqrt(squares)),
                    Mode::Bounds => Span::new(largest, sum * std::f64::consts::SQRT_2),
                });
            }
            lambda = Span::new(lambda.lo + scale.lo.log2(), lambda.hi + scale.hi.log2());
        }
        let (least, most) = (self.sampler.min_lod.into(), self.sampler.max_lod.into());
        let lambda = lambda.padded(self.slack(FRACTION_ERROR));
        Some(lambda.rising(|lambda| lambda.max(least).min(most)))
    }

    fn texel(&self, level: u32, indices: [i64; 3]) -> Rgba {
        let texel = self.stored_texel(level, indices);
        let (Some(reference), Some(compare)) = (self.reference, self.sampler.compare) else {
            return texel;
        };
        let (Some(mut depth), Some(stored)) = (reference.span(Scalar::F32), texel[0].span(self.ty)) else {
            return [Value::doubt(&[reference, texel[0]]); 4];
        };
        if !self.image.format.channels()[0].is_float() {
            depth = depth.rising(|depth| depth.clamp(0.0, 1.0));
        }
        let passes = depth.passes(compare as u8, stored);
        let result = passes.map(|passes| Value::Exact(self.ty.encode(passes.into())));
        [result.unwrap_or(Value::Range(Span::new(0.0, 1.0))); 4]
    }

    fn stored_texel(&self, level: u32, indices: [i64; 3]) -> Rgba {
        let size = self.image.level_size(level);
        let axis = |i: usize| wrap(self.sampler.address_modes[i], indices[i], size[i].into());
        let inside = || texel_offset(&self.image, level.into(), [axis(0)?, axis(1)?, axis(2)?]);
        if let Some(offset) = inside() {
            return self.memory.read_texel(self.start + offset, self.image.format, self.ty, self.mode);
        }
        let border = match self.sampler.border_color {
            BorderColor::FloatTransparentBlack | BorderColor::IntTransparentBlack => [0; 4],
            BorderColor::FloatOpaqueBlack | BorderColor::IntOpaqueBlack => [0, 0, 0, 1],
            BorderColor::FloatOpaqueWhite | BorderColor::IntOpaqueWhite => [1; 4],
        };
        let mut rgba = [0, 0, 0, 1u8];
        for index in self.image.format.channels().iter().map(|channel| channel.name.index()) {
            rgba[index] = border[index];
        }
        rgba.map(|c| Value::Exact(if self.ty.is_float() { self.ty.encode(c.into()) } else { c.into() }))
    }

    /// The limits of the position along each axis, in texels of a level.
    fn position(&self, lookup: &Lookup, level: u32) -> Option<[Span; 3]> {
        let mut position = [Span::point(0.5); 3];
        for (axis, position) in position.iter_mut().enumerate().take(self.axes()) {
            let size = f64::from(self.image.level_size(level)[axis]);
            let scale = if self.sampler.normalized_coordinates { size } else { 1.0 };
            let Value::Exact(offset) = lookup.offset[axis] else {
                return None;
            };
            let texels = lookup.coordinates[axis].span(lookup.ty)?;
            let texels = texels.rising(|c| c * scale + f64::from(offset as i32));
            let rounding = texels.magnitude() * f64::from(f32::EPSILON);
            *position = texels.padded(self.slack(FRACTION_ERROR + rounding));
            (position.hi - position.lo < MOST_TEXELS && position.magnitude() < 1e15).then_some(())?;
        }
        Some(position)
    }

    fn filter(&self, lookup: &Lookup, level: u32, filter: Filter) -> Rgba {
        let Some(position) = self.position(lookup, level) else {
            return [Value::doubt(&[lookup.coordinates, lookup.offset].concat()); 4];
        };
        let floor = |x: f64| x as i64 - i64::from(x < x as i64 as f64);
        let is_nearest = filter == Filter::Nearest && lookup.gathered.is_none();
        let position = position.map(|p| if is_nearest { p } else { p.rising(|x| x - 0.5) });
        let [xs, ys, zs] = position.map(|p| floor(p.lo)..floor(p.hi) + 1);
        let cells = zs.flat_map(|z| ys.clone().map(move |y| (y, z)));
        let cells = cells.flat_map(|(y, z)| xs.clone().map(move |x| [x, y, z]));
        self.join(cells.map(|cell| {
            match lookup.gathered {
                _ if is_nearest => self.texel(level, cell),
                Some(component) => [(0, 1), (1, 1), (1, 0), (0, 0)]
                    .map(|(x, y)| self.texel(level, [cell[0] + x, cell[1] + y, cell[2]])[component]),
                None => self.blend(level, cell, position, self.axes()),
            }
        }))
    }

    /// Filters linearly along the first `axes` axes, over the part of `position` within one cell.
    fn blend(&self, level: u32, cell: [i64; 3], position: [Span; 3], axes: usize) -> Rgba {
        let Some(axis) = axes.checked_sub(1) else {
            return self.texel(level, cell);
        };
        let mut next = cell;
        next[axis] += 1;
        let [near, far] = [cell, next].map(|cell| self.blend(level, cell, position, axis));
        let weight = position[axis].rising(|x| (x - cell[axis] as f64).clamp(0.0, 1.0));
        // Filters work at little more than the precision of the format.
        let bits = self.image.format.channels().iter().map(|channel| channel.bits).min();
        let step = 0.5f64.powi(bits.unwrap_or(8).min(10) as i32);
        [0, 1, 2, 3].map(|i| {
            let (Some(a), Some(b)) = (near[i].span(self.ty), far[i].span(self.ty)) else {
                return Value::doubt(&[near[i], far[i]]);
            };
            let at = |t: f64| Span::new(a.lo + (b.lo - a.lo) * t, a.hi + (b.hi - a.hi) * t);
            let mixed = at(weight.lo).hull(at(weight.hi));
            match self.mode {
                Mode::Nearest => Value::Exact(self.ty.encode(mixed.lo)),
                Mode::Bounds => {
                    let error = step * a.hull(b).magnitude().max(1.0);
                    Value::from_span(self.ty.precision().round(mixed.padded(error)))
                }
            }
        })
    }
}
