//! Every pass for spirv-fuzz's kinds, with its rate and the passes that it recommends.

use super::{Pass, Reach, arithmetic, control_flow, data, declarations, functions, memory};

const MAX_SITES: usize = 16;

macro_rules! repeated {
    ($($family:ident::$name:ident, $rate:expr, $reach:ident, [$($then:ident),*];)*) => {
        /// Gives each pass's name its position in the table.
        #[expect(non_camel_case_types, dead_code, reason = "the variants are the passes' names, and some are never recommended")]
        enum Position {
            $($name),*
        }

        /// The passes that run in any order, any number of times.
        pub(super) const REPEATED: &[Pass] = &[$(Pass {
            name: stringify!($name),
            run: $family::$name,
            rate: $rate,
            reach: Reach::$reach,
            most_sites: MAX_SITES,
            then: &[$(Position::$then as usize),*],
        }),*];
    };
}

macro_rules! once {
    ($($family:ident::$name:ident, $rate:expr, $reach:ident;)*) => {
        /// The passes that run last, once each and in this order.
        pub(super) const FINAL: &[Pass] = &[
            $(Pass { name: stringify!($name), run: $family::$name, rate: $rate, reach: Reach::$reach, most_sites: MAX_SITES, then: &[] }),*
        ];
    };
}

