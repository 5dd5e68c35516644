//! Moves a region into a new function and calls that in its place. What the region reads from outside becomes
//! arguments, and what it gives comes back in a struct and is extracted under the old ids.

use super::calls::is_memory_object;
use super::draft::{Draft, Guards, append_function};
use super::signature::MAX_PARAMETERS;
use crate::analysis::Region;
use crate::ir::spirv::FunctionControl;
use crate::ir::{Decoration, MAX_OPERANDS};
use crate::log::{OutlineFunction, UInt32Pair};
use crate::transformations::prelude::*;

/// SPIR-V's universal limit.
const MAX_MEMBERS: usize = 16_383;

pub(crate) struct Plan {
    region: Region,
    /// The types that the new function needs, in order.
    declarations: Vec<Instruction>,
    function: Vec<Instruction>,
    /// The call and the extractions that take the region's place.
    replacement: Vec<Instruction>,
    /// Parameters whose pointees are irrelevant.
    irrelevant_pointers: Vec<Id>,
    is_vetted: bool,
    first_label: Id,
    largest_id: Id,
    parameters: IdMap,
    results: IdMap,
}

/// The values that cross the boundary of a region, each in layout order.
pub(crate) struct Boundary {
    pub inputs: Vec<Id>,
    pub outputs: Vec<Id>,
}

impl Module {
    /// The region from `entry` to `exit`, if a call can take its place.
    pub(crate) fn outlinable_region(&self, entry: Block, exit: Block) -> Result<(Region, Boundary), Skip> {
        let has_prologue = matches!(self.op(self.first(entry)), Op::Variable | Op::Phi);
        require(!has_prologue, "the entry block starts with a variable or a phi")?;
        require(!self.is_loop_header(entry) && !self.is_loop_header(exit), "the entry or exit is a loop header")?;
        require(!self.is_merge_block(exit) && !self.is_continue_target(exit), "a merge instruction names the exit")?;
        let region = self.region(entry, exit).or_skip("the region is not well-formed")?;
        let mut predecessors = region.blocks.iter().flat_map(|&block| self.predecessors(block));
        require(predecessors.all(|block| self.is_reachable(block)), "a block has an unreachable predecessor")?;

        let is_moved = |inst| region.holds(self, inst) && inst != self.terminator(exit);
        let is_input = |&def: &Inst| {
            !matches!(self.op(def), Op::Label | Op::Function)
                && self.function_of(def) == Some(self.owner(entry))
                && !region.holds(self, def)
        };
        let operands = region.code(self).filter(|&inst| is_moved(inst)).flat_map(|inst| self.id_operands(inst));
        let mut inputs: Vec<Inst> = operands.filter_map(|(_, id)| self.def(id)).filter(is_input).collect();
        inputs.sort_unstable_by_key(|&def| (self.block_of(def).map(|block| self.block_rank(block)), self.rank(def)));
        inputs.dedup();
        let inputs: Vec<Id> = inputs.into_iter().map(|def| self.result(def)).collect();
        let escapes = |&id: &Id| self.uses(id).any(|site| self.block_of(site.user).is_some() && !is_moved(site.user));
        let outputs: Vec<Id> =
            region.code(self).map(|inst| self.result(inst)).filter(|id| id.is_some()).filter(escapes).collect();

        let is_pointer = |id| self.pointer(self.type_of(id)).is_some();
        let are_passable = inputs.iter().all(|&id| !is_pointer(id) || is_memory_object(self, id));
        require(are_passable, "the region reads a pointer that is not a variable or parameter")?;
        require(!outputs.iter().any(|&id| is_pointer(id)), "a pointer leaves the region")?;
        require(inputs.len().max(outputs.len()) < MAX_OPERANDS, "too many values cross the boundary")?;
        Ok((region, Boundary { inputs, outputs }))
    }
}

impl Transformation for OutlineFunction {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let offered = module.all_fresh(self.fresh_ids())?;
        let (entry, exit) = (module.need_block(self.entry_block)?, module.need_block(self.exit_block)?);
        let (region, boundary) = module.outlinable_region(entry, exit)?;
        obey_boundary_rules(module, notes, &region, &boundary)?;
        let mut parameters = IdMap::new(&self.input_id_to_fresh_id);
        let mut results = IdMap::new(&self.output_id_to_fresh_id);
        boundary.inputs.iter().try_for_each(|&id| parameters.get_or_overflow(id, module, notes).map(drop))?;
        boundary.outputs.iter().try_for_each(|&id| results.get_or_overflow(id, module, notes).map(drop))?;

