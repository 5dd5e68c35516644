//! Parses fixed-function state: samplers, viewports, and the depth, stencil and blend blocks.

use super::unknown;
use crate::amber::tokens::{Parsed, Tokens};
use crate::{
    AddressMode, Blend, BlendEquation, BlendFactor, BlendOp, BorderColor, CompareOp, DepthState, Filter, Sampler,
    StencilFace, StencilOp, Viewport,
};

pub const DEFAULT_STENCIL: StencilFace = StencilFace {
    fail: StencilOp::Keep,
    pass: StencilOp::Keep,
    depth_fail: StencilOp::Keep,
    compare: CompareOp::Always,
    compare_mask: u32::MAX,
    write_mask: u32::MAX,
    reference: 0,
};

fn address_mode(tokens: &mut Tokens<'_>) -> Parsed<AddressMode> {
    // Amber's manual has one spelling, and Amber itself the other.
    if tokens.accept("mirror_clamp_to_edge") {
        return Ok(AddressMode::MirroredClampToEdge);
    }
    tokens.choice(AddressMode::ALL)
}

pub fn sampler(tokens: &mut Tokens<'_>) -> Parsed<Sampler> {
    let (mut sampler, mut compares, mut compare) = (Sampler::default(), false, CompareOp::Never);
    while let Some(word) = tokens.next() {
        match word {
            "MAG_FILTER" => sampler.mag_filter = tokens.choice(Filter::ALL)?,
            "MIN_FILTER" => sampler.min_filter = tokens.choice(Filter::ALL)?,
            "ADDRESS_MODE_U" => sampler.address_modes[0] = address_mode(tokens)?,
            "ADDRESS_MODE_V" => sampler.address_modes[1] = address_mode(tokens)?,
            "ADDRESS_MODE_W" => sampler.address_modes[2] = address_mode(tokens)?,
            "BORDER_COLOR" => sampler.border_color = tokens.choice(BorderColor::ALL)?,
            "MIN_LOD" => sampler.min_lod = tokens.float()?,
            "MAX_LOD" => sampler.max_lod = tokens.float()?,
            "NORMALIZED_COORDS" => sampler.normalized_coordinates = true,
            "UNNORMALIZED_COORDS" => sampler.normalized_coordinates = false,
            "COMPARE" => compares = tokens.switch()?,
            "COMPARE_OP" => compare = tokens.choice(CompareOp::ALL)?,
            _ => return Err(unknown(word, "sampler option")),
        }
    }
    if !sampler.normalized_coordinates {
        (sampler.min_lod, sampler.max_lod) = (0.0, 0.0);
    }
    if sampler.max_lod < sampler.min_lod {
        return Err("MAX_LOD is less than MIN_LOD".into());
    }
    Ok(Sampler { compare: compares.then_some(compare), ..sampler })
}

pub fn viewport(tokens: &mut Tokens<'_>) -> Parsed<Viewport> {
    let origin = [tokens.float()?, tokens.float()?];
    tokens.keyword("SIZE")?;
    let mut viewport = Viewport { origin, size: [tokens.float()?, tokens.float()?], depth: [0.0, 1.0] };
    while let Some(word) = tokens.next() {
        match word {
            "MIN_DEPTH" => viewport.depth[0] = tokens.float()?,
            "MAX_DEPTH" => viewport.depth[1] = tokens.float()?,
            _ => return Err(unknown(word, "viewport option")),
        }
    }
    Ok(viewport)
}

pub fn depth(tokens: &mut Tokens<'_>, depth: &mut DepthState) -> Parsed {
    while let Some(word) = tokens.next_in("DEPTH")? {
        match word {
            "TEST" => depth.test = tokens.switch()?,
            "WRITE" => depth.write = tokens.switch()?,
            "COMPARE_OP" => depth.compare = tokens.choice(CompareOp::ALL)?,
            "CLAMP" => depth.clamp = tokens.switch()?,
            // Amber reads the bounds, but has no way to switch their test on.
            "BOUNDS" => _ = labelled_floats(tokens, ["min", "max"])?,
            "BIAS" => depth.bias = Some(labelled_floats(tokens, ["constant", "clamp", "slope"])?),
            _ => return Err(unknown(word, "depth setting")),
        }
    }
    Ok(())
}

fn labelled_floats<const N: usize>(tokens: &mut Tokens<'_>, labels: [&str; N]) -> Parsed<[f32; N]> {
    let mut values = [0.0; N];
    for (value, label) in values.iter_mut().zip(labels) {
        tokens.keyword(label)?;
        *value = tokens.float()?;
    }
    Ok(values)
}

/// `faces` keep their settings while the test is off, since a later block may switch it on.
pub fn stencil(tokens: &mut Tokens<'_>, test: &mut bool, faces: &mut [StencilFace; 2]) -> Parsed {
    let faces = match tokens.choice(&["front", "back", "front_and_back"])? {
        "front" => &mut faces[..1],
        "back" => &mut faces[1..],
        _ => faces,
    };
    while let Some(word) = tokens.next_in("STENCIL")? {
        let start = *tokens;
        for face in &mut *faces {
            *tokens = start;
            match word {
                "TEST" => *test = tokens.switch()?,
                "FAIL_OP" => face.fail = tokens.choice(StencilOp::ALL)?,
                "PASS_OP" => face.pass = tokens.choice(StencilOp::ALL)?,
                "DEPTH_FAIL_OP" => face.depth_fail = tokens.choice(StencilOp::ALL)?,
                "COMPARE_OP" => face.compare = tokens.choice(CompareOp::ALL)?,
                "COMPARE_MASK" => face.compare_mask = tokens.unsigned()?,
                "WRITE_MASK" => face.write_mask = tokens.unsigned()?,
                "REFERENCE" => face.reference = tokens.unsigned()?,
                _ => return Err(unknown(word, "stencil setting")),
            }
        }
    }
    Ok(())
}

pub fn blend(tokens: &mut Tokens<'_>, inherited: Option<Blend>) -> Parsed<Blend> {
    let replace = BlendEquation { source: BlendFactor::One, destination: BlendFactor::Zero, op: BlendOp::Add };
    let mut blend = inherited.unwrap_or(Blend { color: replace, alpha: replace });
    while let Some(word) = tokens.next_in("BLEND")? {
        match word {
            "SRC_COLOR_FACTOR" => blend.color.source = tokens.choice(BlendFactor::ALL)?,
            "DST_COLOR_FACTOR" => blend.color.destination = tokens.choice(BlendFactor::ALL)?,
            "COLOR_OP" => blend.color.op = tokens.choice(BlendOp::ALL)?,
            "SRC_ALPHA_FACTOR" => blend.alpha.source = tokens.choice(BlendFactor::ALL)?,
            "DST_ALPHA_FACTOR" => blend.alpha.destination = tokens.choice(BlendFactor::ALL)?,
            "ALPHA_OP" => blend.alpha.op = tokens.choice(BlendOp::ALL)?,
            _ => return Err(unknown(word, "blend setting")),
        }
    }
    Ok(blend)
}
