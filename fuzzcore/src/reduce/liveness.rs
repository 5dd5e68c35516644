//! Finds what a module's entry points need.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::spirv::GlslStd450Op;
use crate::ir::{Decoration, Inst, Module, Op, OpClass, Section, StorageClass};

impl Module {
    /// The instructions, functions and declarations that the effects of the entry points depend on. Those `kept` count
    /// as effects, but in a function only if that is needed.
    pub(super) fn needed(&self, kept: &FxHashSet<Inst>) -> FxHashSet<Inst> {
        let mut stores: FxHashMap<Inst, Vec<Inst>> = FxHashMap::default();
        for inst in self.functions().flat_map(|func| self.code(func)) {
            if let Some(variable) = self.hidden_target(inst) {
                stores.entry(variable).or_default().push(inst);
            }
        }
        let definitions = self.functions().map(|func| self.function_def(func));
        let outside = self.section(Section::Globals).chain(definitions);
        let mut pending: Vec<Inst> = outside.filter(|inst| kept.contains(inst) || self.is_interface(*inst)).collect();
        pending.extend(self.entry_points().filter_map(|entry_point| self.def(self.operand(entry_point, 1))));
        let modes = self.section(Section::Preamble).filter(|&inst| self.op(inst) == Op::ExecutionModeId);
        pending.extend(modes);

        let mut needed = FxHashSet::default();
        while let Some(inst) = pending.pop() {
            if !needed.insert(inst) {
                continue;
            }
            let ids = self.id_operands(inst).map(|(_, id)| id).chain([self.result_type(inst)]);
            pending.extend(ids.filter_map(|id| self.def(id)));
            // A store matters once anything needs its variable.
            pending.extend(stores.get(&inst).into_iter().flatten().filter(|&&store| {
                self.function_of(store).is_some_and(|func| needed.contains(&self.function_def(func)))
            }));
            if let Some(func) = self.function_of(inst).filter(|_| self.op(inst) == Op::Function) {
                pending.extend(self.parameters(func));
                pending.extend(self.code(func).filter(|inst| match self.hidden_target(*inst) {
                    Some(variable) => kept.contains(inst) || needed.contains(&variable),
                    None => kept.contains(inst) || self.has_effect(*inst),
                }));
            }
        }
        needed
    }

    pub(super) fn has_effect(&self, inst: Inst) -> bool {
        match self.op(inst) {
            Op::ExtInst => self.glsl_op(inst).is_none_or(|op| matches!(op, GlslStd450Op::Modf | GlslStd450Op::Frexp)),
            op => self.result(inst).0 == 0 || op == Op::FunctionCall || op.is_atomic(),
        }
    }

    /// The variable that a store writes, if nothing outside the shader can read that.
    fn hidden_target(&self, inst: Inst) -> Option<Inst> {
        let pointer = matches!(self.op(inst), Op::Store | Op::CopyMemory).then(|| self.operand(inst, 0))?;
        let class = self.pointer(self.type_of(pointer))?.class;
        let is_hidden = matches!(class, StorageClass::Function | StorageClass::Private | StorageClass::Workgroup);
        self.root_of(pointer).filter(|&root| is_hidden && self.op(root) == Op::Variable)
    }

    /// The next stage may read an output, and a constant may give the size of the workgroup.
    fn is_interface(&self, inst: Inst) -> bool {
        let id = self.result(inst);
        self.global_class(id) == Some(StorageClass::Output)
            || self.is_constant(id) && self.has_decoration(id, Decoration::BuiltIn)
            || self.op(inst) == Op::TypeForwardPointer
    }
}
