//! The fixed-function state of a graphics pipeline.

use serde::{Deserialize, Serialize};

use super::{Format, ImageView, ResourceId};

/// Declares enums that mirror Vulkan's, and display as their names in snake case.
macro_rules! vulkan_enums {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident),* })*) => {$(
        $(#[$doc])*
        ///
        /// Variants are in Vulkan's order, so `as i32` gives Vulkan's number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            $($variant),*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
pub(super) use vulkan_enums;

/// Nothing is culled, counter-clockwise faces are front faces, and primitives do not restart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graphics {
    /// The framebuffer's width and height, and the scissor. No attachment is smaller.
    pub size: [u32; 2],
    pub viewport: Viewport,
    pub topology: Topology,
    pub patch_control_points: u32,
    pub polygon_mode: PolygonMode,
    pub vertex_inputs: Vec<VertexInput>,
    /// Sorted by location, which may have gaps. All attachments have the same number of samples.
    pub colors: Vec<ColorAttachment>,
    pub depth_stencil: Option<ImageView>,
    pub depth: DepthState,
    /// The front and back faces' state, if the stencil test is on.
    pub stencil: Option<[StencilFace; 2]>,
    /// For every colour attachment.
    pub blend: Option<Blend>,
}

impl Graphics {
    /// Filled triangle strips over the whole framebuffer, with no inputs, attachments or tests.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            viewport: Viewport { origin: [0.0; 2], size: size.map(|s| s as f32), depth: [0.0, 1.0] },
            topology: Topology::TriangleStrip,
            patch_control_points: 3,
            polygon_mode: PolygonMode::Fill,
            vertex_inputs: Vec::new(),
            colors: Vec::new(),
            depth_stencil: None,
            depth: DepthState::default(),
            stencil: None,
            blend: None,
        }
    }

    /// What `make` makes of each colour attachment, with `None` in the gaps between locations.
    pub fn colors_by_location<T>(&self, mut make: impl FnMut(&ColorAttachment) -> T) -> Vec<Option<T>> {
        let mut all = Vec::new();
        for color in &self.colors {
            all.resize_with(color.location as usize, || None);
            all.push(Some(make(color)));
        }
        all
    }

    /// Every image that a draw may write.
    pub fn attachments(&self) -> impl Iterator<Item = ImageView> {
        let colors = self.colors.iter().flat_map(|c| [Some(c.image), c.resolve]);
        colors.chain([self.depth_stencil]).flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    pub origin: [f32; 2],
    pub size: [f32; 2],
    /// The minimum and maximum depth.
    pub depth: [f32; 2],
}

/// One attribute, with a vertex buffer binding of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VertexInput {
    pub location: u32,
    pub buffer: ResourceId,
    pub format: Format,
    pub offset: u32,
    pub stride: u32,
    pub rate: InputRate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColorAttachment {
    pub location: u32,
    pub image: ImageView,
    /// Where a multisampled attachment is resolved to after each draw.
    pub resolve: Option<ImageView>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DepthState {
    pub test: bool,
    pub write: bool,
    pub compare: CompareOp,
    pub clamp: bool,
    /// The minimum and maximum, if the depth bounds test is on.
    pub bounds: Option<[f32; 2]>,
    /// The constant factor, clamp and slope factor, if depth bias is on.
    pub bias: Option<[f32; 3]>,
}

impl Default for DepthState {
    fn default() -> Self {
        Self { test: false, write: false, compare: CompareOp::Always, clamp: false, bounds: None, bias: None }
    }
}

/// As `VkStencilOpState`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StencilFace {
    pub fail: StencilOp,
    pub pass: StencilOp,
    pub depth_fail: StencilOp,
    pub compare: CompareOp,
    pub compare_mask: u32,
    pub write_mask: u32,
    pub reference: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blend {
    pub color: BlendEquation,
    pub alpha: BlendEquation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlendEquation {
    pub source: BlendFactor,
    pub destination: BlendFactor,
    pub op: BlendOp,
}

vulkan_enums! {
    Topology {
        PointList, LineList, LineStrip, TriangleList, TriangleStrip, TriangleFan,
        LineListWithAdjacency, LineStripWithAdjacency, TriangleListWithAdjacency,
        TriangleStripWithAdjacency, PatchList
    }
    PolygonMode { Fill, Line, Point }
    InputRate { Vertex, Instance }
    CompareOp { Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always }
    StencilOp {
        Keep, Zero, Replace, IncrementAndClamp, DecrementAndClamp, Invert, IncrementAndWrap,
        DecrementAndWrap
    }
    BlendFactor {
        Zero, One, SrcColor, OneMinusSrcColor, DstColor, OneMinusDstColor, SrcAlpha,
        OneMinusSrcAlpha, DstAlpha, OneMinusDstAlpha, ConstantColor, OneMinusConstantColor,
        ConstantAlpha, OneMinusConstantAlpha, SrcAlphaSaturate, Src1Color, OneMinusSrc1Color,
        Src1Alpha, OneMinusSrc1Alpha
    }
    BlendOp { Add, Subtract, ReverseSubtract, Min, Max }
}
