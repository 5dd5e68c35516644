//! Declares composite types, which other passes then make values and variables of.

use crate::log::{AddTypeArray, AddTypeStruct};
use crate::passes::prelude::*;

/// Keeps most new types small, since other passes leave the rest alone.
const MAX_SCALARS: usize = 24;
const MAX_MEMBERS: usize = 6;

pub(crate) fn add_composite_types(g: &mut Generator) {
    for _ in 0..g.repetitions() {
        match g.random().below(4) {
            0 => add_vector(g),
            1 => add_matrix(g),
            2 => add_array(g),
            _ => add_struct(g),
        };
    }
}

fn add_vector(g: &mut Generator) -> Option<Id> {
    let component = match g.random().below(4) {
        0 => g.bool_type(),
        1 => g.float_type(32),
        _ => g.int_type(g.random().one_of([Int::I32, Int::U32])),
    };
    g.lanes_type(component?, g.random().one_of([2, 3, 4]))
}

fn add_matrix(g: &mut Generator) -> Option<Id> {
    let float = g.float_type(32)?;
    let column = g.lanes_type(float, g.random().one_of([2, 3, 4]))?;
    g.matrix_type(column, g.random().one_of([2, 3, 4]))
}

fn add_array(g: &mut Generator) -> Option<Id> {
    let element = g.draw_small_type()?;
    let longest = MAX_SCALARS / usize::from(g.module().summary(element).scalars);
    let length = g.int_constant(Int::U32, g.random().skewed_low(1..=longest) as u64)?;
    g.define(|fresh_id| AddTypeArray { fresh_id, element_type_id: element.0, size_id: length.0 })
}

fn add_struct(g: &mut Generator) -> Option<Id> {
    let is_small = |&ty: &Id| usize::from(g.module().summary(ty).scalars) <= MAX_SCALARS / 2;
    let members = (0..g.random().skewed_low(1..=MAX_MEMBERS)).filter_map(|_| g.draw_small_type()).filter(is_small);
    let member_type_id: Vec<u32> = members.map(|ty| ty.0).collect();
    member_type_id.first()?;
    g.define(|fresh_id| AddTypeStruct { fresh_id, member_type_id })
}
