//! Declares images and writes their instructions. Lookups keep well away from the edges of texels and of levels.

use super::composer::{Composer, Value};
use super::grain::Grain;
use super::swarm::Trait;
use super::types::{Scalar, ScalarKind, Ty};
use super::{Image, ImageUsage, Wrap};
use crate::ir::spirv::{Dim, ImageFormat, ImageOperands, Scope};
use crate::ir::{Capability, Id, Op, StorageClass, operands};

/// Buffers come before it.
const FIRST_BINDING: u32 = 8;
const STORAGE_WIDTH: u32 = 8;

#[derive(Clone, Copy)]
pub(super) struct Handle {
    /// Its place among the program's images.
    index: usize,
    pointer: Id,
    ty: Id,
}

#[derive(Clone, Copy)]
pub(super) struct Texture {
    image: Handle,
    sampler: Handle,
}

impl Composer {
    pub fn declare_images(&mut self) {
        if self.has(Trait::Textures) {
            self.declare_texture();
        }
        if self.has(Trait::StorageImages) && self.may_write_buffers() {
            self.declare_storage_image();
        }
    }

    fn declare_texture(&mut self) {
        let is_naga = self.swarm.is_for_naga();
        let kind = self.random.one_of([self.any_word().kind, ScalarKind::Float]);
        // wgpu will not sample 32-bit floats.
        let bits = match kind {
            ScalarKind::Float if is_naga => 16,
            ScalarKind::Float => self.random.one_of([16, 32]),
            _ => self.random.one_of([8, 16, 32]),
        };
        let dimensions = self.random.one_of([if is_naga { 2 } else { 1 }, 2, 2, 2, 3]);
        let mut size: Vec<u32> = (0..dimensions).map(|_| self.random.one_of([2, 4, 8])).collect();
        size[0] = size[0].max(4);
        let wrap = self.random.one_of([Wrap::Repeat, Wrap::Mirror, Wrap::Clamp]);
        let (channels, levels) = (self.random.one_of([1, 2, 4, 4]), self.between(1, 3));
        // Amber, which runs a finding's script, can upload only levels that halve both sides of a 2D image.
        let levels = if let [width, height] = size[..] { levels.min(1 + width.min(height).ilog2()) } else { 1 };
        let image = self.image("texture", ImageUsage::Sampled(wrap), (Scalar { kind, bits }, channels), size, levels);
        let ty = self.assembler.intern(Op::TypeSampler, Id::NONE, operands![]);
        let pointer = self.descriptor("sampler", ty, self.resources.images[image.index].binding + 1);
        self.resources.texture = Some(Texture { image, sampler: Handle { pointer, ty, ..image } });
    }

    fn declare_storage_image(&mut self) {
        let kind = if self.random.chance(20) { ScalarKind::Float } else { self.any_word().kind };
        let (bits, channels) = self.choose(&[
            (true, (32, 1)),
            (!self.swarm.is_for_naga(), (32, 4)),
            (!self.swarm.is_for_naga(), (16, 4)),
            (!self.swarm.is_for_naga() && kind != ScalarKind::Float, (8, 4)),
        ]);
        let size = vec![STORAGE_WIDTH, self.resources.invocations().div_ceil(STORAGE_WIDTH)];
        let image = self.image("canvas", ImageUsage::Storage, (Scalar { kind, bits }, channels), size, 1);
        self.resources.canvas = Some(image);
    }

    fn image(
        &mut self,
        name: &'static str,
        usage: ImageUsage,
        texel: (Scalar, u32),
        size: Vec<u32>,
        levels: u32,
    ) -> Handle {
        let (channel, channels) = texel;
        let scalars = |level| channels * size.iter().map(|side| side >> level).product::<u32>();
        let draw = |_| self.any_bits(channel).to_le_bytes().into_iter().take(channel.bits as usize / 8);
        let mut bytes: Vec<u8> = (0..scalars(0)).flat_map(draw).collect();
        // Amber also fills each level from the start of the first one's data.
        (1..levels).for_each(|level: u32| bytes.extend_from_within(..(scalars(level) * channel.bits / 8) as usize));
        if size.len() == 1 {
            self.assembler.require(Capability::Sampled1D);
        }
        let dim = [Dim::Dim1D, Dim::Dim2D, Dim::Dim3D][size.len() - 1] as u32;
        let (sampled, format) =
            if usage == ImageUsage::Storage { (2, format_of(texel)) } else { (1, ImageFormat::Unknown) };
        let lane = self.assembler.type_id(Scalar { bits: 32, ..channel }.lanes(1));
        let ty = self.assembler.intern(Op::TypeImage, Id::NONE, operands![lane, dim, 0, 0, 0, sampled, format as u32]);
        let index = self.resources.images.len();
        let binding = FIRST_BINDING + 2 * index as u32;
        self.resources.images.push(Image { name, usage, binding, channel, channels, size, levels, bytes });
        Handle { index, pointer: self.descriptor(name, ty, binding), ty }
    }

