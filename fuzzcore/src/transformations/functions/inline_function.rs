//! Replaces a call by a copy of the callee, with the arguments in place of its parameters. The callee stays.

use crate::log::{InlineFunction, UInt32Pair};
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    call: Inst,
    block: Block,
    successor: Block,
    /// The callee's blocks, renamed, without the first label.
    code: Vec<Instruction>,
    renaming: IdMap,
}

impl Transformation for InlineFunction {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let call = module.need_def(self.function_call_id)?;
        let callee = module.callee(call).ok_or(Skip::WrongSort(Id(self.function_call_id), "call"))?;
        let block = module.block_of(call).ok_or(Skip::NoSuchInstruction)?;
        let successor = module.branch_target(block).filter(|_| module.next(call) == Some(module.terminator(block)));
        let successor = successor.or_skip("the call is not directly followed by OpBranch")?;
        let id = module.result(call);
        let is_used = module.uses(id).chain(module.notes(id)).next().is_some();
        require(!is_used || module.shape_of(id) != Type::Void, "the void result is used")?;
        let entry = module.entry_block(callee);
        for exit in module.blocks(callee) {
            let op = module.op(module.terminator(exit));
            require(!matches!(op, Op::Kill | Op::Unreachable), "the callee has OpKill or OpUnreachable")?;
            require(!op.is_return() || module.post_dominates(exit, entry), "the callee returns early")?;
        }
        let mut renaming = IdMap::new(&self.result_id_map);
        module.all_fresh(renaming.values())?;
        let renames_parameter = module.parameters(callee).any(|inst| renaming.get(module.result(inst)).is_some());
        require(!renames_parameter, "the map renames a parameter")?;

        let is_global = |key| module.def(Id(key)).is_some_and(|def| module.block_of(def).is_none());
        notes.obey(!self.result_id_map.iter().any(|pair| is_global(pair.first)), Rule::Malformed)?;
        notes.obey(module.can_copy_body(callee), Rule::ForbiddenPosition)?;
        notes.obey(!module.is_decorated(id) && !module.has_decorated_results(callee), Rule::LostDecoration)?;
        let comes_later = module.next_block(entry).is_none() || module.block_rank(block) < module.block_rank(successor);
        notes.obey(comes_later && module.has_one_outermost_exit(callee), Rule::MisplacedInlining)?;
        obey_variable_rules(module, facts, notes, block, callee)?;
        let is_split = |(parameter, &argument): (Inst, &u32)| {
            let parameter = module.result(parameter);
            facts.is_recorded_irrelevant(Id(argument))
                && !facts.is_irrelevant(module, parameter)
                && module.uses(parameter).nth(1).is_some()
        };
        let mut bindings = module.parameters(callee).zip(module.words(call).iter().skip(1));
        notes.obey(facts.is_dead(module, block) || !bindings.any(is_split), Rule::SplitIrrelevant)?;

        let label_of = |block| module.def(module.label(block)).filter(|_| block != entry);
        let originals = module.blocks(callee).flat_map(|block| label_of(block).into_iter().chain(module.body(block)));
        for result in originals.clone().map(|inst| module.result(inst)).filter(|id| id.is_some()) {
            renaming.get_or_overflow(result, module, notes)?;
        }
        let argument_for = |id| {
            let parameter = module.def_as(id, Op::FunctionParameter)?;
            Some(module.operand(call, 1 + module.parameters(callee).position(|other| other == parameter)?))
        };
        let rename = |id| {
            let calling_label = (id == module.label(entry)).then(|| module.label(block));
            calling_label.or_else(|| renaming.get(id)).or_else(|| argument_for(id)).unwrap_or(id)
        };
        let code = originals.map(|inst| module.copy(inst).renamed(rename)).collect();
        Ok(Plan { call, block, successor, code, renaming })
    }

    fn apply(Plan { call, block, successor, code, .. }: Plan, editor: &mut Editor, _: &mut Facts) {
        let (func, id, ty) = (editor.owner(block), editor.result(call), editor.result_type(call));
        editor.remove(editor.terminator(block));
        editor.delete(call);
        let (mut current, mut returning) = (block, block);
        for instruction in code {
            match instruction.op {
                Op::Label => current = editor.add_labelled_block(func, Some(successor), instruction),
                Op::Variable if current == block => {
                    editor.insert(Position::First(editor.entry_block(func)), instruction);
                }
                op if op.is_return() => {
                    if op == Op::ReturnValue {
                        editor.push(current, Instruction::value(Op::CopyObject, ty, id, instruction.operands.clone()));
                    }
                    let exit = editor.push(current, instruction);
                    editor.replace(exit, Instruction::branch(editor.label(successor)));
                    returning = current;
                }
                _ => _ = editor.push(current, instruction),
            }
        }
        editor.replace_uses(editor.label(block), editor.label(returning), |module, site| {
            module.op(site.user) == Op::Phi && module.block_of(site.user) == Some(successor)
        });
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids(UInt32Pair::values(&self.result_id_map))
    }

    fn completed(&self, plan: &Plan) -> Self {
        InlineFunction { result_id_map: plan.renaming.to_pairs(), ..*self }
    }
}

/// The callee's variables move to the caller's entry block, so in a loop they outlive an iteration.
fn obey_variable_rules(
    module: &Module,
    facts: &Facts,
    notes: &mut Notes,
    block: Block,
    callee: Func,
) -> Result<(), Skip> {
    let mut variables = module.body(module.entry_block(callee)).filter(|&inst| module.op(inst) == Op::Variable);
    if variables.clone().next().is_none() || facts.is_dead(module, block) {
        return Ok(());
    }
    let mut loops = module.loops_running(block).peekable();
    let needs_initializer = |inst| module.words(inst).len() > 1 && !facts.has_irrelevant_pointee(module.result(inst));
    notes.obey(loops.peek().is_none() || !variables.any(needs_initializer), Rule::InitializerInLoop)?;
    notes.obey(!loops.any(|header| module.promises_independent_iterations(module.end_of(header))), Rule::StalePromise)
}

impl Module {
    /// Whether a function has nothing that may exist only once, or that hides ids.
    pub(crate) fn can_copy_body(&self, func: Func) -> bool {
        self.census(func).unknown == 0
            && !self.body(self.entry_block(func)).any(|inst| self.is_debug_function_definition(inst))
    }

    pub(crate) fn has_decorated_results(&self, func: Func) -> bool {
        self.parameters(func).chain(self.code(func)).any(|inst| self.is_decorated(self.result(inst)))
    }

    /// Whether the only way out of a function is one return, which lies outside all constructs.
    pub(crate) fn has_one_outermost_exit(&self, func: Func) -> bool {
        let mut exits = self.blocks(func).filter(|&block| self.successors(block).next().is_none());
        let only = exits.next().filter(|&exit| self.op(self.terminator(exit)).is_return() && exits.next().is_none());
        only.is_some_and(|exit| self.nesting(exit).construct.is_none())
    }
}
