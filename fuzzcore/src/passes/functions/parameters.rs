//! Passes that add, reorder, pack and remove parameters.

use super::bodies::outline_functions;
use super::calls::choose_argument;
use crate::log::{
    AddParameter, PermuteFunctionParameters, ReplaceParameterWithGlobal, ReplaceParamsWithStruct, UInt32Pair,
};
use crate::passes::control_flow::fresh_map;
use crate::passes::prelude::*;

const MAX_PARAMETERS: usize = 16;
const MAX_NEW_PARAMETERS: usize = 4;
const MAX_MEMBERS: usize = 5;
/// The most that one changed parameter adds to a call.
const WORDS_PER_CALL: usize = 8;

fn can_change(g: &Generator, func: Func) -> bool {
    !g.module().is_entry_point(func) && g.has_room_for(WORDS_PER_CALL * g.module().calls_of(func).count())
}

fn ordinary_parameters(module: &Module, func: Func) -> impl Iterator<Item = Id> + Clone {
    let ids = module.parameters(func).map(|parameter| module.result(parameter));
    ids.filter(|&id| module.summary(module.type_of(id)).is_small())
}

/// Compilers pass most arguments by pointer, so if there is no such function this tries to outline one.
fn functions_with_ordinary_parameters(g: &mut Generator) -> Vec<Func> {
    let has_one = |module: &Module, func| ordinary_parameters(module, func).next().is_some();
    if !g.module().functions().any(|func| has_one(g.module(), func)) {
        outline_functions(g);
    }
    g.functions(|module, func| has_one(module, func) && can_change(g, func))
}

pub(crate) fn add_parameters(g: &mut Generator) {
    for func in g.functions(|module, func| module.parameters(func).count() < MAX_PARAMETERS && can_change(g, func)) {
        for _ in 0..g.random().skewed_low(1..=MAX_NEW_PARAMETERS) {
            add_parameter(g, func);
        }
    }
}

fn add_parameter(g: &mut Generator, func: Func) -> Option<()> {
    let mut ty = g.draw_small_type()?;
    if g.random().chance(25) {
        ty = g.pointer_type(StorageClass::Function, ty)?;
    }
    let mut call_parameter_ids = Vec::new();
    for call in g.module().calls_of(func).collect::<Vec<_>>() {
        let others = g.module().words(call).to_vec();
        let argument = choose_argument(g, ty, call, &others, Relevance::Irrelevant)?;
        call_parameter_ids.push(UInt32Pair { first: g.module().result(call).0, second: argument.0 });
    }
    g.apply(AddParameter {
        function_id: g.module().function_id(func).0,
        parameter_fresh_id: g.fresh(),
        parameter_type_id: ty.0,
        call_parameter_ids,
        function_type_fresh_id: g.fresh(),
    })
}

pub(crate) fn permute_function_parameters(g: &mut Generator) {
    for func in g.functions(|module, func| module.parameters(func).nth(1).is_some()) {
        let mut permutation: Vec<u32> = (0..).take(g.module().parameters(func).count()).collect();
        g.random().shuffle(&mut permutation);
        if !permutation.is_sorted() {
            let function_id = g.module().function_id(func).0;
            g.apply(PermuteFunctionParameters { function_id, function_type_fresh_id: g.fresh(), permutation });
        }
    }
}

pub(crate) fn replace_parameter_with_global(g: &mut Generator) {
    for func in functions_with_ordinary_parameters(g) {
        pass_through_global(g, func);
    }
}

fn pass_through_global(g: &mut Generator, func: Func) -> Option<()> {
    let parameter = g.random().choose(ordinary_parameters(g.module(), func))?;
    let ty = g.module().type_of(parameter);
    g.pointer_type(StorageClass::Private, ty)?;
    g.zero(ty, Relevance::Relevant)?;
    g.apply(ReplaceParameterWithGlobal {
        function_type_fresh_id: g.fresh(),
        parameter_id: parameter.0,
        global_variable_fresh_id: g.fresh(),
    })
}

pub(crate) fn replace_params_with_struct(g: &mut Generator) {
    for func in functions_with_ordinary_parameters(g) {
        pack_parameters(g, func);
    }
}

fn pack_parameters(g: &mut Generator, func: Func) -> Option<()> {
    let mut parameter_id: Vec<u32> = ordinary_parameters(g.module(), func).map(|id| id.0).collect();
    g.random().shuffle(&mut parameter_id);
    parameter_id.truncate(g.random().within(1..=MAX_MEMBERS));
    let members: Vec<u32> = parameter_id.iter().map(|&id| g.module().type_of(Id(id)).0).collect();
    g.struct_type(&members)?;
    let module = g.module();
    g.apply(ReplaceParamsWithStruct {
        parameter_id,
        fresh_function_type_id: g.fresh(),
        fresh_parameter_id: g.fresh(),
        caller_id_to_fresh_composite_id: fresh_map(g, module.calls_of(func).map(|call| module.result(call))),
    })
}
