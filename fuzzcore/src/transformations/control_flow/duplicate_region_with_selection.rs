//! Turns a region into `if (c) region else copy`, with a phi for each value that outlives it.
//!
//! Whichever side runs does the same work. Invocations that depend on each other have to take the same side.

use super::phis::{is_laid_out_by, obey_selectable, obey_usable, phis_of};
use super::selections::{branch_when, selection_merge};
use crate::analysis::Region;
use crate::ir::Capability;
use crate::log::DuplicateRegionWithSelection;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    region: Region,
    header: FreshId,
    merge: FreshId,
    condition: Id,
    /// The entry's maps, with overflow ids for whatever they lack.
    labels: IdMap,
    duplicates: IdMap,
    phis: IdMap,
    /// The results that get a phi, in layout order.
    joined: Vec<Id>,
}

impl Transformation for DuplicateRegionWithSelection {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let condition = Id(self.condition_id);
        require(module.shape_of(condition) == Type::Bool, "the condition is not a bool")?;
        let [header, merge] = module.each_fresh([self.new_entry_fresh_id, self.merge_label_fresh_id])?;
        let (entry, exit) = (module.need_block(self.entry_block_id)?, module.need_block(self.exit_block_id)?);
        let region = region_to_duplicate(module, entry, exit, notes)?;
        let mut plan = Plan {
            region,
            header,
            merge,
            condition,
            labels: IdMap::new(&self.original_label_to_duplicate_label),
            duplicates: IdMap::new(&self.original_id_to_duplicate_id),
            phis: IdMap::new(&self.original_id_to_phi_id),
            joined: Vec::new(),
        };
        plan.assign_ids(module, notes)?;
        notes.obey(plan.renames_only_the_region(module), Rule::UnavailableOperand)?;

        let source = *module.predecessors(entry).first().or_skip("the region is never entered")?;
        notes.obey(module.is_available_before(condition, module.terminator(source)), Rule::UnavailableOperand)?;
        obey_usable(module, condition, source, notes)?;
        if !module.is_known_constant(condition) && !facts.is_dead(module, source) {
            notes.obey(!plan.region.code(module).any(|inst| module.is_convergent(inst)), Rule::Divergence)?;
            notes.obey(module.is_defined(facts, condition), Rule::UndefinedValue)?;
        }
        Ok(plan)
    }

    fn apply(plan: Plan, editor: &mut Editor, _: &mut Facts) {
        let Region { entry, exit, .. } = plan.region;
        let (entry_label, exit_label) = (editor.label(entry), editor.label(exit));
        let is_outside = |module: &Module, site: Use| !plan.region.holds(module, site.user);
        editor.rename_phi_parent(exit_label, plan.merge);
        for phi in phis_of(editor, entry) {
            editor.set_operand(phi, 1, plan.header);
        }
        editor.replace_uses(entry_label, plan.header, |module, site| {
            let op = module.op(site.user);
            (op.is_terminator() || op.is_merge()) && is_outside(module, site)
        });
        for &value in &plan.joined {
            editor.replace_uses(value, plan.phis.apply(value), is_outside);
        }

        let terminator = editor.terminator(exit);
        let mut onward = editor.copy(terminator);
        if matches!(onward.op, Op::ReturnValue | Op::BranchConditional)
            && let Some(operand) = onward.operands.first_mut()
        {
            *operand = plan.phis.apply(Id(*operand)).0;
        }
        editor.remove(terminator);
        let exit_copy = plan.copy_region(editor);
        let merge = editor.add_block_after(exit_copy, plan.merge);
        for &value in &plan.joined {
            let pairs = operands![value, exit_label, plan.duplicates.apply(value), editor.label(exit_copy)];
            editor.push(merge, Instruction::value(Op::Phi, editor.type_of(value), plan.phis.apply(value), pairs));
        }
        editor.push(merge, onward);
        editor.push(exit, Instruction::branch(plan.merge));
        editor.push(exit_copy, Instruction::branch(plan.merge));

        let header = editor.add_block_before(entry, plan.header);
        editor.push(header, selection_merge(plan.merge));
        editor.push(header, branch_when(plan.condition, true, entry_label, plan.labels.apply(entry_label)));
    }

    fn fresh_ids(&self) -> FreshIds {
        let maps =
            [&self.original_label_to_duplicate_label, &self.original_id_to_duplicate_id, &self.original_id_to_phi_id];
        let mapped = maps.into_iter().flatten().map(|pair| pair.second);
        fresh_ids(mapped.chain([self.new_entry_fresh_id, self.merge_label_fresh_id]))
    }

    fn completed(&self, plan: &Plan) -> Self {
        Self {
            original_label_to_duplicate_label: plan.labels.to_pairs(),
            original_id_to_duplicate_id: plan.duplicates.to_pairs(),
            original_id_to_phi_id: plan.phis.to_pairs(),
            ..*self
        }
    }
}

