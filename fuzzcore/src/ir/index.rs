//! What is known of each id: its definition, its uses, and the declarations equal to it.

use std::hash::BuildHasher;
use std::iter::successors;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::handles::{Cell, Handle};
use super::module::{InstData, Parent};
use super::{Func, Id, Inst, Module, Op, OpClass, Section, Slot};
use crate::analysis::{Preamble, TypeSummary};

#[derive(Clone, Debug, Default)]
pub(super) struct Index {
    ids: Vec<IdData>,
    /// Parallel to the operand words: each id operand is a node in the use list of its id.
    cells: Vec<CellData>,
    /// The first declaration with each hash. The others follow through `IdData::next_alike`.
    declarations: FxHashMap<u64, Id>,
    pub preamble: Preamble,
    pub size: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct IdData {
    def: Option<Inst>,
    first_use: Option<Cell>,
    first_note: Option<Cell>,
    next_alike: Id,
    summary: TypeSummary,
}

#[derive(Clone, Copy, Debug)]
struct CellData {
    user: Inst,
    prev: Option<Cell>,
    next: Option<Cell>,
}

/// An id operand: the word `index` of `user`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Use {
    pub user: Inst,
    pub index: usize,
}

/// Counts the instructions of a function that rules ask about, so that none has to scan for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Census {
    pub convergent: i32,
    pub unknown: i32,
    pub dependency_promises: i32,
}

fn hash_declaration(op: Op, ty: Id, words: &[u32]) -> u64 {
    FxBuildHasher.hash_one((op as u32, ty, words))
}

impl Module {
    fn id_data(&self, id: Id) -> IdData {
        self.index.ids.get(id.index()).copied().unwrap_or_default()
    }

    pub(crate) fn def(&self, id: Id) -> Option<Inst> {
        self.index.ids.get(id.index())?.def
    }

    /// The definition of `id`, if it has this opcode.
    pub(crate) fn def_as(&self, id: Id, op: Op) -> Option<Inst> {
        self.def(id).filter(|&def| self.op(def) == op)
    }

    /// The opcode that defines `id`, or `Op::Nop`.
    pub(crate) fn op_of(&self, id: Id) -> Op {
        self.def(id).map_or(Op::Nop, |def| self.op(def))
    }

    /// The result type of `id`, or `Id::NONE`. For a function that is its return type.
    pub(crate) fn type_of(&self, id: Id) -> Id {
        self.def(id).map_or(Id::NONE, |def| self.result_type(def))
    }

    /// The operands that name `id`, other than in names and decorations, in no useful order.
    pub(crate) fn uses(&self, id: Id) -> impl Iterator<Item = Use> + Clone {
        self.use_list(self.id_data(id).first_use)
    }

    /// The operands of names and decorations that name `id`, in no useful order.
    pub(crate) fn notes(&self, id: Id) -> impl Iterator<Item = Use> + Clone {
        self.use_list(self.id_data(id).first_note)
    }

    fn use_list(&self, first: Option<Cell>) -> impl Iterator<Item = Use> + Clone {
        successors(first, |cell| self.index.cells[cell.index()].next).map(|cell| {
            let user = self.index.cells[cell.index()].user;
            Use { user, index: cell.index() - self.insts[user].start as usize }
        })
    }

    /// The globals with exactly this opcode, type and operands, in module order.
    pub(crate) fn declarations(&self, op: Op, ty: Id, words: &[u32]) -> impl Iterator<Item = Id> {
        self.alike(hash_declaration(op, ty, words)).filter(move |&id| {
            self.def_as(id, op).is_some_and(|def| self.result_type(def) == ty && self.words(def).iter().eq(words))
        })
    }

    fn alike(&self, hash: u64) -> impl Iterator<Item = Id> {
        let first = self.index.declarations.get(&hash).copied();
        successors(first, |&id| Some(self.id_data(id).next_alike).filter(|next| next.is_some()))
    }

    pub(crate) fn summary(&self, ty: Id) -> TypeSummary {
        self.id_data(ty).summary
    }

    pub(crate) fn census(&self, func: Func) -> Census {
        self.funcs[func].census
    }

    pub(crate) fn preamble(&self) -> &Preamble {
        &self.index.preamble
    }

    /// Stores operand words, and returns where they start.
    pub(super) fn allocate_operands(&mut self, user: Inst, words: &[u32], slots: &[Slot]) -> u32 {
        let start = self.words.len();
        self.words.extend_from_slice(words);
        self.slots.extend_from_slice(slots);
        self.index.cells.resize(self.words.len(), CellData { user, prev: None, next: None });
        start as u32
    }

