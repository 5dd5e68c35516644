//! Kinds that add or rewrite variables and memory accesses.

mod access;
mod access_chain;
mod add_copy_memory;
mod add_global_variable;
mod add_local_variable;
mod effect;
mod load;
mod move_instruction_down;
mod mutate_pointer;
mod push_id_through_variable;
mod replace_copy_memory_with_load_store;
mod replace_copy_object_with_store_load;
mod replace_load_store_with_copy_memory;
mod set_memory_operands_mask;
mod store;
mod swap_function_variables;
mod toggle_access_chain_instruction;
mod variable;

pub(crate) use access::mask_position;
