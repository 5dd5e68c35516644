//! A module that is being cut, and the tidying that ends each cut.

use rustc_hash::FxHashSet;

use crate::analysis::Type;
use crate::facts::Facts;
use crate::ir::{Editor, Func, Id, Inst, Instruction, Module, Op, OpClass, Operands, Section};
use crate::transformations::building::{Builder, Run};
use crate::transformations::{Notes, Rules, Transformation};

pub(super) struct Workpiece {
    pub module: Module,
    /// The only function that may change, if any.
    scope: Option<Id>,
    /// What nothing needed before the cut. It may be what sets a bug off, so it goes only when it is given up.
    kept: FxHashSet<Inst>,
    removed: FxHashSet<Inst>,
}

impl Workpiece {
    pub fn new(module: Module, scope: Option<Id>) -> Workpiece {
        let mut piece = Workpiece { module, scope, kept: FxHashSet::default(), removed: FxHashSet::default() };
        piece.kept.extend(scope.and_then(|function| piece.module.def(function)));
        let needed = piece.module.needed(&piece.kept);
        piece.kept.extend(piece.removable().into_iter().filter(|inst| !needed.contains(inst)));
        piece
    }

    /// Removes what the cut has left unneeded.
    pub fn finish(mut self) -> Module {
        let needed = self.module.needed(&self.kept);
        let unneeded: Vec<Inst> = self.removable().into_iter().filter(|inst| !needed.contains(inst)).collect();
        let ids: FxHashSet<u32> = unneeded.iter().map(|&inst| self.module.result(inst).0).collect();
        for entry_point in self.module.entry_points().collect::<Vec<_>>() {
            let interface = self.module.interface(entry_point).count();
            self.editor().edit_operands(entry_point, |words| {
                let listed: Operands = words.drain(words.len() - interface..).collect();
                words.extend(listed.into_iter().filter(|id| !ids.contains(id)));
            });
        }
        for inst in unneeded.into_iter().rev() {
            match self.module.function_of(inst).filter(|_| self.module.op(inst) == Op::Function) {
                Some(func) => self.editor().delete_function(func),
                None => self.editor().delete(inst),
            }
        }
        self.module
    }

    /// Declarations, functions and their code, in the order of the module.
    fn removable(&self) -> Vec<Inst> {
        let (module, is_whole) = (&self.module, self.scope.is_none());
        let mut all: Vec<Inst> = module.section(Section::Globals).filter(|_| is_whole).collect();
        for func in self.functions() {
            all.extend(is_whole.then(|| module.function_def(func)));
            all.extend(module.code(func).filter(|&inst| !module.is_structure(inst)));
        }
        all
    }

    pub fn is_scoped(&self) -> bool {
        self.scope.is_some()
    }

    /// The functions that may change.
    pub fn functions(&self) -> impl Iterator<Item = Func> + Clone {
        self.module.functions().filter(|&func| self.scope.is_none_or(|id| id == self.module.function_id(func)))
    }

    /// The global values that may change, and that a plain constant could stand for.
    pub fn unusual_constants(&self) -> impl Iterator<Item = Inst> {
        let globals = self.module.section(Section::Globals).filter(|_| self.scope.is_none());
        let mut unusual = FxHashSet::default();
        globals.filter(move |&inst| {
            let is_unusual = match self.module.op(inst) {
                Op::ConstantNull | Op::Undef => true,
                Op::ConstantComposite => self.module.id_operands(inst).any(|(_, part)| unusual.contains(&part)),
                op => op.is_between(Op::SpecConstantTrue, Op::SpecConstantOp),
            };
            is_unusual && unusual.insert(self.module.result(inst))
        })
    }

    /// What is kept though nothing needs it, last first.
    pub fn spare(&self) -> Vec<Inst> {
        self.removable().into_iter().rev().filter(|inst| self.kept.contains(inst)).collect()
    }

    pub fn give_up(&mut self, inst: Inst) -> Option<()> {
        self.kept.remove(&inst).then_some(())
    }

    pub fn keep_operands(&mut self, inst: Inst) {
        self.kept.extend(self.module.id_operands(inst).filter_map(|(_, id)| self.module.def(id)));
    }