/// The region from `entry` to `exit`, if it can be duplicated under a constant condition.
pub(crate) fn region_to_duplicate(
    module: &Module,
    entry: Block,
    exit: Block,
    notes: &mut Notes,
) -> Result<Region, Skip> {
    require(module.prev_block(entry).is_some(), "the region begins its function")?;
    require(module.distinct_predecessors(entry).len() <= 1, "the entry has several predecessors")?;
    require(module.merge_instruction(exit).is_none(), "the exit is a header")?;
    let region = module.region(entry, exit).or_skip("the blocks do not bound a region")?;
    let terminator = module.terminator(exit);
    for inst in region.code(module).filter(|&inst| module.result(inst).is_some()) {
        let id = module.result(inst);
        let mut later_blocks = module
            .uses(id)
            .filter_map(|site| module.block_of(site.user))
            .filter(|&user| !region.contains(module, user));
        if needs_phi(module, inst, exit) {
            obey_selectable(module, module.result_type(inst), notes)?;
            // The phis come after the exit, but an unreachable user need not.
            let follows_exit = |user| is_laid_out_by(module, module.label(exit), user) || module.is_reachable(user);
            notes.obey(later_blocks.all(follows_exit), Rule::UnavailableOperand)?;
        } else if module.is_available_before(id, terminator) {
            require(later_blocks.next().is_none(), "a value that no phi can carry is used after the region")?;
            notes.obey(module.uses(id).all(|site| site.user != terminator), Rule::UnavailableOperand)?;
        }
        notes.obey(!module.is_decorated(id), Rule::LostDecoration)?;
    }
    // An unreachable block that branches into the region would not branch into the copy.
    let is_closed = |block| module.predecessors(block).iter().all(|&source| region.contains(module, source));
    notes.obey(region.blocks.iter().all(|&block| block == entry || is_closed(block)), Rule::BrokenStructure)?;
    Ok(region)
}

/// Whether a result of a region is available after it and has a type that spirv-fuzz puts in a phi.
pub(crate) fn needs_phi(module: &Module, inst: Inst, exit: Block) -> bool {
    let is_carried = match module.op_of(module.result_type(inst)) {
        Op::Nop | Op::TypeVoid | Op::TypeSampledImage => false,
        Op::TypePointer => module.has_capability(Capability::VariablePointers),
        _ => true,
    };
    is_carried && module.block_of(inst).is_some_and(|home| module.dominates(home, exit))
}

impl Plan {
    /// Finds an id for each copy and each phi, and checks that they are fresh.
    fn assign_ids(&mut self, module: &Module, notes: &mut Notes) -> Result<(), Skip> {
        let mut used = vec![self.header.id().0, self.merge.id().0];
        for &block in &self.region.blocks {
            used.push(self.labels.get_or_overflow(module.label(block), module, notes)?.0);
            for inst in module.body(block).filter(|&inst| module.result(inst).is_some()) {
                let id = module.result(inst);
                used.push(self.duplicates.get_or_overflow(id, module, notes)?.0);
                if needs_phi(module, inst, self.region.exit) {
                    used.push(self.phis.get_or_overflow(id, module, notes)?.0);
                    self.joined.push(id);
                }
            }
        }
        module.all_fresh(used).map(drop)
    }

    /// The maps apply to every id that the copies use, also to one that an earlier entry has moved out of the region.
    fn renames_only_the_region(&self, module: &Module) -> bool {
        let terminator = module.terminator(self.region.exit);
        let is_inside = |id| module.def(id).is_some_and(|def| self.region.holds(module, def));
        let is_copied = |site: Use| site.user != terminator && self.region.holds(module, site.user);
        let is_harmless = |id| !module.uses(id).any(is_copied);
        let is_label = |id| module.op_of(id) == Op::Label;
        let operand = module.operand(terminator, 0);
        self.duplicates.keys().all(|id| (is_inside(id) && !is_label(id)) || is_harmless(id))
            && self.labels.keys().all(|id| is_inside(id) || is_harmless(id))
            && (self.phis.get(operand).is_none() || self.joined.contains(&operand))
    }

    /// Places the copies after the exit, and gives the copy of the exit.
    fn copy_region(&self, editor: &mut Editor) -> Block {
        let rename = |id| self.duplicates.get(id).unwrap_or_else(|| self.labels.apply(id));
        let (mut last, mut exit_copy) = (self.region.exit, self.region.exit);
        for &block in &self.region.blocks {
            last = editor.add_block_after(last, self.labels.apply(editor.label(block)));
            let mut cursor = editor.body(block).next();
            while let Some(inst) = cursor {
                cursor = editor.next(inst);
                editor.push(last, editor.copy(inst).renamed(rename));
            }
            if block == self.region.exit {
                exit_copy = last;
            }
        }
        exit_copy
    }
}
