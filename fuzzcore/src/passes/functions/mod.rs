//! Passes for the kinds in `transformations/functions`.

super::pending! {
    add_function_calls
    add_parameters
    donate_modules
    inline_functions
    merge_function_returns
    outline_functions
    permute_function_parameters
    replace_parameter_with_global
    replace_params_with_struct
    adjust_function_controls
    swap_functions
}
