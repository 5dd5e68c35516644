//! Kinds that keep many values live, or move values out of registers.

mod array;
mod extend_live_ranges;
mod keep_values_live;
mod move_variable;
mod route_through_memory;
