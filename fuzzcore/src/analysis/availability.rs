//! Where an id may be used, and where an instruction may be inserted.

use crate::ir::{Block, Id, Inst, Module, Op, OpClass, Use};

impl Module {
    /// Not among a block's phis or variables, and not between its merge instruction and terminator.
    pub(crate) fn is_insertable_before(&self, inst: Inst) -> bool {
        let next_real = self.onward(inst).find(|&inst| !self.is_debug_info(inst));
        self.block_of(inst).is_some()
            && !next_real.is_some_and(|inst| matches!(self.op(inst), Op::Phi | Op::Variable | Op::Label))
            && !self.prev(inst).is_some_and(|prev| self.op(prev).is_merge())
    }

    /// Whether a new instruction before `point` could use `id`. A function's variables are available all over it.
    pub(crate) fn is_available_before(&self, id: Id, point: Inst) -> bool {
        let Some(def) = self.def(id).filter(|&def| def != point) else {
            return false;
        };
        if self.op(def) == Op::Variable && self.block_of(def).is_some() && self.block_of(def) != self.block_of(point) {
            return self.function_of(def) == self.function_of(point);
        }
        self.reaches(def, point)
    }

    /// Whether the operand `site` could be `id`. For a phi, it must dominate the paired parent.
    pub(crate) fn is_available_at(&self, id: Id, site: Use) -> bool {
        let Some(def) = self.def(id).filter(|&def| def != site.user) else {
            return false;
        };
        match (self.block_of(def), self.phi_parent(site)) {
            (Some(home), Some(parent)) => self.dominates(home, parent),
            _ => self.reaches(def, site.user),
        }
    }

    /// The parent block paired with a value of a phi.
    pub(crate) fn phi_parent(&self, site: Use) -> Option<Block> {
        if self.op(site.user) == Op::Phi { self.block(self.operand(site.user, site.index + 1)) } else { None }
    }

    /// The block in which an operand is read: for a phi, the paired parent.
    pub(crate) fn block_of_use(&self, site: Use) -> Option<Block> {
        self.phi_parent(site).or(self.block_of(site.user))
    }

    /// The last instruction before which a new value for the operand `site` can be computed.
    pub(crate) fn point_before_use(&self, site: Use) -> Inst {
        match self.block_of_use(site) {
            Some(block) if self.op(site.user) == Op::Phi || self.terminator(block) == site.user => self.end_of(block),
            _ => site.user,
        }
    }

    fn reaches(&self, def: Inst, point: Inst) -> bool {
        match (self.block_of(def), self.block_of(point)) {
            (None, _) => self.op(def) != Op::FunctionParameter || self.function_of(def) == self.function_of(point),
            (Some(home), Some(block)) => {
                (home != block || self.rank(def) < self.rank(point)) && self.dominates(home, block)
            }
            (Some(_), None) => false,
        }
    }
}
