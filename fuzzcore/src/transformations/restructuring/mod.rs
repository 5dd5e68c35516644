//! Kinds that give live code another structure of loops and selections.

mod convert_conditional_to_fall_through;
mod convert_conditional_to_switch;
mod convert_region_to_state_machine;
mod convert_switch_to_conditionals;
mod exit_nested_constructs;
mod loop_copy;
mod loops;
mod peel_loop;
mod rotate_loop;
mod route_through_switch;
mod selections;
mod split_loop;
mod unroll_loop;
mod wrap_region_in_loop;
mod wrap_region_in_switch;

pub(crate) use loops::Loop;
