//! Final passes that change the control masks of functions and their order.

use crate::ir::spirv::FunctionControl;
use crate::log::{SetFunctionControl, SwapTwoFunctions};
use crate::passes::prelude::*;

pub(crate) fn adjust_function_controls(g: &mut Generator) {
    for func in g.functions(|_, _| true) {
        let (module, random) = (g.module(), g.random());
        let old = FunctionControl::from_bits_retain(module.word(module.function_def(func), 0));
        let promises = [FunctionControl::PURE, FunctionControl::CONST].into_iter();
        let kept: FunctionControl = promises.filter(|&promise| old.contains(promise) && random.coin()).collect();
        let mask = kept | random.one_of([FunctionControl::NONE, FunctionControl::INLINE, FunctionControl::DONT_INLINE]);
        if mask != old {
            g.apply(SetFunctionControl { function_id: module.function_id(func).0, function_control: mask.bits() });
        }
    }
}

pub(crate) fn swap_functions(g: &mut Generator) {
    for func in g.functions(|_, _| true) {
        let module = g.module();
        let other = module.nth_function(g.random().below(module.function_count()));
        if other != func && g.may_edit(other) {
            let [function_id1, function_id2] = [func, other].map(|func| module.function_id(func).0);
            g.apply(SwapTwoFunctions { function_id1, function_id2 });
        }
    }
}