        let (declarations, def) = self.declare(module, &boundary)?;
        let replacement = self.call_and_extract(module, &boundary, def.ty);
        // The maps may hold keys that do not cross the boundary, and those are not renamed.
        let renamed = |ids: &[Id], renaming: &IdMap, id| renaming.get(id).filter(|_| ids.contains(&id));
        let first_label = Id(self.new_function_region_entry_block);
        let rename = |id| {
            let label = (id == module.label(entry)).then_some(first_label);
            let input = || renamed(&boundary.inputs, &parameters, id);
            label.or_else(input).or_else(|| renamed(&boundary.outputs, &results, id)).unwrap_or(id)
        };
        let function = self.copy_region(module, &region, &boundary, def, rename);
        let irrelevant_inputs = boundary.inputs.iter().filter(|&&id| facts.has_irrelevant_pointee(id));
        Ok(Plan {
            is_vetted: is_livesafe_by_content(module, facts, &region, &boundary, &function),
            irrelevant_pointers: irrelevant_inputs.map(|&id| rename(id)).collect(),
            largest_id: offered.iter().map(|id| id.id()).fold(Id::NONE, Id::max),
            region,
            declarations,
            function,
            replacement,
            first_label,
            parameters,
            results,
        })
    }

    fn apply(plan: Plan, editor: &mut Editor, facts: &mut Facts) {
        let Region { entry, exit, .. } = plan.region;
        let (end, terminator, exit_label) = (editor.end_of(exit), editor.terminator(exit), editor.label(exit));
        for inst in editor.body(entry).take_while(|&inst| inst != end).collect::<Vec<_>>() {
            editor.remove(inst);
        }
        editor.move_to(end, Position::Last(entry));
        editor.move_to(terminator, Position::Last(entry));
        for &block in plan.region.blocks.iter().filter(|&&block| block != entry) {
            editor.remove_block(block);
        }
        editor.rename_phi_parent(exit_label, editor.label(entry));

        editor.raise_bound(plan.largest_id);
        plan.declarations.into_iter().for_each(|ty| _ = editor.append_global(ty));
        let function = plan.function[0].result;
        append_function(editor, plan.function);
        plan.replacement.into_iter().for_each(|instruction| _ = editor.insert_before(end, instruction));

        plan.irrelevant_pointers.into_iter().for_each(|pointer| _ = facts.mark_irrelevant_pointee(editor, pointer));
        if facts.is_livesafe(editor, editor.owner(entry)) {
            facts.mark_livesafe(editor, function);
            if !plan.is_vetted {
                facts.mark_unvetted(function);
            }
        }
        if facts.is_dead(editor, entry) {
            facts.mark_dead(editor, plan.first_label);
        }
    }

    fn fresh_ids(&self) -> FreshIds {
        let own = [
            self.new_function_struct_return_type_id,
            self.new_function_type_id,
            self.new_function_id,
            self.new_function_region_entry_block,
            self.new_caller_result_id,
            self.new_callee_result_id,
        ];
        fresh_ids(
            own.into_iter()
                .chain(UInt32Pair::values(&self.input_id_to_fresh_id))
                .chain(UInt32Pair::values(&self.output_id_to_fresh_id)),
        )
    }

    fn completed(&self, plan: &Plan) -> Self {
        let (input_id_to_fresh_id, output_id_to_fresh_id) = (plan.parameters.to_pairs(), plan.results.to_pairs());
        OutlineFunction { input_id_to_fresh_id, output_id_to_fresh_id, ..*self }
    }
}

impl Boundary {
    /// The outputs that are members of the returned struct.
    fn members(&self, module: &Module) -> impl Iterator<Item = Id> {
        self.outputs.iter().copied().filter(|&id| module.shape_of(id) != Type::Void)
    }
}

impl OutlineFunction {
    /// The types to add, and the `OpFunction`.
    fn declare(&self, module: &Module, boundary: &Boundary) -> Result<(Vec<Instruction>, Instruction), Skip> {
        let mut declarations = Vec::new();
        let return_type = if boundary.outputs.is_empty() {
            module.find_type(Op::TypeVoid, &[]).or_skip("there is no void type")?
        } else {
            let id = Id(self.new_function_struct_return_type_id);
            let members = boundary.members(module).map(|id| module.type_of(id).0).collect();
            declarations.push(Instruction::untyped(Op::TypeStruct, id, members));
            id
        };
        let mut signature = operands![return_type];
        signature.extend(boundary.inputs.iter().map(|&id| module.type_of(id).0));
        let ty = module.find_type(Op::TypeFunction, &signature).unwrap_or_else(|| {
            declarations.push(Instruction::untyped(Op::TypeFunction, Id(self.new_function_type_id), signature));
            Id(self.new_function_type_id)
        });
        let words = operands![FunctionControl::NONE.bits(), ty];
        Ok((declarations, Instruction::value(Op::Function, return_type, Id(self.new_function_id), words)))
    }

