//! What Amber puts into the mip levels of an image, for which a script gives only the first.

use crate::Image;

/// All the bytes of an image whose first level and plane hold `first`. Amber uploads each further level from the start
/// of the same data, and leaves a stencil plane as zeros.
pub fn uploaded(image: &Image, first: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0; image.byte_len()];
    let leading = image.format.planes().next();
    for (.., range) in image.planes().filter(|&(_, format, _)| Some(format) == leading) {
        bytes[range].iter_mut().zip(first).for_each(|(byte, given)| *byte = *given);
    }
    bytes
}

/// Amber halves the width and the height with no regard for zero, and never the depth.
pub fn can_upload(image: &Image) -> bool {
    let ([width, height, depth], last) = (image.size, image.mip_levels - 1);
    last == 0 || depth == 1 && width.min(height).unbounded_shr(last) > 0
}
