//! The edits that remove an instruction, or give its uses a simpler value.

use std::collections::VecDeque;
use std::iter::successors;

use rustc_hash::FxHashSet;

use super::workpiece::Workpiece;
use crate::ir::{Id, Inst, Module, Op, OpClass, Position};

/// A value is forwarded from among this many that it is computed from.
const MOST_SOURCES: usize = 24;

impl Workpiece {
    pub fn discard(&mut self, inst: Inst) -> Option<()> {
        let module = &self.module;
        if !module.has_effect(inst) || module.is_structure(inst) {
            return None;
        }
        if self.is_in_use(module.result(inst)) {
            self.make_constant(inst, 0)?;
        }
        let operands: Vec<Inst> = self.module.id_operands(inst).filter_map(|(_, id)| self.module.def(id)).collect();
        self.editor().delete(inst);
        operands.into_iter().for_each(|operand| self.abandon(operand));
        Some(())
    }

    pub fn discard_alone(&mut self, inst: Inst) -> Option<()> {
        let module = &self.module;
        if !module.has_effect(inst) || module.is_structure(inst) || self.is_in_use(module.result(inst)) {
            return None;
        }
        self.keep_operands(inst);
        self.editor().delete(inst);
        Some(())
    }

    pub fn make_constant(&mut self, inst: Inst, value: u64) -> Option<()> {
        let id = Some(self.module.result(inst)).filter(|&id| id.is_some() && self.is_in_use(id))?;
        let constant = self.constant(self.module.result_type(inst), value)?;
        self.substitute(id, constant);
        self.abandon(inst);
        Some(())
    }

    pub fn forward(&mut self, inst: Inst, number: usize) -> Option<()> {
        let module = &self.module;
        let id = Some(module.result(inst)).filter(|&id| id.is_some() && self.is_in_use(id))?;
        let fits = |&source: &Id| {
            module.type_of(source) == module.type_of(id)
                && module.op_of(source) != Op::Function
                && module.is_available_before(source, inst)
        };
        let source = module.sources(inst).into_iter().filter(fits).nth(number)?;
        self.substitute(id, source);
        self.abandon(inst);
        Some(())
    }

    /// Only for a value that has other uses. The rest are the business of [`Workpiece::make_constant`].
    pub fn pin(&mut self, inst: Inst, number: usize) -> Option<()> {
        let module = &self.module;
        let is_computed = |&(_, id): &(usize, Id)| {
            !module.is_constant(id) && module.op_of(id) != Op::Function && module.summary(module.type_of(id)).is_plain()
        };
        module.block_of(inst)?;
        let (index, id) = module.id_operands(inst).filter(is_computed).nth(number)?;
        module.uses(id).nth(1)?;
        let zero = self.constant(module.type_of(id), 0)?;
        self.editor().set_operand(inst, index, zero);
        Some(())
    }

    /// An access chain moves only with a load through it. Alone it might be out of bounds, with no access to show that.
    pub fn hoist(&mut self, inst: Inst) -> Option<()> {
        let module = &self.module;
        let (op, block) = (module.op(inst), module.block_of(inst)?);
        let reads_input = op == Op::Load && !module.is_invocation_private(module.operand(inst, 0));
        if module.has_effect(inst)
            || matches!(op, Op::Phi | Op::Label | Op::SampledImage)
            || op.is_access_chain()
            || op == Op::Load && !reads_input
        {
            return None;
        }
        let header = Some(block).filter(|&block| module.is_loop_header(block)).or(module.nesting(block).construct)?;
        let before = if module.is_loop_header(header) { module.immediate_dominator(header)? } else { header };
        let point = module.end_of(before);
        let is_ready = |id| module.is_available_before(id, point);
        let late_chain = |&user: &Inst| {
            let pointer = reads_input.then(|| module.operand(user, 0));
            module.def(pointer.filter(|&id| !is_ready(id) && module.op_of(id).is_access_chain())?)
        };
        let moved: Vec<Inst> = successors(Some(inst), late_chain).collect();
        let comes_along = |id| moved.iter().any(|&other| module.result(other) == id);
        let can_move = |&user: &Inst| module.id_operands(user).all(|(_, id)| is_ready(id) || comes_along(id));
        moved.iter().all(can_move).then_some(())?;
        moved.into_iter().rev().for_each(|inst| self.editor().move_to(inst, Position::Before(point)));
        Some(())
    }

    /// Hoists a read, with its address, until it is in no loop or needs something that is.
    pub fn hoist_from_loops(&mut self, load: Inst) -> Option<()> {
        let mut hoisted = None;
        while self.module.loops_running(self.module.block_of(load)?).next().is_some() {
            let mut sources: Vec<Inst> =
                self.module.sources(load).iter().filter_map(|&id| self.module.def(id)).collect();
            sources.sort_unstable();
            sources.into_iter().for_each(|source| _ = self.hoist(source));
            if self.hoist(load).is_none() {
                break;
            }
            hoisted = Some(());
        }
        hoisted
    }
}

impl Module {
    /// What a value is computed from, nearest first. That of a load is what is stored through its pointer.
    fn sources(&self, inst: Inst) -> Vec<Id> {
        let (mut sources, mut seen) = (Vec::new(), FxHashSet::from_iter([self.result(inst)]));
        let mut pending = VecDeque::from([inst]);
        while let Some(user) = pending.pop_front().filter(|_| sources.len() < MOST_SOURCES) {
            let mut stores: Vec<Inst> = Vec::new();
            if self.op(user) == Op::Load {
                let uses = self.uses(self.operand(user, 0));
                stores.extend(uses.filter(|site| site.index == 0 && self.op(site.user) == Op::Store).map(|at| at.user));
                stores.sort_by(|a, b| b.cmp(a));
            }
            let stored = stores.into_iter().map(|store| self.operand(store, 1));
            for id in stored.chain(self.id_operands(user).map(|(_, id)| id)).filter(|&id| seen.insert(id)) {
                sources.push(id);
                pending.extend(self.def(id).filter(|&def| self.block_of(def).is_some()));
            }
        }
        // A constant says less about the bug than a computed value does, so it is the last resort.
        sources.sort_by_key(|&id| self.is_constant(id));
        sources
    }
}
