//! Runs both arms of a selection one after the other, and picks between their results with selects.
//!
//! Each instruction that is not pure gets a small selection of its own on the same condition, so it runs only when it
//! did before. The pure ones run regardless, and what the arm not taken computes is never selected.

use std::iter::successors;

use smallvec::SmallVec;

use super::phis::{obey_selectable, obey_usable, value_from};
use super::selections::{branch_when, selection_merge};
use crate::analysis::Blocks;
use crate::ir::Version;
use crate::log::{FlattenConditionalBranch, SideEffectWrapperInfo};
use crate::transformations::prelude::*;

/// A selection whose arms are plain chains of blocks.
pub(crate) struct Diamond {
    header: Block,
    condition: Id,
    /// The true arm, then the false one. Either may be empty.
    arms: [Blocks; 2],
    /// Where the arms meet, which may be ahead of the merge block.
    convergence: Block,
}

pub(crate) struct Plan {
    diamond: Diamond,
    /// Which arm is placed first: 0 for the true one.
    first: usize,
    /// The phis that become selects, each with its new operands.
    selects: Vec<(Inst, Operands)>,
    /// The vectors of conditions that those use, shortest first.
    selectors: SmallVec<[Instruction; 1]>,
    /// In the order of their arms' instructions, and with the arm that is placed second ahead of the other.
    wrappers: Vec<Wrapper>,
}

struct Wrapper {
    inst: Inst,
    /// The value of the condition that selects the instruction's arm.
    runs_when: bool,
    has_result: bool,
    ids: SideEffectWrapperInfo,
}

impl Transformation for FlattenConditionalBranch {
    type Plan = Plan;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let diamond = Diamond::find(module, facts, module.need_block(self.header_block_id)?, notes)?;
        let records = self.records(module)?;
        let first = usize::from(!self.true_branch_first);
        let mut plan = Plan { diamond, first, selects: Vec::new(), selectors: SmallVec::new(), wrappers: Vec::new() };
        plan.plan_selects(module, self.selector_ids())?;

        let is_dead = facts.is_dead(module, plan.diamond.header);
        for arm in [1 - first, first] {
            let code = plan.diamond.arms[arm].iter().flat_map(|&block| module.body(block));
            for inst in code.filter(|&inst| needs_wrapper(module, inst)) {
                let ids = match records.binary_search_by_key(&inst, |&(inst, _)| inst) {
                    Ok(found) => *records[found].1,
                    Err(_) => overflow_record(module, facts, inst, notes)?,
                };
                let has_result = needs_placeholder(module, inst);
                if has_result {
                    // The code after it, clamps included, now runs on the placeholder.
                    let value = Id(ids.value_to_copy_id);
                    notes
                        .obey(value.is_some() && (is_dead || module.is_defined(facts, value)), Rule::UndefinedValue)?;
                    obey_usable(module, value, plan.diamond.header, notes)?;
                }
                plan.wrappers.push(Wrapper { inst, runs_when: arm == 0, has_result, ids });
            }
        }
        Ok(plan)
    }

    fn apply(plan: Plan, editor: &mut Editor, facts: &mut Facts) {
        let Diamond { header, condition, arms, convergence } = plan.diamond;
        for (phi, operands) in plan.selects {
            editor.replace(phi, Instruction::value(Op::Select, editor.result_type(phi), editor.result(phi), operands));
        }
        for selector in plan.selectors {
            editor.insert(Position::First(convergence), selector);
        }

        let (first, second) = (&arms[plan.first], &arms[1 - plan.first]);
        let mut last = header;
        for &block in first.iter().chain(second) {
            if editor.next_block(last) != Some(block) {
                editor.move_block(block, editor.next_block(last));
            }
            last = block;
        }
        let start = |arm: &[Block]| arm.first().map(|&block| editor.label(block));
        let after_first = start(second).unwrap_or(editor.label(convergence));
        let after_header = start(first).unwrap_or(after_first);
        editor.remove(editor.end_of(header));
        editor.remove(editor.terminator(header));
        editor.push(header, Instruction::branch(after_header));
        if let Some(&end) = first.last() {
            editor.set_operand(editor.terminator(end), 0, after_first);
            let (old, new) = (editor.label(header), editor.label(end));
            editor.replace_uses(old, new, |module, site| {
                module.op(site.user) == Op::Phi && module.block_of(site.user) == second.first().copied()
            });
        }

        // Only the blocks that were dead to begin with pass that on.
        let mut dead = Vec::new();
        for wrapper in plan.wrappers {
            if facts.is_in_dead_block(editor, wrapper.inst) {
                let ids = wrapper.ids;
                let alternative = Some(ids.alternative_block_id).filter(|_| wrapper.has_result);
                dead.extend([ids.execute_block_id, ids.merge_block_id].into_iter().chain(alternative));
            }
            wrapper.wrap(editor, facts, condition);
        }
        dead.into_iter().for_each(|label| _ = facts.mark_dead(editor, Id(label)));
    }

    fn fresh_ids(&self) -> FreshIds {
        let wrappers = self.side_effect_wrapper_info.iter().flat_map(SideEffectWrapperInfo::ids);
        fresh_ids(self.selector_ids().into_iter().chain(wrappers))
    }

    fn completed(&self, plan: &Plan) -> Self {
        // No record can ask for an `OpUndef` as its placeholder.
        let is_expressible = |wrapper: &&Wrapper| wrapper.ids.value_to_copy_id != 0 || !wrapper.has_result;
        let records = plan.wrappers.iter().filter(is_expressible).map(|wrapper| wrapper.ids);
        Self { side_effect_wrapper_info: records.collect(), ..*self }
    }
}

