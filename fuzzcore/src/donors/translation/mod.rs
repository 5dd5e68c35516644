//! Makes a template of a part of a donor: its frame of parameters, variables and blocks, and the ids in it.

mod instructions;

use rustc_hash::FxHashMap;

use super::excerpts::{Excerpt, Part};
use super::globals::Globals;
use super::{Form, Global, Key, Line, Operand, Template};
use crate::analysis::{Int, Relevance, Type};
use crate::ir::spirv::FunctionControl;
use crate::ir::{Func, Id, Inst, Module, Op, StorageClass};

/// Further values that an excerpt reads from outside are replaced by zeros.
const MAX_EXCERPT_PARAMETERS: usize = 8;
/// The function's own id.
const FUNCTION: u32 = 0;

struct Translator<'a, 'm> {
    module: &'m Module,
    globals: &'a mut Globals<'m>,
    part: &'a Part,
    form: Form,
    /// The piece to call in place of a function, if there is one.
    piece_of: &'a dyn Fn(Func) -> Option<usize>,
    template: Template,
    /// What the donor's local ids have become.
    operands: FxHashMap<Id, Operand>,
    /// `None` for void.
    return_type: Option<Key>,
    /// The label of the block that leads into an excerpt.
    preheader: u32,
    parameters: Vec<Line>,
    variables: Vec<Line>,
    body: Vec<Line>,
}

/// `None` if the function returns something that cannot be donated.
pub(super) fn translate(
    globals: &mut Globals,
    part: &Part,
    form: Form,
    piece_of: &dyn Fn(Func) -> Option<usize>,
) -> Option<Template> {
    let mut translator = Translator {
        module: globals.module,
        globals,
        part,
        form,
        piece_of,
        template: Template { locals: FUNCTION + 1, ..Template::default() },
        operands: FxHashMap::default(),
        return_type: None,
        preheader: 0,
        parameters: Vec::new(),
        variables: Vec::new(),
        body: Vec::new(),
    };
    match &part.excerpt {
        None => translator.add_function()?,
        Some(excerpt) => translator.add_excerpt(excerpt),
    }
    Some(translator.finish())
}

impl Translator<'_, '_> {
    fn add_function(&mut self) -> Option<()> {
        let (module, func) = (self.module, self.part.func);
        if module.shape(module.return_type(func)) != Type::Void {
            self.return_type = Some(self.globals.data_type(module.return_type(func))?.key);
        }
        for parameter in module.parameters(func) {
            if let Some(ty) = self.globals.ty(module.result_type(parameter)) {
                let result = self.local(module.result(parameter));
                self.parameters.push(Line::value(Op::FunctionParameter, ty.key, result, []));
            }
        }
        self.add_blocks();
        Some(())
    }

    /// An excerpt takes what it reads as parameters, and returns one of the last values that it computes.
    fn add_excerpt(&mut self, Excerpt { spine, end }: &Excerpt) {
        let module = self.module;
        let phis = module.phis(*end).filter(|&phi| module.phi_pairs(phi).all(|(_, parent)| self.holds(parent)));
        let phis: Vec<Inst> = phis.collect();
        let latest = spine.iter().rev().flat_map(|&block| module.preceding(module.terminator(block)));
        let returned = phis.into_iter().chain(latest).find_map(|inst| {
            self.return_type = Some(self.globals.data_type(module.result_type(inst))?.key);
            Some(inst)
        });

        self.preheader = self.new_local();
        let first = Operand::Local(self.local(module.label(self.part.blocks[0])));
        self.body.extend([Line::label(self.preheader), Line::effect(Op::Branch, [first])]);
        self.add_blocks();
        let label = self.local(module.label(*end));
        self.body.push(Line::label(label));
        let value = returned.map(|inst| Operand::Local(self.local(module.result(inst))));
        if let Some(phi) = returned.filter(|&inst| module.block_of(inst) == Some(*end)) {
            self.add_instruction(phi);
        }
        self.body.push(Line::effect(if value.is_some() { Op::ReturnValue } else { Op::Return }, value));
    }

    fn add_blocks(&mut self) {
        let module = self.module;
        for &block in &self.part.blocks {
            let label = self.local(module.label(block));
            self.body.push(Line::label(label));
            module.body(block).for_each(|inst| self.add_instruction(inst));
        }
    }

