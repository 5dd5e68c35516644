//! The names and decorations of an id.

use std::iter::once;

use crate::ir::{Decoration, Id, Inst, Module, Op, Use};

impl Module {
    /// The names and decorations that have `id` as their target, rather than as a parameter.
    pub(crate) fn notes_about(&self, id: Id) -> impl Iterator<Item = Use> + Clone {
        let is_group = |user| matches!(self.op(user), Op::GroupDecorate | Op::GroupMemberDecorate);
        self.notes(id).filter(move |site| (site.index == 0) != is_group(site.user))
    }

    pub(crate) fn is_named(&self, id: Id) -> bool {
        self.notes(id).any(|site| self.op(site.user) == Op::Name)
    }

    /// The instructions that decorate `id` or its members, directly or through a group.
    pub(crate) fn decorations(&self, id: Id) -> impl Iterator<Item = Inst> + Clone {
        let groups = self
            .notes(id)
            .filter(|site| site.index > 0 && self.op_of(self.operand(site.user, 0)) == Op::DecorationGroup);
        let targets = once(id).chain(groups.map(|site| self.operand(site.user, 0)));
        let notes = targets.flat_map(|target| self.notes(target)).filter(|site| site.index == 0);
        notes.map(|site| site.user).filter(|&note| self.decoration_words(note).is_some())
    }

    pub(crate) fn is_decorated(&self, id: Id) -> bool {
        self.notes(id).any(|site| self.op(site.user).is_annotation()) && self.decorations(id).next().is_some()
    }

    /// The parameters of a decoration of `id` or of any of its members.
    pub(crate) fn decoration(&self, id: Id, decoration: Decoration) -> Option<&[u32]> {
        self.notes(id).next()?;
        self.decorations(id).find_map(|note| self.decoration_words(note)?.strip_prefix(&[decoration as u32]))
    }

    pub(crate) fn has_decoration(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, decoration).is_some()
    }

    /// Whether a type is decorated `Block` or `BufferBlock`.
    pub(crate) fn is_interface_block(&self, ty: Id) -> bool {
        self.has_decoration(ty, Decoration::Block) || self.has_decoration(ty, Decoration::BufferBlock)
    }

    /// The decoration that an instruction applies, followed by its parameters.
    fn decoration_words(&self, note: Inst) -> Option<&[u32]> {
        match self.op(note) {
            Op::Decorate | Op::DecorateId | Op::DecorateString => self.words(note).get(1..),
            Op::MemberDecorate | Op::MemberDecorateString => self.words(note).get(2..),
            _ => None,
        }
    }
}
