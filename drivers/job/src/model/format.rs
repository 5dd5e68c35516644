//! Vulkan's uncompressed formats, which type both texels and buffer elements.

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Channel, ChannelName, Numeric};

/// A `VkFormat`. A buffer of `vec3` has the format `R32G32B32_SFLOAT`, and a matrix is its columns.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub struct Format(u8);

struct Description {
    name: String,
    size: usize,
    channels: Vec<Channel>,
}

const BYTE_KINDS: &str = "UNORM SNORM USCALED SSCALED UINT SINT SRGB";
const SHORT_KINDS: &str = "UNORM SNORM USCALED SSCALED UINT SINT SFLOAT";

/// `VkFormat` 1 to 130 in order, as families of channels, numeric kinds and a suffix.
const FAMILIES: &[(&str, &str, &str)] = &[
    ("R4G4", "UNORM", "_PACK8"),
    ("R4G4B4A4 B4G4R4A4 R5G6B5 B5G6R5 R5G5B5A1 B5G5R5A1 A1R5G5B5", "UNORM", "_PACK16"),
    ("R8 R8G8 R8G8B8 B8G8R8 R8G8B8A8 B8G8R8A8", BYTE_KINDS, ""),
    ("A8B8G8R8", BYTE_KINDS, "_PACK32"),
    ("A2R10G10B10 A2B10G10R10", "UNORM SNORM USCALED SSCALED UINT SINT", "_PACK32"),
    ("R16 R16G16 R16G16B16 R16G16B16A16", SHORT_KINDS, ""),
    ("R32 R32G32 R32G32B32 R32G32B32A32", "UINT SINT SFLOAT", ""),
    ("R64 R64G64 R64G64B64 R64G64B64A64", "UINT SINT SFLOAT", ""),
    ("B10G11R11 E5B9G9R9", "UFLOAT", "_PACK32"),
    ("D16", "UNORM", ""),
    ("X8_D24", "UNORM", "_PACK32"),
    ("D32", "SFLOAT", ""),
    ("S8", "UINT", ""),
    ("D16 D24", "UNORM", "_S8_UINT"),
    ("D32", "SFLOAT", "_S8_UINT"),
];

static DESCRIPTIONS: LazyLock<Vec<Description>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (layouts, kinds, suffix) in FAMILIES {
        for layout in layouts.split(' ') {
            all.extend(kinds.split(' ').map(|kind| describe(layout, kind, suffix)));
        }
    }
    all
});

fn describe(layout: &str, kind: &str, suffix: &str) -> Description {
    let numeric = match kind {
        "UNORM" => Numeric::Unorm,
        "SNORM" => Numeric::Snorm,
        "USCALED" => Numeric::Uscaled,
        "SSCALED" => Numeric::Sscaled,
        "UINT" => Numeric::Uint,
        "SINT" => Numeric::Sint,
        "SRGB" => Numeric::Srgb,
        "SFLOAT" => Numeric::Sfloat,
        // The shared exponent ties the channels together, so they are only good as bit fields.
        _ if layout.starts_with('E') => Numeric::Uint,
        _ => Numeric::Ufloat,
    };
    let letters = layout.chars().filter(char::is_ascii_alphabetic);
    let widths = layout.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    let mut parts: Vec<(char, u32)> = letters.zip(widths).collect();
    if suffix.starts_with("_PACK") {
        parts.reverse();
    } else if suffix == "_S8_UINT" {
        parts.extend((layout == "D24").then_some(('X', 8)));
        parts.push(('S', 8));
    }
    let (mut channels, mut shift) = (Vec::new(), 0);
    for (letter, bits) in parts {
        let (name, numeric) = match letter {
            'R' => (Some(ChannelName::Red), numeric),
            'G' => (Some(ChannelName::Green), numeric),
            'B' => (Some(ChannelName::Blue), numeric),
            'A' if numeric == Numeric::Srgb => (Some(ChannelName::Alpha), Numeric::Unorm),
            'A' | 'E' => (Some(ChannelName::Alpha), numeric),
            'D' => (Some(ChannelName::Depth), numeric),
            'S' => (Some(ChannelName::Stencil), Numeric::Uint),
            _ => (None, numeric),
        };
        channels.extend(name.map(|name| Channel { name, numeric, shift, bits }));
        shift += bits;
    }
    Description { name: format!("{layout}_{kind}{suffix}"), size: shift as usize / 8, channels }
}

impl Format {
    pub const R8G8B8A8_UNORM: Self = Self(37);
    pub const B8G8R8A8_UNORM: Self = Self(44);
    pub const R32_UINT: Self = Self(98);
    pub const R32_SINT: Self = Self(99);
    pub const R32_SFLOAT: Self = Self(100);
    pub const R32G32_SFLOAT: Self = Self(103);
    pub const R32G32B32A32_SFLOAT: Self = Self(109);
    pub const D32_SFLOAT: Self = Self(126);