    fn finish(mut self) -> Template {
        if self.form == Form::Guarded {
            self.prepare_limiter();
        }
        let return_type = self.return_type.unwrap_or_else(|| self.globals.intern(Global::Void));
        let types = [return_type].into_iter().chain(self.parameters.iter().filter_map(|parameter| parameter.ty));
        let signature = Operand::Global(self.globals.intern(Global::Signature(types.collect())));
        let control = Operand::Literal(FunctionControl::NONE.bits());
        let mut lines = vec![Line::value(Op::Function, return_type, FUNCTION, [control, signature])];
        lines.append(&mut self.parameters);
        self.body.splice(1..1, self.variables);
        lines.append(&mut self.body);
        lines.push(Line::effect(Op::FunctionEnd, []));
        let size = lines.iter().map(|line| line.operands.len() + 3).sum();
        Template { lines, size, ..self.template }
    }

    fn prepare_limiter(&mut self) {
        let mut header = 0;
        for line in &self.body {
            match (line.op, line.result) {
                (Op::Label, Some(label)) => header = label,
                (Op::LoopMerge, _) => {
                    let onward =
                        self.body.iter().skip_while(|other| other.result.map(Operand::Local) != Some(line.operands[0]));
                    let phi_types = onward.skip(1).take_while(|other| other.op == Op::Phi).filter_map(|phi| phi.ty);
                    let values = phi_types.map(|ty| self.globals.intern(Global::Zero(ty, Relevance::Irrelevant)));
                    self.template.loops.push((header, values.collect()));
                }
                _ => {}
            }
        }
        if !self.template.loops.is_empty() {
            let counter = self.globals.intern(Global::Int(Int::U32));
            let types = [Global::Bool, Global::Pointer(StorageClass::Function, counter)];
            self.template.livesafe_needs.extend(types.map(|ty| self.globals.intern(ty)));
            self.template.livesafe_needs.extend([0, 1].map(|value| self.globals.unsigned(value)));
        }
    }

    fn new_local(&mut self) -> u32 {
        self.template.locals += 1;
        self.template.locals - 1
    }

    /// The number of an id that the template defines, which may be asked for ahead of its definition.
    fn local(&mut self, id: Id) -> u32 {
        if let Some(&Operand::Local(local)) = self.operands.get(&id) {
            return local;
        }
        let local = self.new_local();
        self.operands.insert(id, Operand::Local(local));
        local
    }

    /// Whether an id is a result or a label in the part's blocks.
    fn holds(&self, id: Id) -> bool {
        let block = self.module.def(id).and_then(|def| self.module.block_of(def));
        block.is_some_and(|block| self.part.excerpt.is_none() || self.part.blocks.contains(&block))
    }

    /// What stands for a label or a value. `None` if its type cannot be donated.
    fn operand(&mut self, id: Id) -> Option<Operand> {
        if let Some(&known) = self.operands.get(&id) {
            return Some(known);
        }
        let (module, def) = (self.module, self.module.def(id)?);
        if module.op(def) == Op::Label {
            return Some(Operand::Local(self.local(id)));
        }
        let ty = self.globals.ty(module.result_type(def))?.key;
        let operand = match *self.globals.get(ty) {
            Global::Pointer(class, pointee) => self.add_variable(def, ty, class, pointee),
            _ if module.op(def) == Op::Undef && self.form == Form::Unguarded => self.global(Global::Undef(ty)),
            _ if module.is_global(def) => Operand::Global(self.globals.constant(id)?),
            _ if self.holds(id) => Operand::Local(self.local(id)),
            _ if self.parameters.len() < MAX_EXCERPT_PARAMETERS => {
                let result = self.new_local();
                self.parameters.push(Line::value(Op::FunctionParameter, ty, result, []));
                Operand::Local(result)
            }
            _ => self.global(Global::Zero(ty, Relevance::Irrelevant)),
        };
        self.operands.insert(id, operand);
        Some(operand)
    }

    fn global(&mut self, global: Global) -> Operand {
        Operand::Global(self.globals.intern(global))
    }

    /// An initialized variable. It also stands for any other pointer whose definition is not donated.
    fn add_variable(&mut self, def: Inst, pointer_type: Key, class: StorageClass, pointee: Key) -> Operand {
        let module = self.module;
        let declared =
            Some(module.operand(def, 1)).filter(|&id| module.op(def) == Op::Variable && module.is_constant(id));
        let initializer = declared.and_then(|id| self.globals.constant(id));
        let initializer =
            initializer.unwrap_or_else(|| self.globals.intern(Global::Zero(pointee, Relevance::Relevant)));
        if class == StorageClass::Private {
            return self.global(Global::Variable { origin: module.result(def), pointer_type, initializer });
        }
        let (result, operands) = (self.new_local(), [Operand::Literal(class as u32), Operand::Global(initializer)]);
        self.variables.push(Line::value(Op::Variable, pointer_type, result, operands));
        Operand::Local(result)
    }
}
