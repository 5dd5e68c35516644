//! Passes for the kinds in `transformations/data`.

super::pending! {
    add_composite_extract
    add_composite_inserts
    add_image_sample_unused_components
    add_phi_synonyms
    add_synonyms
    add_vector_shuffle_instructions
    apply_id_synonyms
    construct_composites
    copy_objects
    obfuscate_constants
    replace_irrelevant_ids
    wrap_vector_synonym
    interchange_signedness_of_integer_operands
    interchange_zero_like_constants
}
