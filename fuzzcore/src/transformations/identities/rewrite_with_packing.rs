//! Unpacks an integer into floats and packs them again. Rounding to the nearest integer absorbs the error of the
//! division. Bits that would not survive, such as those of a NaN or of -128, go round the floats instead.

use super::Identity;
use crate::log::RewriteWithPacking;
use crate::log::rewrite_with_packing::Form;
use crate::transformations::building::prelude::*;

impl Construction for RewriteWithPacking {
    type Found = Identity<Form>;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let found = Identity::find(module, facts, (self.operand, &self.source, self.form))?;
        found.operand.need_word(module)?;
        Ok(found)
    }

    fn build(&self, Identity { operand, source, form, .. }: Self::Found, b: &mut Builder) {
        // The bits that are set, and those that are cleared, for the round trip.
        let (unpack, pack, lanes, set, cleared): (_, _, _, u64, u64) = match form {
            Form::Unorm4x8 => (Glsl::UnpackUnorm4x8, Glsl::PackUnorm4x8, 4, 0, 0),
            Form::Unorm2x16 => (Glsl::UnpackUnorm2x16, Glsl::PackUnorm2x16, 2, 0, 0),
            Form::Snorm4x8 => (Glsl::UnpackSnorm4x8, Glsl::PackSnorm4x8, 4, 0x0101_0101, 0),
            Form::Snorm2x16 => (Glsl::UnpackSnorm2x16, Glsl::PackSnorm2x16, 2, 0x0001_0001, 0),
            // Each exponent is then that of a normal number.
            Form::Half2x16 => (Glsl::UnpackHalf2x16, Glsl::PackHalf2x16, 2, 0x0400_0400, 0x4000_4000),
        };
        let spared = set | cleared;
        operand.rewrite(b, |x| {
            let safe = if spared == 0 { x } else { (x & !spared) | set };
            let floats = safe.then(|b, packed| {
                let float = b.float_type(32);
                let ty = b.lanes_type(float, lanes);
                b.glsl(unpack, ty, &[packed])
            });
            let packed = floats.hidden(&source).then(|b, floats| b.glsl(pack, b.type_of(x.id), &[floats]));
            if spared == 0 { packed } else { (packed ^ set) | (x & spared) }
        });
    }
}
