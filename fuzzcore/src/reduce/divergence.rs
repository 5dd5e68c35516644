//! Estimates which loops the invocations leave at different times. It errs towards divergence.

use std::iter::successors;

use rustc_hash::FxHashSet;

use crate::ir::spirv::BuiltIn;
use crate::ir::{Block, Decoration, Id, Inst, Module, Op, OpClass, Section, StorageClass};

pub(super) struct Divergence<'a> {
    module: &'a Module,
    /// The values that may differ between invocations, with the variables that hold them and the functions that give them.
    varying: FxHashSet<Id>,
    /// The headers of the divergent loops.
    loops: FxHashSet<Block>,
    /// Those of the loops in which only some invocations skip the rest of an iteration.
    continued: FxHashSet<Block>,
}

impl<'a> Divergence<'a> {
    pub fn of(module: &'a Module) -> Self {
        let globals = module.section(Section::Globals).map(|inst| module.result(inst));
        let varying = globals.filter(|&id| module.is_varying_input(id)).collect();
        let mut divergence = Self { module, varying, loops: FxHashSet::default(), continued: FxHashSet::default() };
        while divergence.spread() {}
        divergence
    }

    pub fn is_divergent_loop(&self, header: Block) -> bool {
        self.loops.contains(&header)
    }

    /// Whether a divergent loop runs `block`, or a call of its function.
    pub fn is_in_divergent_loop(&self, block: Block) -> bool {
        let module = self.module;
        let is_inside = |block| module.loops_running(block).any(|header| self.is_divergent_loop(header));
        let mut calls = module.calls_of(module.owner(block)).filter_map(|call| module.block_of(call));
        is_inside(block) || calls.any(is_inside)
    }

    /// Says whether anything more has turned out to vary.
    fn spread(&mut self) -> bool {
        let count = |this: &Self| this.varying.len() + this.loops.len() + this.continued.len();
        let (module, before) = (self.module, count(self));
        for inst in module.functions().flat_map(|func| module.code(func)) {
            let affected = self.affected(inst);
            self.varying.extend(affected.into_iter().filter(|id| id.is_some()));
        }
        let blocks = module.functions().flat_map(|func| module.blocks(func));
        let reachable = blocks.filter(|&block| module.is_reachable(block));
        self.loops = reachable.clone().flat_map(|block| self.loops_left_apart(block)).collect();
        self.continued = reachable.filter_map(|block| self.loop_continued_apart(block)).collect();
        count(self) > before
    }

    /// What varies because of `inst`.
    fn affected(&self, inst: Inst) -> Vec<Id> {
        let (module, op) = (self.module, self.module.op(inst));
        let Some(block) = module.block_of(inst) else { return Vec::new() };
        let varies = |id: Id| self.varying.contains(&id);
        let is_fed = module.id_operands(inst).any(|(_, id)| varies(id));
        // Memory that invocations share looks the same to them all.
        let root = |pointer| {
            let root = module.root_of(pointer).filter(|_| module.is_invocation_private(pointer));
            root.map_or(Id::NONE, |root| module.result(root))
        };
        let is_chosen = |block| self.runs_for_some(block);
        match (op, module.callee(inst)) {
            (_, Some(callee)) => {
                let arguments = module.id_operands(inst).skip(1).map(|(_, argument)| argument);
                let pairs = arguments.zip(module.parameters(callee).map(|parameter| module.result(parameter)));
                let shared = pairs.filter(|&(argument, parameter)| varies(argument) || varies(parameter));
                let passed = shared.flat_map(|(argument, parameter)| [root(argument), parameter]);
                passed.chain(is_fed.then(|| module.result(inst))).collect()
            }
            (Op::Store | Op::CopyMemory, _) if is_fed || is_chosen(block) => vec![root(module.operand(inst, 0))],
            (Op::ReturnValue, _) if is_fed || is_chosen(block) => vec![module.function_id(module.owner(block))],
            (Op::Phi, _) if module.predecessors(block).into_iter().any(is_chosen) => vec![module.result(inst)],
            _ if is_fed || op.is_atomic() || op.is_convergent() => vec![module.result(inst)],
            _ => Vec::new(),
        }
    }

    /// Whether invocations may run `block` different numbers of times.
    fn runs_for_some(&self, block: Block) -> bool {
        let module = self.module;
        let is_skipped = |header| {
            self.continued.contains(&header)
                && block != header
                && module.continue_target(header).is_some_and(|target| !module.dominates(target, block))
        };
        self.parting(block).next().is_some()
            || module.loops_running(block).any(|header| self.is_divergent_loop(header) || is_skipped(header))
    }

    fn loop_continued_apart(&self, block: Block) -> Option<Block> {
        let module = self.module;
        let header = module.loops_running(block).next()?;
        let continues = module.successors(block).any(|next| Some(next) == module.continue_target(header));
        (continues && self.parting(block).any(|branch| module.dominates(header, branch))).then_some(header)
    }

    /// Of `block` and the headers around it, those that branch on a varying value.
    fn parting(&self, block: Block) -> impl Iterator<Item = Block> {
        let module = self.module;
        let parts = |&block: &Block| {
            let branch = module.terminator(block);
            matches!(module.op(branch), Op::BranchConditional | Op::Switch)
                && self.varying.contains(&module.operand(branch, 0))
        };
        successors(Some(block), |&inner| module.nesting(inner).construct).filter(parts)
    }

    /// The loops that only some of their invocations leave from `block`.
    fn loops_left_apart(&self, block: Block) -> impl Iterator<Item = Block> {
        let module = self.module;
        module.loops_running(block).filter(move |&header| {
            let stays = |next| Some(next) != module.merge_block(header);
            let leaves = module.successors(block).next().is_none() || !module.successors(block).all(stays);
            leaves && self.parting(block).any(|branch| module.dominates(header, branch))
        })
    }
}

impl Module {
    fn is_varying_input(&self, id: Id) -> bool {
        let uniform = [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups, BuiltIn::SubgroupSize, BuiltIn::NumSubgroups];
        let is_uniform = |words: &[u32]| uniform.iter().any(|&built_in| words == [built_in as u32]);
        id.is_some()
            && self.global_class(id) == Some(StorageClass::Input)
            && !self.decoration(id, Decoration::BuiltIn).is_some_and(is_uniform)
    }
}
