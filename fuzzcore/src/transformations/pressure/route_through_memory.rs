//! Stores an operand in an element of a new array that no other invocation touches, and loads it back by an index that
//! a compiler cannot tell is the same.

use super::array::Array;
use crate::log::{RouteThroughArray, RouteThroughWorkgroup};
use crate::transformations::building::prelude::*;

impl Construction for RouteThroughArray {
    type Found = (Operand, Hidden, Array);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        Ok((operand, source, Array::private(module, facts, operand.block, self.storage_class, self.length)?))
    }

    fn build(&self, found: Self::Found, b: &mut Builder) {
        route(b, found);
    }
}

impl Construction for RouteThroughWorkgroup {
    type Found = (Operand, Hidden, Array);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        Ok((operand, source, Array::shared(module, facts, operand.block, operand.ty)?))
    }

    fn build(&self, found: Self::Found, b: &mut Builder) {
        route(b, found);
    }
}

fn route(b: &mut Builder, (operand, source, array): (Operand, Hidden, Array)) {
    let variable = array.declare(b, operand.ty);
    let element = |b: &mut Builder, index| {
        let pointer = b.id();
        array.point(b, pointer, (variable, operand.ty), index);
        pointer
    };
    operand.replace(b, |b, value| {
        let index = array.index(b, &source);
        let pointer = element(b, index);
        b.store(pointer, value);
        // With one store alone, a compiler may take any other element to be undefined, and forward the value.
        if let Some(spare) = array.spare_index(b, index) {
            let (pointer, filler) = (element(b, spare), b.null(operand.ty));
            b.store(pointer, filler);
        }
        let index = b.hide(index, &source);
        let pointer = element(b, index);
        b.load(pointer)
    });
}
