//! Exchanges the places of two functions in the module, whose order means nothing.

use crate::log::SwapTwoFunctions;
use crate::transformations::prelude::*;

impl Transformation for SwapTwoFunctions {
    type Plan = [Func; 2];

    fn plan(&self, module: &Module, _: &Facts, _: &mut Notes) -> Result<Self::Plan, Skip> {
        Ok([module.need_function(self.function_id1)?, module.need_function(self.function_id2)?])
    }

    fn apply(pair: Self::Plan, editor: &mut Editor, _: &mut Facts) {
        let mut onward = editor.functions();
        let mut next_of_pair = || onward.find(|func| pair.contains(func));
        let (Some(earlier), Some(later)) = (next_of_pair(), next_of_pair()) else {
            return;
        };
        let after_later = onward.next();
        drop(onward);
        editor.move_function(later, Some(earlier));
        editor.move_function(earlier, after_later);
    }
}
