//! What isomer's own kinds are made with.
//!
//! Each declares the types, constants and capabilities that it needs, and puts its code to use at once. So one entry
//! carries one idea, and depends on no other.

mod blocks;
mod builder;
mod built_ins;
mod hidden;
mod operand;
mod span;
mod term;

pub(crate) use builder::{Builder, Run};
pub(crate) use hidden::Hidden;
pub(crate) use operand::Operand;
pub(crate) use span::Span;

use super::prelude::*;

/// What the file of every such kind needs.
pub(crate) mod prelude {
    pub(crate) use super::blocks::{Escaping, need_cut, need_live};
    pub(crate) use super::built_ins::{need_built_in, need_subgroups};
    pub(crate) use super::term::Term;
    pub(crate) use super::{Builder, Construction, Hidden, Operand, Run, Span, known, obey};
    pub(crate) use crate::ir::spirv::{BuiltIn, Capability, GlslStd450Op as Glsl};
    pub(crate) use crate::transformations::prelude::*;
}

/// A message with the field `first_fresh_id`.
pub(crate) trait TakesRun {
    fn first_fresh_id(&self) -> u32;
}

/// A kind that builds code from a run of fresh ids. No other tool replays it, so an entry that would break a rule is
/// skipped even by a faithful replay.
pub(crate) trait Construction: Clone + TakesRun {
    /// All that `build` needs, looked up.
    type Found;

    /// Checks the precondition and the soundness rules. Any field may hold anything.
    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip>;

    fn build(&self, found: Self::Found, b: &mut Builder);
}

impl<T: Construction> Transformation for T {
    type Plan = (T, Run, T::Found);

    fn plan(&self, module: &Module, facts: &Facts, _: &mut Notes) -> Result<Self::Plan, Skip> {
        let found = self.find(module, facts)?;
        Ok((self.clone(), Run::new(module, self.first_fresh_id())?, found))
    }

    fn apply((entry, run, found): Self::Plan, editor: &mut Editor, facts: &mut Facts) {
        entry.build(found, &mut Builder::new(editor, facts, run));
    }

    fn fresh_ids(&self) -> FreshIds {
        Run::ends(self.first_fresh_id())
    }
}

pub(crate) fn obey(holds: bool, rule: Rule) -> Result<(), Skip> {
    Notes::strict().obey(holds, rule)
}

/// The enumerant in a field.
pub(crate) fn known<T: TryFrom<i32>>(number: i32) -> Result<T, Skip> {
    T::try_from(number).ok().or_skip("the form is unknown")
}