impl FlattenConditionalBranch {
    /// For vectors of 2, 3 and 4 lanes.
    fn selector_ids(&self) -> [u32; 3] {
        [self.fresh_id_for_bvec2_selector, self.fresh_id_for_bvec3_selector, self.fresh_id_for_bvec4_selector]
    }

    /// The first record for each instruction, checked, and sorted by instruction.
    fn records(&self, module: &Module) -> Result<Vec<(Inst, &SideEffectWrapperInfo)>, Skip> {
        let all = self.side_effect_wrapper_info.iter();
        let mut records: Vec<_> = all.filter_map(|ids| Some((module.find(ids.instruction).ok()?, ids))).collect();
        records.sort_by_key(|&(inst, _)| inst);
        records.dedup_by_key(|&mut (inst, _)| inst);
        let mut fresh: Vec<u32> = self.selector_ids().into_iter().filter(|&id| id != 0).collect();
        for &(inst, ids) in &records {
            let has_result = needs_placeholder(module, inst);
            fresh.extend(&ids.ids()[..if has_result { 5 } else { 2 }]);
            if has_result {
                let (_, ty) = module.need_available(ids.value_to_copy_id, inst)?;
                require(ty == module.result_type(inst), "a placeholder lacks the type of its instruction")?;
            }
        }
        module.all_fresh(fresh)?;
        Ok(records)
    }
}

impl SideEffectWrapperInfo {
    /// In the order in which overflow ids are drawn. The last three serve only an instruction with a result.
    fn ids(&self) -> [u32; 5] {
        let Self { merge_block_id, execute_block_id, actual_result_id, alternative_block_id, .. } = *self;
        [merge_block_id, execute_block_id, actual_result_id, alternative_block_id, self.placeholder_result_id]
    }
}

fn overflow_record(
    module: &Module,
    facts: &Facts,
    inst: Inst,
    notes: &mut Notes,
) -> Result<SideEffectWrapperInfo, Skip> {
    let mut next = || notes.overflow_id(module).map(|fresh| fresh.id().0);
    let mut ids = SideEffectWrapperInfo { instruction: module.describe(inst), ..Default::default() };
    (ids.merge_block_id, ids.execute_block_id) = (next()?, next()?);
    if needs_placeholder(module, inst) {
        (ids.actual_result_id, ids.alternative_block_id, ids.placeholder_result_id) = (next()?, next()?, next()?);
        let zero = |relevance| module.find_zero(facts, module.result_type(inst), relevance);
        ids.value_to_copy_id = zero(Relevance::Irrelevant).or_else(|| zero(Relevance::Relevant)).unwrap_or_default().0;
    }
    Ok(ids)
}