    /// By Vulkan's name less its `VK_FORMAT_`.
    pub fn named(name: &str) -> Option<Self> {
        let index = DESCRIPTIONS.iter().position(|d| d.name == name)?;
        Some(Self(index as u8 + 1))
    }

    /// The format of a scalar or a vector of up to four components.
    pub fn vector(numeric: Numeric, bits: u32, components: usize) -> Option<Self> {
        let index = DESCRIPTIONS.iter().position(|d| {
            d.channels.len() == components
                && d.channels[0].name == ChannelName::Red
                && d.channels.iter().all(|c| (c.numeric, c.bits) == (numeric, bits))
        })?;
        Some(Self(index as u8 + 1))
    }

    /// The format that holds just these channels of this one, in the same places.
    pub fn with_channels(self, channels: &[Channel]) -> Option<Self> {
        if channels == self.channels() {
            return Some(self);
        }
        Some(Self(DESCRIPTIONS.iter().position(|d| d.channels == channels)? as u8 + 1))
    }

    fn description(self) -> &'static Description {
        &DESCRIPTIONS[usize::from(self.0) - 1]
    }

    /// The `VkFormat`.
    pub fn vulkan(self) -> i32 {
        self.0.into()
    }

    pub fn name(self) -> &'static str {
        &self.description().name
    }

    /// Bytes per texel, over all planes.
    pub fn size(self) -> usize {
        self.description().size
    }

    /// In memory order, from the least significant bit.
    pub fn channels(self) -> &'static [Channel] {
        &self.description().channels
    }

    pub fn channel(self, name: ChannelName) -> Option<&'static Channel> {
        self.channels().iter().find(|channel| channel.name == name)
    }

    /// Whether its channels are bit fields of one integer.
    pub fn is_packed(self) -> bool {
        self.name().contains("_PACK")
    }

    pub fn has_depth(self) -> bool {
        self.channel(ChannelName::Depth).is_some()
    }

    pub fn has_stencil(self) -> bool {
        self.channel(ChannelName::Stencil).is_some()
    }

    /// Whether shaders see its first channel as an integer.
    pub fn is_integer(self) -> bool {
        matches!(self.channels()[0].numeric, Numeric::Uint | Numeric::Sint)
    }

    /// The format itself, or the depth and the stencil format of a combined one.
    pub fn planes(self) -> impl Iterator<Item = Self> {
        const STENCIL: u8 = 127;
        let (first, second) = match self.0 {
            // The three combined formats follow S8_UINT in the order of their depth formats.
            combined @ 128.. => (combined - 4, Some(STENCIL)),
            plain => (plain, None),
        };
        std::iter::once(first).chain(second).map(Self)
    }

    /// A texel as a shader samples it. Missing channels are 0, 0, 0 and 1.
    pub fn read_rgba(self, texel: &[u8]) -> [f64; 4] {
        let mut rgba = [0.0, 0.0, 0.0, 1.0];
        for channel in self.channels().iter().rev() {
            rgba[channel.name.index()] = channel.read_linear(texel);
        }
        rgba
    }

    /// Stores a texel as an attachment would.
    pub fn write_rgba(self, texel: &mut [u8], rgba: [f64; 4]) {
        for channel in self.channels() {
            channel.write_linear(texel, rgba[channel.name.index()]);
        }
    }
}

impl TryFrom<String> for Format {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::named(&name).ok_or_else(|| format!("unknown format `{name}`"))
    }
}

impl From<Format> for &str {
    fn from(format: Format) -> Self {
        format.name()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_vulkans() {
        for (name, number) in [
            ("R8_UNORM", 9),
            ("R8G8B8A8_UNORM", 37),
            ("B8G8R8A8_UNORM", 44),
            ("A2B10G10R10_UNORM_PACK32", 64),
            ("R16G16_SFLOAT", 83),
            ("R32_UINT", 98),
            ("R32G32B32A32_SFLOAT", 109),
            ("B10G11R11_UFLOAT_PACK32", 122),
            ("D32_SFLOAT", 126),
            ("D32_SFLOAT_S8_UINT", 130),
        ] {
            assert_eq!(Format::named(name).map(Format::vulkan), Some(number), "{name}");
        }
    }

    #[test]
    fn packed_formats_start_from_their_last_channel() {
        let format = Format::named("B10G11R11_UFLOAT_PACK32").unwrap();
        let mut texel = [0; 4];
        format.write_rgba(&mut texel, [1.0, 0.5, 2.0, 1.0]);
        assert_eq!(u32::from_le_bytes(texel), 15 << 6 | 14 << 17 | 16 << 27);
        assert_eq!(format.read_rgba(&texel), [1.0, 0.5, 2.0, 1.0]);
    }

    #[test]
    fn a_combined_format_is_as_large_as_its_planes() {
        for name in ["D16_UNORM_S8_UINT", "D24_UNORM_S8_UINT", "D32_SFLOAT_S8_UINT"] {
            let format = Format::named(name).unwrap();
            assert_eq!(format.planes().map(Format::size).sum::<usize>(), format.size());
        }
    }
}
