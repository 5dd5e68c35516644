//! Kinds that add, remove or rearrange blocks and edges.

mod add_dead_block;
mod add_dead_break;
mod add_dead_continue;
mod add_loop_preheader;
mod add_loop_to_create_int_constant_synonym;
mod adjust_branch_weights;
mod dead_edge;
mod diamond;
mod duplicate_region_with_selection;
mod flatten_conditional_branch;
mod merge_blocks;
mod move_block_down;
mod permute_phi_operands;
mod phis;
mod propagate_instruction_down;
mod propagate_instruction_up;
mod replace_branch_from_dead_block_with_exit;
mod replace_opphi_id_from_dead_predecessor;
mod replace_opselect_with_conditional_branch;
mod selections;
mod set_loop_control;
mod set_selection_control;
mod split_block;
mod swap_conditional_branch_operands;
mod wrap_region_in_selection;
mod wrapper;

pub(crate) use add_loop_to_create_int_constant_synonym::{MAX_SYNONYM_LOOP_ITERATIONS, integer_lanes};
pub(crate) use diamond::Diamond;
pub(crate) use duplicate_region_with_selection::{needs_phi, region_to_duplicate};
pub(crate) use propagate_instruction_down::instruction_to_sink;
pub(crate) use propagate_instruction_up::instruction_to_hoist;
pub(crate) use replace_branch_from_dead_block_with_exit::may_kill;
pub(crate) use replace_opselect_with_conditional_branch::{may_become_phi, sole_plain_predecessor};
pub(crate) use selections::may_have_equal_targets;
pub(crate) use set_loop_control::loop_promises;
pub(crate) use wrapper::{needs_placeholder, needs_wrapper};