/// Whether an instruction of an arm may run only when that arm is taken.
pub(crate) fn needs_wrapper(module: &Module, inst: Inst) -> bool {
    !module.op(inst).is_pure() && !matches!(module.op(inst), Op::Phi | Op::Branch)
}

/// Whether a wrapped instruction has a result, for which something must stand in when it does not run.
pub(crate) fn needs_placeholder(module: &Module, inst: Inst) -> bool {
    !matches!(module.shape(module.result_type(inst)), Type::Void | Type::NotAType)
}

impl Diamond {
    /// The selection that `header` heads, if it can be flattened given the ids and types for that.
    pub fn find(module: &Module, facts: &Facts, header: Block, notes: &mut Notes) -> Result<Diamond, Skip> {
        let branch = module.terminator(header);
        let is_selection = module.op(branch) == Op::BranchConditional && !module.is_loop_header(header);
        let merge = module.merge_block(header).filter(|_| is_selection).or_skip("the block does not head an if")?;
        let condition = module.operand(branch, 0);
        require(!facts.is_irrelevant(module, condition), "the condition is irrelevant")?;
        let is_closed = module.dominates(header, merge) && module.post_dominates(merge, header);
        require(is_closed, "the selection has another way in or out")?;
        let (if_true, convergence) = follow_arm(module, header, module.need_block(module.word(branch, 1))?)?;
        let (if_false, other_end) = follow_arm(module, header, module.need_block(module.word(branch, 2))?)?;
        require(convergence == other_end, "the arms do not meet")?;
        let diamond = Diamond { header, condition, arms: [if_true, if_false], convergence };

        let is_dead = facts.is_dead(module, header);
        require(is_dead || !diamond.blocks().any(|block| facts.is_dead(module, block)), "an arm is dead")?;
        for inst in diamond.code(module) {
            let id = module.result(inst);
            require(!facts.synonyms.mentions(id), "a value in an arm has synonyms")?;
            if needs_wrapper(module, inst) {
                require(can_be_wrapped(module, inst), "an arm has an instruction that cannot be wrapped")?;
                notes.obey(module.is_insertable_before(inst), Rule::ForbiddenPosition)?;
                if needs_placeholder(module, inst) {
                    obey_selectable(module, module.result_type(inst), notes)?;
                    notes.obey(!module.is_decorated(id), Rule::LostDecoration)?;
                }
            } else if module.op(inst).is_pure() && !is_dead {
                notes.obey(module.is_speculatable(facts, inst), Rule::Speculation)?;
            }
        }
        for ty in module.phis(convergence).map(|phi| module.result_type(phi)) {
            let is_composite = matches!(module.op_of(ty), Op::TypeMatrix | Op::TypeArray | Op::TypeStruct);
            let is_allowed =
                if is_composite { module.version() >= Version::V1_4 } else { module.shape(ty) != Type::Opaque };
            require(is_allowed, "no select can have the type of a phi")?;
        }
        notes.obey(diamond.has_no_other_edges(module, merge), Rule::BrokenStructure)?;
        Ok(diamond)
    }

    /// The instructions of both arms.
    pub fn code(&self, module: &Module) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| module.body(block))
    }

    /// The phis where the arms meet.
    pub fn phis(&self, module: &Module) -> impl Iterator<Item = Inst> {
        module.phis(self.convergence)
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.arms.iter().flatten().copied()
    }

    fn has_arms(&self) -> bool {
        self.blocks().next().is_some()
    }

    /// Whether nothing else enters the arms or feeds the phis, and nothing after them relies on the merge instruction.
    fn has_no_other_edges(&self, module: &Module, merge: Block) -> bool {
        let has_break = || match module.predecessors(merge)[..] {
            [source] => module.branch_target(source).is_none(),
            _ => true,
        };
        self.blocks().all(|block| module.predecessors(block).len() == 1)
            && (!self.has_arms() || self.phis(module).all(|phi| module.phi_pairs(phi).len() == 2))
            && (self.convergence == merge || !has_break())
    }
}