    /// Enters an instruction that has just been given its place.
    pub(super) fn remember(&mut self, inst: Inst) {
        let data = self.insts[inst];
        self.index.size += usize::from(data.len) + 3;
        if data.result.is_some() {
            self.header.bound = self.header.bound.max(data.result.0 + 1);
            self.id_data_mut(data.result).def = Some(inst);
        }
        data.cells().for_each(|cell| self.link(data.op, cell));
        match data.parent {
            Parent::Section(Section::Globals) if data.result.is_some() => self.intern(inst),
            Parent::Section(Section::Preamble) => {
                let words = &self.words[data.cells()];
                self.index.preamble.note(inst, data.op, data.result, words);
            }
            _ => self.count(inst, 1),
        }
    }

    /// Withdraws an instruction that is about to change or lose its place.
    pub(super) fn forget(&mut self, inst: Inst) {
        let data = self.insts[inst];
        self.index.size -= usize::from(data.len) + 3;
        data.cells().for_each(|cell| self.unlink(data.op, cell));
        self.count(inst, -1);
        if self.is_global(inst) && data.result.is_some() {
            self.unintern(inst);
        }
        // Another instruction may have taken the id over already.
        if self.def(data.result) == Some(inst) {
            self.id_data_mut(data.result).def = None;
        }
    }

    /// Updates the census of the instruction's function, and drops the analyses that depend on the instruction.
    pub(super) fn count(&mut self, inst: Inst, change: i32) {
        let Some(func) = self.function_of(inst) else {
            return;
        };
        let InstData { op, is_unknown, .. } = self.insts[inst];
        let counted = |holds: bool| if holds { change } else { 0 };
        let convergent = counted(self.is_convergent_itself(inst));
        let promises = counted(self.promises_independent_iterations(inst));
        let data = &mut self.funcs[func];
        data.census.convergent += convergent;
        data.census.unknown += counted(is_unknown);
        data.census.dependency_promises += promises;
        if op.is_terminator() || op.is_merge() || op == Op::Label {
            data.flow = Default::default();
        }
        if convergent != 0 || promises != 0 || matches!(op, Op::FunctionCall | Op::Function) {
            self.call_graph.take();
        }
    }

    fn id_data_mut(&mut self, id: Id) -> &mut IdData {
        if id.index() >= self.index.ids.len() {
            self.index.ids.resize(id.index() + 64, IdData::default());
        }
        &mut self.index.ids[id.index()]
    }

    /// The head of the list that an operand word belongs in, if it is an id.
    fn head(&mut self, user: Op, cell: usize) -> Option<&mut Option<Cell>> {
        let id = Id(self.words[cell]);
        if self.slots[cell] != Slot::Id || id.0 >= Id::BOUND_LIMIT {
            return None;
        }
        let data = self.id_data_mut(id);
        Some(if user.is_note() { &mut data.first_note } else { &mut data.first_use })
    }

    pub(super) fn link(&mut self, user: Op, cell: usize) {
        let Some(head) = self.head(user, cell) else {
            return;
        };
        let next = head.replace(Cell::at(cell));
        (self.index.cells[cell].prev, self.index.cells[cell].next) = (None, next);
        if let Some(next) = next {
            self.index.cells[next.index()].prev = Some(Cell::at(cell));
        }
    }

    pub(super) fn unlink(&mut self, user: Op, cell: usize) {
        let CellData { prev, next, .. } = self.index.cells[cell];
        let Some(head) = self.head(user, cell) else {
            return;
        };
        match prev {
            Some(prev) => self.index.cells[prev.index()].next = next,
            None => *head = next,
        }
        if let Some(next) = next {
            self.index.cells[next.index()].prev = prev;
        }
    }

    fn hash_of(&self, inst: Inst) -> u64 {
        hash_declaration(self.op(inst), self.result_type(inst), self.words(inst))
    }

    fn intern(&mut self, inst: Inst) {
        let (id, hash) = (self.result(inst), self.hash_of(inst));
        if self.op(inst).is_type() {
            self.id_data_mut(id).summary = self.summarise_type(id);
        }
        match self.alike(hash).last() {
            Some(last) => self.id_data_mut(last).next_alike = id,
            None => drop(self.index.declarations.insert(hash, id)),
        }
    }

    fn unintern(&mut self, inst: Inst) {
        let (id, hash) = (self.result(inst), self.hash_of(inst));
        let earlier = self.alike(hash).take_while(|&other| other != id).last();
        let next = std::mem::take(&mut self.id_data_mut(id).next_alike);
        self.id_data_mut(id).summary = TypeSummary::default();
        match earlier {
            Some(earlier) => self.id_data_mut(earlier).next_alike = next,
            None if next.is_some() => drop(self.index.declarations.insert(hash, next)),
            None => drop(self.index.declarations.remove(&hash)),
        }
    }
}
