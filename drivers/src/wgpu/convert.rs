//! wgpu's words for Vulkan's formats and fixed-function state.

use isomer_job as job;
use wgpu::{TextureFormat, VertexFormat};

use crate::backend::{Failure, require};

macro_rules! by_name {
    ($format:expr, $purpose:literal, $ty:ident { $($name:ident $variant:ident),* $(,)? }) => {
        match $format.name() {
            $(stringify!($name) => Ok($ty::$variant),)*
            name => Err(Failure::Unsupported(format!("the format {name} for {}", $purpose))),
        }
    };
}

pub(super) fn texture_format(format: job::Format) -> Result<TextureFormat, Failure> {
    by_name!(format, "images", TextureFormat {
        R8_UNORM R8Unorm, R8_SNORM R8Snorm, R8_UINT R8Uint, R8_SINT R8Sint,
        R8G8_UNORM Rg8Unorm, R8G8_SNORM Rg8Snorm, R8G8_UINT Rg8Uint, R8G8_SINT Rg8Sint,
        R8G8B8A8_UNORM Rgba8Unorm, R8G8B8A8_SNORM Rgba8Snorm, R8G8B8A8_UINT Rgba8Uint, R8G8B8A8_SINT Rgba8Sint,
        R8G8B8A8_SRGB Rgba8UnormSrgb, B8G8R8A8_UNORM Bgra8Unorm, B8G8R8A8_SRGB Bgra8UnormSrgb,
        R16_UNORM R16Unorm, R16_SNORM R16Snorm, R16_UINT R16Uint, R16_SINT R16Sint, R16_SFLOAT R16Float,
        R16G16_UNORM Rg16Unorm, R16G16_SNORM Rg16Snorm, R16G16_UINT Rg16Uint, R16G16_SINT Rg16Sint,
        R16G16_SFLOAT Rg16Float, R16G16B16A16_UNORM Rgba16Unorm, R16G16B16A16_SNORM Rgba16Snorm,
        R16G16B16A16_UINT Rgba16Uint, R16G16B16A16_SINT Rgba16Sint, R16G16B16A16_SFLOAT Rgba16Float,
        R32_UINT R32Uint, R32_SINT R32Sint, R32_SFLOAT R32Float,
        R32G32_UINT Rg32Uint, R32G32_SINT Rg32Sint, R32G32_SFLOAT Rg32Float,
        R32G32B32A32_UINT Rgba32Uint, R32G32B32A32_SINT Rgba32Sint, R32G32B32A32_SFLOAT Rgba32Float,
        R64_UINT R64Uint, A2B10G10R10_UNORM_PACK32 Rgb10a2Unorm, A2B10G10R10_UINT_PACK32 Rgb10a2Uint,
        B10G11R11_UFLOAT_PACK32 Rg11b10Ufloat, E5B9G9R9_UFLOAT_PACK32 Rgb9e5Ufloat,
        D16_UNORM Depth16Unorm, D32_SFLOAT Depth32Float, S8_UINT Stencil8, D32_SFLOAT_S8_UINT Depth32FloatStencil8,
    })
}

pub(super) fn vertex_format(format: job::Format) -> Result<VertexFormat, Failure> {
    by_name!(format, "vertices", VertexFormat {
        R8_UNORM Unorm8, R8_SNORM Snorm8, R8_UINT Uint8, R8_SINT Sint8,
        R8G8_UNORM Unorm8x2, R8G8_SNORM Snorm8x2, R8G8_UINT Uint8x2, R8G8_SINT Sint8x2,
        R8G8B8A8_UNORM Unorm8x4, R8G8B8A8_SNORM Snorm8x4, R8G8B8A8_UINT Uint8x4, R8G8B8A8_SINT Sint8x4,
        B8G8R8A8_UNORM Unorm8x4Bgra, A2B10G10R10_UNORM_PACK32 Unorm10_10_10_2,
        R16_UNORM Unorm16, R16_SNORM Snorm16, R16_UINT Uint16, R16_SINT Sint16, R16_SFLOAT Float16,
        R16G16_UNORM Unorm16x2, R16G16_SNORM Snorm16x2, R16G16_UINT Uint16x2, R16G16_SINT Sint16x2,
        R16G16_SFLOAT Float16x2, R16G16B16A16_UNORM Unorm16x4, R16G16B16A16_SNORM Snorm16x4,
        R16G16B16A16_UINT Uint16x4, R16G16B16A16_SINT Sint16x4, R16G16B16A16_SFLOAT Float16x4,
        R32_UINT Uint32, R32_SINT Sint32, R32_SFLOAT Float32,
        R32G32_UINT Uint32x2, R32G32_SINT Sint32x2, R32G32_SFLOAT Float32x2,
        R32G32B32_UINT Uint32x3, R32G32B32_SINT Sint32x3, R32G32B32_SFLOAT Float32x3,
        R32G32B32A32_UINT Uint32x4, R32G32B32A32_SINT Sint32x4, R32G32B32A32_SFLOAT Float32x4,
    })
}

/// Picks from wgpu's values, which are listed in Vulkan's order as far as wgpu has them.
fn pick<T: Copy>(values: &[T], index: usize, wanted: impl std::fmt::Display) -> Result<T, Failure> {
    values.get(index).copied().ok_or_else(|| Failure::Unsupported(wanted.to_string()))
}

