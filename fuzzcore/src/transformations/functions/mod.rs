//! Kinds that add, call, split or join functions, or change their signatures.

mod add_early_terminator_wrapper;
mod add_function;
mod add_parameter;
mod add_spec_constant_op;
mod calls;
mod draft;
mod function_call;
mod inline_function;
mod merge_function_returns;
mod outline_function;
mod permute_function_parameters;
mod replace_parameter_with_global;
mod replace_params_with_struct;
mod set_function_control;
mod signature;
mod swap_two_functions;
mod wrap_early_terminator_in_function;

pub(crate) use draft::{Domain, Safety, glsl_safety, safety};