    fn call_and_extract(&self, module: &Module, boundary: &Boundary, return_type: Id) -> Vec<Instruction> {
        let (result, mut words) = (Id(self.new_caller_result_id), operands![self.new_function_id]);
        words.extend(boundary.inputs.iter().map(|id| id.0));
        let mut code = vec![Instruction::value(Op::FunctionCall, return_type, result, words)];
        let mut member = 0;
        for &id in &boundary.outputs {
            let ty = module.type_of(id);
            if module.shape(ty) == Type::Void {
                code.push(Instruction::value(Op::Undef, ty, id, operands![]));
            } else {
                code.push(Instruction::value(Op::CompositeExtract, ty, id, operands![result, member]));
                member += 1;
            }
        }
        code
    }

    fn copy_region(
        &self,
        module: &Module,
        region: &Region,
        boundary: &Boundary,
        def: Instruction,
        rename: impl Fn(Id) -> Id,
    ) -> Vec<Instruction> {
        let (return_type, end) = (def.ty, module.end_of(region.exit));
        let parameter =
            |&id: &Id| Instruction::value(Op::FunctionParameter, module.type_of(id), rename(id), operands![]);
        let mut code = vec![def];
        code.extend(boundary.inputs.iter().map(parameter));
        code.push(Instruction::untyped(Op::Label, rename(module.label(region.entry)), operands![]));
        let others = region.blocks.iter().copied().filter(|&block| block != region.entry);
        for block in [region.entry].into_iter().chain(others) {
            let label = module.def(module.label(block)).filter(|_| block != region.entry);
            let originals = label.into_iter().chain(module.body(block).take_while(|&inst| inst != end));
            code.extend(originals.map(|inst| module.copy(inst).renamed(&rename)));
            if block == region.exit && boundary.outputs.is_empty() {
                code.push(Instruction::effect(Op::Return, operands![]));
            } else if block == region.exit {
                let (result, members) =
                    (Id(self.new_callee_result_id), boundary.members(module).map(|id| rename(id).0));
                code.push(Instruction::value(Op::CompositeConstruct, return_type, result, members.collect()));
                code.push(Instruction::effect(Op::ReturnValue, operands![result]));
            }
        }
        code
    }
}

fn obey_boundary_rules(module: &Module, notes: &mut Notes, region: &Region, boundary: &Boundary) -> Result<(), Skip> {
    let Boundary { inputs, outputs } = boundary;
    let is_pinned = |inst| module.is_unknown(inst) || module.is_debug_function_definition(inst);
    let is_movable = module.is_insertable_before(module.first(region.entry));
    notes.obey(is_movable && !region.code(module).any(is_pinned), Rule::ForbiddenPosition)?;
    notes.obey(inputs.len() <= MAX_PARAMETERS && outputs.len() <= MAX_MEMBERS, Rule::Malformed)?;
    for &id in inputs.iter().chain(outputs) {
        let summary = module.summary(module.type_of(id));
        notes.obey(summary.is_plain() || module.pointer(module.type_of(id)).is_some(), Rule::OpaqueSubstitute)?;
        notes.obey(!summary.is_storage_only(), Rule::Width)?;
    }
    // A parameter would lack what a pointer's decorations say of the memory. Precision is decided by each operation.
    let qualifies_memory = |note| module.word(note, 1) != Decoration::RelaxedPrecision as u32;
    let is_qualified = |&id: &Id| is_memory_object(module, id) && module.decorations(id).any(qualifies_memory);
    let is_decorated = inputs.iter().any(is_qualified) || outputs.iter().any(|&id| module.is_decorated(id));
    notes.obey(!is_decorated, Rule::LostDecoration)?;
    // A use in an unreachable block makes an output of a value that the exit cannot return.
    let is_returnable = |&id: &Id| module.is_available_before(id, module.terminator(region.exit));
    notes.obey(outputs.iter().all(is_returnable), Rule::UnavailableOperand)
}

/// Whether new calls from live code, with any arguments, would be safe. The old function may have kept the region
/// safe by what it passed in: a clamped index, a loop counter, or the condition that keeps a block dead.
fn is_livesafe_by_content(
    module: &Module,
    facts: &Facts,
    region: &Region,
    boundary: &Boundary,
    function: &[Instruction],
) -> bool {
    let is_harmless = |&id: &Id| facts.has_irrelevant_pointee(id) || module.is_defined(facts, id);
    facts.is_livesafe(module, module.owner(region.entry))
        && boundary.inputs.iter().all(is_harmless)
        && !region.blocks.iter().any(|&block| facts.is_dead(module, block))
        && !region.code(module).any(|inst| facts.synonyms.mentions(module.result(inst)))
        && Draft::new(module, function).vet(facts, &mut Notes::strict(), Guards::Present).is_ok()
}