    fn descriptor(&mut self, name: &'static str, ty: Id, binding: u32) -> Id {
        let pointer = self.assembler.global_variable(StorageClass::UniformConstant, ty, Id::NONE);
        self.assembler.name(pointer, name);
        self.assembler.bind(pointer, binding);
        pointer
    }

    fn open(&mut self, handle: Handle) -> Id {
        self.emit(Op::Load, handle.ty, operands![handle.pointer])
    }

    fn texel_type(&self, handle: Handle) -> Ty {
        Scalar { bits: 32, ..self.resources.images[handle.index].channel }.lanes(4)
    }

    /// A value of any scalar or vector type from the texture.
    pub fn lookup(&mut self, ty: Ty, levels: u32) -> Value {
        let texture = self.resources.texture.expect("only a program with a texture looks into one");
        let Image { channel, ref size, levels: count, .. } = self.resources.images[texture.image.index];
        let (size, samples) = (size.clone(), channel.is_float() || !self.swarm.is_for_naga());
        let op = self.choose(&[
            (true, Op::ImageFetch),
            (true, Op::ImageFetch),
            (true, Op::ImageQuerySizeLod),
            (samples, Op::ImageSampleExplicitLod),
            (samples && size.len() == 2, Op::ImageGather),
        ]);
        let level = match op {
            Op::ImageGather => self.word(self.between(0, 3)),
            _ if self.random.coin() => self.splat(Scalar::I32.lanes(1), self.between(0, count - 1).into()),
            _ => self.index_below(count),
        };
        let level = if op == Op::ImageGather { level } else { self.convert(level, Scalar::I32) };
        let value = match op {
            Op::ImageQuerySizeLod => {
                self.assembler.require(Capability::ImageQuery);
                let image = self.open(texture.image);
                self.varying(op, Scalar::I32.lanes(size.len() as u32), operands![image, level.id])
            }
            Op::ImageFetch => self.fetch(texture.image, &size, level, levels),
            _ => self.sample(op, texture, &size, level, levels),
        };
        self.adapt(value, ty)
    }

    /// Sometimes a constant offset, for coordinates of this type.
    fn offset(&mut self, ty: Ty) -> Option<Value> {
        self.random.chance(35).then(|| self.lanes_from(ty, |this| u64::from(this.between(0, 15)).wrapping_sub(8)))
    }

    fn fetch(&mut self, image: Handle, size: &[u32], level: Value, levels: u32) -> Value {
        let ty = Scalar::I32.lanes(size.len() as u32);
        let (place, last) = (self.expression(ty, levels), self.listed(ty, size.iter().map(|side| (side - 1).into())));
        let (place, shift) = (self.binary(Op::BitwiseAnd, place, last), self.adapt(level, ty));
        let place = self.binary(Op::ShiftRightArithmetic, place, shift);
        let offset = self.offset(ty).filter(|_| !self.swarm.is_for_naga());
        let place = offset.map_or(place, |offset| self.binary(Op::ISub, place, offset));
        let mask = ImageOperands::LOD | offset.map_or(ImageOperands::NONE, |_| ImageOperands::CONST_OFFSET);
        let mut words = operands![self.open(image), place.id, mask.bits(), level.id];
        words.extend(offset.map(|offset| offset.id.0));
        self.varying(Op::ImageFetch, self.texel_type(image), words)
    }