/// The chain of blocks from `start` up to the first that post-dominates the header, and that block.
fn follow_arm(module: &Module, header: Block, start: Block) -> Result<(Blocks, Block), Skip> {
    let mut arm = Blocks::new();
    let chain = successors(Some(start), |&block| module.branch_target(block));
    for block in chain.take(module.blocks_ever(module.owner(header))) {
        let is_inside = Some(block) == module.merge_block(header) || module.nesting(block).construct == Some(header);
        require(is_inside, "an arm leaves the selection")?;
        if module.post_dominates(block, header) {
            return Ok((arm, block));
        }
        require(module.merge_instruction(block).is_none(), "an arm holds a construct")?;
        arm.push(block);
    }
    Err(Skip::Unmet("an arm branches"))
}

fn can_be_wrapped(module: &Module, inst: Inst) -> bool {
    let id = module.result(inst);
    match (module.op(inst), module.op_of(module.result_type(inst))) {
        (Op::ControlBarrier | Op::MemoryBarrier | Op::MemoryNamedBarrier | Op::NamedBarrierInitialize, _)
        | (Op::SampledImage, _)
        | (Op::Load, Op::TypeSampledImage) => false,
        (_, Op::TypeVoid) => module.uses(id).chain(module.notes(id)).next().is_none(),
        _ => true,
    }
}

impl Plan {
    fn plan_selects(&mut self, module: &Module, selector_ids: [u32; 3]) -> Result<(), Skip> {
        let Diamond { header, condition, ref arms, .. } = self.diamond;
        let mut selector_types = [None; 3];
        for phi in self.diamond.phis(module) {
            let lanes = module.lanes(module.result_type(phi)).1;
            let slot = (lanes as usize).wrapping_sub(2);
            let selector = match selector_ids.get(slot) {
                Some(&id) if id != 0 => {
                    let ty = module.find_lanes_type(module.type_of(condition), lanes);
                    selector_types[slot] = Some(ty.or_skip("the type of a selector is not declared")?);
                    Id(id)
                }
                _ if lanes == 1 || module.version() >= Version::V1_4 => condition,
                _ => return Err(Skip::Unmet("a vector needs a selector")),
            };
            if self.diamond.has_arms() {
                let value = |arm: &Blocks| value_from(module, phi, arm.last().copied().unwrap_or(header));
                let (if_true, if_false) = value(&arms[0]).zip(value(&arms[1])).or_skip("a phi lacks an arm")?;
                self.selects.push((phi, operands![selector, if_true, if_false]));
            }
        }
        for ((lanes, id), ty) in (2..).zip(selector_ids).zip(selector_types).filter(|_| !self.selects.is_empty()) {
            let conditions = Operands::from_elem(condition.0, lanes);
            self.selectors.extend(ty.map(|ty| Instruction::value(Op::CompositeConstruct, ty, Id(id), conditions)));
        }
        Ok(())
    }
}

impl Wrapper {
    fn wrap(self, editor: &mut Editor, facts: &mut Facts, condition: Id) {
        let [merge_label, execute_label, actual, alternative_label, placeholder] = self.ids.ids().map(Id);
        let block = editor.block_of(self.inst).expect("a wrapped instruction is in an arm");
        let merge = editor.split_before(self.inst, merge_label);
        let execute = editor.add_block_before(merge, execute_label);
        editor.move_to(self.inst, Position::Last(execute));
        editor.push(execute, Instruction::branch(merge_label));

        let mut bypass = merge_label;
        if self.has_result {
            let (ty, result) = (editor.result_type(self.inst), editor.result(self.inst));
            let (op, operands) = match self.ids.value_to_copy_id {
                0 => (Op::Undef, operands![]),
                value => (Op::CopyObject, operands![value]),
            };
            let alternative = editor.add_block_before(merge, alternative_label);
            editor.push(alternative, Instruction::value(op, ty, placeholder, operands));
            editor.push(alternative, Instruction::branch(merge_label));
            editor.set_result(self.inst, actual);
            let pairs = operands![actual, execute_label, placeholder, alternative_label];
            editor.insert(Position::First(merge), Instruction::value(Op::Phi, ty, result, pairs));
            facts.mark_irrelevant(editor, placeholder);
            bypass = alternative_label;
        }
        editor.push(block, selection_merge(merge_label));
        editor.push(block, branch_when(condition, self.runs_when, execute_label, bypass));
    }
}