repeated! {
    arithmetic::add_bit_instruction_synonyms, 5..=20, Adds, [apply_id_synonyms];
    arithmetic::add_equation_instructions, 5..=90, Adds, [apply_id_synonyms, add_equation_instructions];
    arithmetic::add_relaxed_decorations, 20..=90, Adds, [replace_irrelevant_ids];
    arithmetic::expand_vector_reductions, 60..=100, Adds, [apply_id_synonyms];
    arithmetic::invert_comparison_operators, 20..=50, Adds, [expand_vector_reductions];
    arithmetic::make_vector_operations_dynamic, 20..=90, Rearranges, [add_image_sample_unused_components];
    arithmetic::replace_adds_subs_muls_with_carrying_extended, 20..=70, Rearranges, [];
    arithmetic::replace_linear_algebra_instructions, 10..=90, Rearranges, [wrap_vector_synonym, make_vector_operations_dynamic];
    control_flow::add_dead_blocks, 20..=90, Rearranges, [add_function_calls, add_loads, add_stores, obfuscate_constants, replace_branches_from_dead_blocks_with_exits, add_relaxed_decorations];
    control_flow::add_dead_breaks, 5..=80, Rearranges, [obfuscate_constants];
    control_flow::add_dead_continues, 5..=80, Rearranges, [obfuscate_constants];
    control_flow::add_loop_preheaders, 20..=90, Rearranges, [duplicate_regions_with_selections, outline_functions, wrap_regions_in_selections];
    control_flow::add_loops_to_create_int_constant_synonyms, 5..=10, Rearranges, [apply_id_synonyms];
    control_flow::duplicate_regions_with_selections, 20..=50, Rearranges, [outline_functions];
    control_flow::flatten_conditional_branches, 45..=95, Rearranges, [obfuscate_constants, outline_functions, replace_irrelevant_ids, replace_selects_with_conditional_branches];
    control_flow::merge_blocks, 20..=95, Rearranges, [split_blocks];
    control_flow::permute_blocks, 20..=50, Rearranges, [];
    control_flow::propagate_instructions_down, 20..=70, Rearranges, [apply_id_synonyms, replace_irrelevant_ids];
    control_flow::propagate_instructions_up, 20..=70, Rearranges, [replace_phi_ids_from_dead_predecessors];
    control_flow::replace_branches_from_dead_blocks_with_exits, 35..=90, Rearranges, [replace_irrelevant_ids];
    control_flow::replace_phi_ids_from_dead_predecessors, 20..=90, Rearranges, [];
    control_flow::replace_selects_with_conditional_branches, 40..=90, Rearranges, [propagate_instructions_up, propagate_instructions_down];
    control_flow::split_blocks, 40..=95, Rearranges, [add_dead_breaks, add_dead_continues, add_dead_blocks];
    control_flow::swap_branch_conditional_operands, 10..=70, Rearranges, [];
    control_flow::wrap_regions_in_selections, 70..=90, Rearranges, [obfuscate_constants, replace_irrelevant_ids, flatten_conditional_branches];
    data::add_composite_extract, 20..=50, Adds, [apply_id_synonyms, add_image_sample_unused_components, expand_vector_reductions];
    data::add_composite_inserts, 20..=50, Adds, [add_vector_shuffle_instructions, apply_id_synonyms, make_vector_operations_dynamic, add_image_sample_unused_components];
    data::add_image_sample_unused_components, 60..=100, Adds, [replace_irrelevant_ids];
    data::add_phi_synonyms, 5..=70, Rearranges, [apply_id_synonyms, replace_phi_ids_from_dead_predecessors];
    data::add_synonyms, 20..=50, Adds, [apply_id_synonyms, obfuscate_constants, replace_adds_subs_muls_with_carrying_extended, replace_irrelevant_ids];
    data::add_vector_shuffle_instructions, 20..=70, Adds, [apply_id_synonyms, add_image_sample_unused_components, replace_linear_algebra_instructions, expand_vector_reductions];
    data::apply_id_synonyms, 10..=90, Adds, [];
    data::construct_composites, 20..=50, Adds, [apply_id_synonyms, add_image_sample_unused_components, expand_vector_reductions];
    data::copy_objects, 20..=50, Adds, [apply_id_synonyms, replace_copy_objects_with_stores_loads];
    data::obfuscate_constants, 10..=90, Adds, [];
    data::replace_irrelevant_ids, 35..=95, Adds, [];
    data::wrap_vector_synonym, 10..=90, Adds, [apply_id_synonyms, replace_irrelevant_ids, add_image_sample_unused_components, replace_linear_algebra_instructions];
    declarations::add_composite_types, 20..=70, Adds, [construct_composites];
    functions::add_function_calls, 5..=30, Rearranges, [inline_functions, replace_irrelevant_ids];
    functions::add_parameters, 20..=70, Rearranges, [add_synonyms, replace_irrelevant_ids, replace_parameter_with_global, replace_params_with_struct];
    functions::donate_modules, 15..=50, Adds, [add_function_calls, replace_irrelevant_ids, merge_function_returns, replace_branches_from_dead_blocks_with_exits];
    functions::inline_functions, 10..=90, Rearranges, [outline_functions];
    functions::merge_function_returns, 10..=80, Rearranges, [inline_functions];
    functions::outline_functions, 10..=90, Rearranges, [add_function_calls, inline_functions, replace_parameter_with_global, replace_params_with_struct];
    functions::permute_function_parameters, 30..=90, Rearranges, [];
    functions::replace_parameter_with_global, 30..=70, Rearranges, [];
    functions::replace_params_with_struct, 30..=70, Rearranges, [];
    memory::add_access_chains, 5..=50, Adds, [add_loads, add_stores, add_access_chains, replace_selects_with_conditional_branches];
    memory::add_copy_memory, 20..=50, Adds, [replace_copy_memories_with_loads_stores];
    memory::add_global_variables, 20..=90, Adds, [add_access_chains, add_loads, add_stores];
    memory::add_loads, 5..=50, Adds, [replace_loads_stores_with_copy_memories];
    memory::add_local_variables, 20..=90, Adds, [add_access_chains, add_loads, add_stores];
    memory::add_stores, 5..=50, Adds, [replace_loads_stores_with_copy_memories];
    memory::mutate_pointers, 20..=90, Adds, [replace_irrelevant_ids];
    memory::permute_instructions, 20..=70, Rearranges, [];
    memory::push_ids_through_variables, 5..=50, Adds, [apply_id_synonyms];
    memory::replace_copy_memories_with_loads_stores, 20..=90, Rearranges, [];
    memory::replace_copy_objects_with_stores_loads, 20..=90, Rearranges, [replace_loads_stores_with_copy_memories];
    memory::replace_loads_stores_with_copy_memories, 10..=80, Rearranges, [];
}

once! {
    data::obfuscate_guards, 85..=100, Adds;
    control_flow::adjust_branch_weights, 20..=90, Adds;
    functions::adjust_function_controls, 20..=70, Adds;
    control_flow::adjust_loop_controls, 20..=90, Adds;
    memory::adjust_memory_operands_masks, 20..=90, Adds;
    control_flow::adjust_selection_controls, 20..=90, Adds;
    arithmetic::add_no_contraction_decorations, 5..=70, Adds;
    data::interchange_signedness_of_integer_operands, 10..=90, Adds;
    data::interchange_zero_like_constants, 10..=90, Adds;
    memory::permute_function_variables, 30..=90, Rearranges;
    control_flow::permute_phi_operands, 30..=90, Adds;
    arithmetic::swap_commutable_operands, 50..=50, Adds;
    functions::swap_functions, 10..=90, Rearranges;
    memory::toggle_access_chain_instruction, 20..=90, Adds;
}
