//! Kinds that recompute an operand by an exact identity, of the shapes that peephole rules look for.
//!
//! Integers wrap, so each identity holds for every value and width. A zero from the entry's source keeps a compiler
//! from folding the whole of it, and leaves the parts to be rewritten.

mod rewrite_boolean;
mod rewrite_comparison;
mod rewrite_with_bit_fields;
mod rewrite_with_division;
mod rewrite_with_edge_constant;
mod rewrite_with_min_max;
mod rewrite_with_packing;
mod rewrite_with_shifts;
mod route_through_float;
mod route_through_narrow_type;
mod route_through_vector;
mod route_through_wide_type;

use crate::log::{IdUseDescriptor, Source};
use crate::transformations::building::prelude::*;

/// An integer operand, with the form of identity that it gets.
pub(crate) struct Identity<Form> {
    operand: Operand,
    source: Hidden,
    form: Form,
    /// That of each lane.
    width: u32,
}

impl<Form: TryFrom<i32>> Identity<Form> {
    fn find(
        module: &Module,
        facts: &Facts,
        (operand, source, form): (Option<IdUseDescriptor>, &Option<Source>, i32),
    ) -> Result<Self, Skip> {
        let (operand, source) = Operand::with_source(module, facts, operand, source)?;
        Ok(Identity { operand, source, form: known(form)?, width: operand.need_integer(module)?.width })
    }
}

/// A field of an entry as a constant of any width: sign-extended, so that -1 is all ones in each.
fn extended(field: u32, width: u32) -> u64 {
    i64::from(field.cast_signed()).cast_unsigned() & Int::unsigned(width).mask()
}

/// A field of an entry as an integer constant whose top 8 bits are the field's too, so that an edge stays one.
fn scaled(field: u32, width: u32) -> u64 {
    let (top, rest) = (u64::from(field >> 24), extended(field << 8, 64).cast_signed() >> 8);
    let low = rest.cast_unsigned() & Int::unsigned(width - 8).mask();
    if width == 8 && matches!(top, 0 | 0xff) { extended(field, 8) } else { top << (width - 8) | low }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_stay_edges_at_every_width() {
        let at_each_width = |field| [8, 16, 32, 64].map(|width| scaled(field, width));
        assert_eq!(at_each_width(0x8000_0000), [0x80, 0x8000, 0x8000_0000, 1 << 63]);
        assert_eq!(at_each_width(0x7fff_ffff), [0x7f, 0x7fff, 0x7fff_ffff, u64::MAX >> 1]);
        assert_eq!(at_each_width(1), [1; 4]);
    }
}
