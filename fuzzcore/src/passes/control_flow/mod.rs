//! Passes for the kinds in `transformations/control_flow`.

mod blocks;

pub(super) use blocks::*;

super::pending! {
    add_dead_breaks
    add_dead_continues
    add_loop_preheaders
    add_loops_to_create_int_constant_synonyms
    duplicate_regions_with_selections
    flatten_conditional_branches
    merge_blocks
    permute_blocks
    propagate_instructions_down
    propagate_instructions_up
    replace_branches_from_dead_blocks_with_exits
    replace_phi_ids_from_dead_predecessors
    replace_selects_with_conditional_branches
    swap_branch_conditional_operands
    wrap_regions_in_selections
    adjust_branch_weights
    adjust_loop_controls
    adjust_selection_controls
    permute_phi_operands
}