fn compare(op: job::CompareOp) -> wgpu::CompareFunction {
    use wgpu::CompareFunction::*;
    [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always][op as usize]
}

pub(super) fn sampler(sampler: &job::Sampler) -> Result<wgpu::SamplerDescriptor<'static>, Failure> {
    use wgpu::AddressMode::*;
    use wgpu::SamplerBorderColor::*;
    require(sampler.normalized_coordinates, || "unnormalised coordinates".into())?;
    let modes = [Repeat, MirrorRepeat, ClampToEdge, ClampToBorder];
    let [u, v, w] = sampler.address_modes.map(|mode| pick(&modes, mode as usize, mode));
    let filter = |filter: job::Filter| [wgpu::FilterMode::Nearest, wgpu::FilterMode::Linear][filter as usize];
    let has_border = sampler.address_modes.contains(&job::AddressMode::ClampToBorder);
    Ok(wgpu::SamplerDescriptor {
        address_mode_u: u?,
        address_mode_v: v?,
        address_mode_w: w?,
        mag_filter: filter(sampler.mag_filter),
        min_filter: filter(sampler.min_filter),
        lod_min_clamp: sampler.min_lod,
        lod_max_clamp: sampler.max_lod,
        compare: sampler.compare.map(compare),
        border_color: has_border
            .then(|| [TransparentBlack, OpaqueBlack, OpaqueWhite][sampler.border_color as usize / 2]),
        ..Default::default()
    })
}

pub(super) fn primitive(graphics: &job::Graphics) -> Result<wgpu::PrimitiveState, Failure> {
    use wgpu::PolygonMode::*;
    use wgpu::PrimitiveTopology::*;
    let topologies = [PointList, LineList, LineStrip, TriangleList, TriangleStrip];
    let topology = pick(&topologies, graphics.topology as usize, format_args!("the topology {}", graphics.topology))?;
    Ok(wgpu::PrimitiveState {
        topology,
        strip_index_format: topology.is_strip().then_some(wgpu::IndexFormat::Uint32),
        unclipped_depth: graphics.depth.clamp,
        polygon_mode: [Fill, Line, Point][graphics.polygon_mode as usize],
        ..Default::default()
    })
}

pub(super) fn blend(blend: job::Blend) -> wgpu::BlendState {
    use wgpu::BlendFactor::*;
    use wgpu::BlendOperation::*;
    // The blend constant is zero, so its alpha is as good as its colour.
    #[rustfmt::skip]
    let factors = [
        Zero, One, Src, OneMinusSrc, Dst, OneMinusDst, SrcAlpha, OneMinusSrcAlpha, DstAlpha, OneMinusDstAlpha,
        Zero, One, Zero, One, SrcAlphaSaturated, Src1, OneMinusSrc1, Src1Alpha, OneMinusSrc1Alpha,
    ];
    let component = |equation: job::BlendEquation| {
        let operation = [Add, Subtract, ReverseSubtract, Min, Max][equation.op as usize];
        // Vulkan ignores the factors of a minimum or a maximum, and wgpu wants them to be one.
        let factor =
            |factor: job::BlendFactor| if matches!(operation, Min | Max) { One } else { factors[factor as usize] };
        wgpu::BlendComponent {
            src_factor: factor(equation.source),
            dst_factor: factor(equation.destination),
            operation,
        }
    };
    wgpu::BlendState { color: component(blend.color), alpha: component(blend.alpha) }
}

pub(super) fn depth_stencil(
    graphics: &job::Graphics,
    format: TextureFormat,
) -> Result<wgpu::DepthStencilState, Failure> {
    let depth = &graphics.depth;
    require(depth.bounds.is_none(), || "depthBounds".into())?;
    let [constant, clamp, slope_scale] = depth.bias.unwrap_or_default();
    require(constant.fract() == 0.0, || "a depth bias that is not a whole number".into())?;
    let has_depth = format.has_depth_aspect();
    Ok(wgpu::DepthStencilState {
        format,
        depth_write_enabled: has_depth.then_some(depth.test && depth.write),
        depth_compare: has_depth.then(|| compare(if depth.test { depth.compare } else { job::CompareOp::Always })),
        stencil: graphics.stencil.filter(|_| format.has_stencil_aspect()).map(stencil).transpose()?.unwrap_or_default(),
        bias: wgpu::DepthBiasState { constant: constant as i32, slope_scale, clamp },
    })
}

fn stencil([front, back]: [job::StencilFace; 2]) -> Result<wgpu::StencilState, Failure> {
    use wgpu::StencilOperation::*;
    let shared = |face: job::StencilFace| (face.compare_mask, face.write_mask, face.reference);
    require(shared(front) == shared(back), || "stencil masks and references for each face".into())?;
    let operations = [Keep, Zero, Replace, IncrementClamp, DecrementClamp, Invert, IncrementWrap, DecrementWrap];
    let face = |face: job::StencilFace| wgpu::StencilFaceState {
        compare: compare(face.compare),
        fail_op: operations[face.fail as usize],
        depth_fail_op: operations[face.depth_fail as usize],
        pass_op: operations[face.pass as usize],
    };
    let (read_mask, write_mask) = (front.compare_mask, front.write_mask);
    Ok(wgpu::StencilState { front: face(front), back: face(back), read_mask, write_mask })
}
