//! Passes for isomer's own kinds. Most are named for their kind, and propose an entry at a site or two.

mod divergence;
mod identities;
mod knowledge;
mod pressure;
mod restructuring;
mod sites;

use super::{Pass, Reach};

macro_rules! passes {
    ($($(#[$doc:meta])* $table:ident { $($family:ident::$name:ident, $weight:literal, $reach:ident;)* })*) => {$(
        $(#[$doc])*
        pub(super) const $table: &[(Pass, u32)] = &[$((
            Pass { name: stringify!($name), run: $family::$name, rate: 100..=100, reach: Reach::$reach, most_sites: 2, then: &[] },
            $weight,
        )),*];
    )*};
}

passes! {
    /// The passes that run before any other, each with the percentage of variants that use it.
    FIRST {
        knowledge::prune_unrun_block, 25, Rearranges;
        knowledge::mark_unrun_block, 60, Adds;
        knowledge::narrow_to_known_range, 40, Adds;
        knowledge::guard_with_known_range, 50, Rearranges;
    }
    /// The passes that run among the classic repeated ones, each with its weight.
    REPEATED {
        restructuring::convert_conditional_to_switch, 4, Rearranges;
        restructuring::convert_conditional_to_fall_through, 4, Rearranges;
        restructuring::convert_switch_to_conditionals, 3, Rearranges;
        restructuring::route_through_switch, 3, Rearranges;
        restructuring::wrap_region_in_switch, 4, Rearranges;
        restructuring::wrap_region_in_loop, 4, Rearranges;
        restructuring::exit_nested_constructs, 4, Rearranges;
        restructuring::convert_region_to_state_machine, 3, Rearranges;
        restructuring::rotate_loop, 5, Rearranges;
        restructuring::peel_loop, 2, Rearranges;
        restructuring::split_loop, 3, Rearranges;
        restructuring::unroll_loop, 2, Rearranges;
        divergence::disguise_value, 6, Adds;
        divergence::guard_region, 4, Rearranges;
        divergence::stagger_region, 6, Rearranges;
        divergence::wrap_region_in_waterfall, 3, Rearranges;
        divergence::route_through_branches, 3, Rearranges;
        divergence::route_through_loop, 5, Rearranges;
        divergence::broadcast_uniform_value, 2, Adds;
        divergence::shuffle_with_self, 2, Adds;
        divergence::tie_to_vote, 2, Adds;
        divergence::tie_to_reduction, 1, Adds;
        pressure::keep_values_live, 1, Adds;
        pressure::extend_live_ranges, 2, Adds;
        pressure::route_through_array, 2, Adds;
        pressure::route_through_workgroup, 1, Adds;
        pressure::move_variable_to_array, 2, Rearranges;
        pressure::move_variable_to_workgroup, 1, Rearranges;
        identities::rewrite_with_division, 4, Adds;
        identities::rewrite_with_shifts, 3, Adds;
        identities::rewrite_with_bit_fields, 3, Adds;
        identities::rewrite_with_min_max, 3, Adds;
        identities::rewrite_with_packing, 2, Adds;
        identities::rewrite_with_edge_constant, 3, Adds;
        identities::rewrite_comparison, 3, Adds;
        identities::rewrite_boolean, 3, Adds;
        identities::route_through_narrow_type, 4, Adds;
        identities::route_through_wide_type, 3, Adds;
        identities::route_through_float, 2, Adds;
        identities::route_through_vector, 2, Adds;
    }
    /// The passes that run before the classic final ones, each with the percentage of variants that use it.
    LAST {
        knowledge::fill_dead_blocks, 90, Adds;
        divergence::disguise_guards, 90, Adds;
    }
}