    /// `last` is the level to sample, or the channel to gather.
    fn sample(&mut self, op: Op, texture: Texture, size: &[u32], last: Value, levels: u32) -> Value {
        let ty = Scalar::F32.lanes(size.len() as u32);
        let place = self.expression(ty, levels);
        let mut place = self.coarsen(place, Grain::whole(32.0));
        // A gather takes the four texels around a corner.
        if op != Op::ImageGather {
            let half = self.float(ty, 0.5);
            place = self.binary(Op::FAdd, place, half);
        }
        let scale = self.listed(ty, size.iter().map(|&side| (side as f32).recip().to_bits().into()));
        let place = self.binary(Op::FMul, place, scale);
        let offset = self.offset(ty.of(Scalar::I32));
        let mask = offset.map_or(ImageOperands::NONE, |_| ImageOperands::CONST_OFFSET);
        let mut rest = match op {
            Op::ImageGather => [last.id.0].into_iter().chain(offset.map(|_| mask.bits())).collect(),
            _ => operands![(mask | ImageOperands::LOD).bits(), self.op(Op::ConvertSToF, Ty::F32, &[last]).id],
        };
        rest.extend(offset.map(|offset| offset.id.0));
        let combined = self.assembler.intern(Op::TypeSampledImage, Id::NONE, operands![texture.image.ty]);
        let parts = operands![self.open(texture.image), self.open(texture.sampler)];
        let mut words = operands![self.emit(Op::SampledImage, combined, parts), place.id];
        words.extend(rest);
        self.varying(op, self.texel_type(texture.image), words)
    }

    /// Reads, writes or updates the texel of the storage image that is this invocation's alone.
    pub fn paint(&mut self) {
        let Some(canvas) = self.resources.canvas else { return };
        let (Image { channel, channels, .. }, ty) = (&self.resources.images[canvas.index], self.texel_type(canvas));
        let (channel, has_atomics) = (*channel, *channels == 1 && channel.is_integer() && !self.swarm.is_for_naga());
        let invocation = self.invocation();
        let axes = [Op::UMod, Op::UDiv].map(|op| self.with(op, invocation, STORAGE_WIDTH.into()));
        let place = self.op(Op::CompositeConstruct, Scalar::U32.lanes(2), &axes);
        let place = self.convert(place, Scalar::I32).id;
        if has_atomics && !self.resources.is_fragment() && self.random.chance(35) {
            let (value, [zero, scope]) =
                (self.value(ty.lane()), [0, Scope::Device as u32].map(|word| self.word(word).id));
            let pointer_type = self.assembler.pointer_id(StorageClass::Image, ty.lane());
            let pointer = self.emit(Op::ImageTexelPointer, pointer_type, operands![canvas.pointer, place, zero]);
            let op = self.any_atomic_update(ty.scalar());
            let old = self.varying(op, ty.lane(), operands![pointer, scope, zero, value.id]);
            return self.hold(old);
        }
        if self.random.chance(40) {
            let image = self.open(canvas);
            let texel = self.varying(Op::ImageRead, ty, operands![image, place]);
            return self.hold(texel);
        }
        // What a value that the format cannot hold becomes is undefined.
        let texel = self.value(ty);
        let texel = match channel.kind {
            ScalarKind::Float => self.coarsen(texel, Grain::stored(channel)),
            _ if channel.bits == 32 => texel,
            ScalarKind::Signed => self.with(Op::ShiftRightArithmetic, texel, (32 - channel.bits).into()),
            _ => self.with(Op::BitwiseAnd, texel, channel.mask()),
        };
        let image = self.open(canvas);
        self.effect(Op::ImageWrite, operands![image, place, texel.id]);
    }
}

fn format_of((channel, channels): (Scalar, u32)) -> ImageFormat {
    use ImageFormat::*;
    let [unsigned, signed, float] = match (channel.bits, channels) {
        (8, _) => [Rgba8ui, Rgba8i, Unknown],
        (16, _) => [Rgba16ui, Rgba16i, Rgba16f],
        (_, 1) => [R32ui, R32i, R32f],
        _ => [Rgba32ui, Rgba32i, Rgba32f],
    };
    match channel.kind {
        ScalarKind::Float => float,
        ScalarKind::Signed => signed,
        _ => unsigned,
    }
}
