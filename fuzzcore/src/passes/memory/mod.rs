//! Passes for the kinds in `transformations/memory`.

super::pending! {
    add_access_chains
    add_copy_memory
    add_global_variables
    add_loads
    add_local_variables
    add_stores
    mutate_pointers
    permute_instructions
    push_ids_through_variables
    replace_copy_memories_with_loads_stores
    replace_copy_objects_with_stores_loads
    replace_loads_stores_with_copy_memories
    adjust_memory_operands_masks
    permute_function_variables
    toggle_access_chain_instruction
}
