//! Passes for the kinds in `transformations/arithmetic`.

mod operands;

pub(super) use operands::*;

super::pending! {
    add_bit_instruction_synonyms
    add_equation_instructions
    add_relaxed_decorations
    expand_vector_reductions
    invert_comparison_operators
    make_vector_operations_dynamic
    replace_adds_subs_muls_with_carrying_extended
    replace_linear_algebra_instructions
    add_no_contraction_decorations
}