    /// Whether an earlier edit has left a site in place.
    pub fn holds(&self, inst: Inst) -> bool {
        self.module.is_attached(inst) && !self.removed.contains(&inst)
    }

    /// Whether anything still needs a value, once the edits so far are tidied.
    pub fn is_in_use(&self, id: Id) -> bool {
        self.module.uses(id).any(|site| !self.removed.contains(&site.user))
    }

    /// Notes what goes with a value that has just lost its uses, so that no later edit is spent there.
    pub fn abandon(&mut self, inst: Inst) {
        let mut pending = vec![inst];
        while let Some(inst) = pending.pop() {
            let module = &self.module;
            let is_value = module.block_of(inst).is_some() && module.op(inst) != Op::Label && !module.has_effect(inst);
            if is_value && !self.is_in_use(module.result(inst)) && self.removed.insert(inst) {
                pending.extend(module.id_operands(inst).filter_map(|(_, id)| module.def(id)));
            }
        }
        self.kept.remove(&inst);
    }

    pub fn editor(&mut self) -> Editor<'_> {
        Editor::new(&mut self.module)
    }

    /// Adds code with fresh ids.
    pub fn build_before(&mut self, point: Inst, build: impl FnOnce(&mut Builder) -> Id) -> Option<Id> {
        let (run, mut facts) = (Run::new(&self.module, self.module.bound()).ok()?, Facts::default());
        let mut editor = self.editor();
        let mut builder = Builder::new(&mut editor, &mut facts, run);
        builder.go_before(point);
        Some(build(&mut builder))
    }

    /// Applies a transformation, whose own fresh ids lie below the module's bound.
    pub fn transform<T: Transformation>(&mut self, entry: &T, allowed: Rules) -> Option<()> {
        let (mut facts, mut notes) = (Facts::default(), Notes::new(Some(self.module.bound()), allowed));
        let plan = entry.plan(&self.module, &facts, &mut notes).ok()?;
        T::apply(plan, &mut self.editor(), &mut facts);
        Some(())
    }

    /// A constant with `value` in every scalar. Where nothing may be declared, any of its type stands for zero.
    pub fn constant(&mut self, ty: Id, value: u64) -> Option<Id> {
        let module = &self.module;
        if self.scope.is_some() {
            let mut globals = module.section(Section::Globals).map(|inst| module.result(inst));
            return globals.find(|&id| value == 0 && module.type_of(id) == ty && module.is_known_constant(id));
        }
        let summary = module.summary(ty);
        let (op, words) = match module.shape(ty) {
            _ if !summary.is_plain() || summary.is_storage_only() => return None,
            Type::Bool => (if value == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, Operands::new()),
            Type::Int(_) => (Op::Constant, module.encode_constant(ty, value)),
            Type::Float { width } => (Op::Constant, module.encode_constant(ty, value * one_as_float(width))),
            _ if !summary.is_small() => (Op::ConstantNull, Operands::new()),
            _ => {
                let parts = (0..module.component_count(ty)?).map(|index| module.component_type(ty, index));
                let parts: Vec<Id> = parts.collect::<Option<_>>()?;
                let constants = parts.into_iter().map(|part| Some(self.constant(part, value)?.0));
                (Op::ConstantComposite, constants.collect::<Option<_>>()?)
            }
        };
        Some(self.declare(op, ty, words))
    }

    /// Finds or adds a type or a constant.
    pub fn declare(&mut self, op: Op, ty: Id, words: Operands) -> Id {
        let found = self.module.declarations(op, ty, &words).find(|&id| !self.module.is_decorated(id));
        found.unwrap_or_else(|| {
            let id = Id(self.module.bound());
            self.editor().append_global(Instruction::value(op, ty, id, words));
            id
        })
    }

    /// Puts `new` wherever `old` is computed with.
    pub fn substitute(&mut self, old: Id, new: Id) {
        self.editor().replace_uses(old, new, |module, site| module.block_of(site.user).is_some());
    }
}

fn one_as_float(width: u32) -> u64 {
    match width {
        16 => 0x3c00,
        64 => 1f64.to_bits(),
        _ => 1f32.to_bits().into(),
    }
}
