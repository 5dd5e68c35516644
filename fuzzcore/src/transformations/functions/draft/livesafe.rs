//! The rewriting that makes an added function livesafe: loop limiters, returns for kills, and clamps on indices.

use rustc_hash::FxHashMap;

use super::Draft;
use super::typing::indexed_type;
use super::validity::Flow;
use crate::log::{AddFunction, LoopLimiterInfo, UInt32Pair};
use crate::transformations::prelude::*;

/// Changes to a draft, by the positions that its instructions had.
#[derive(Default)]
pub(in super::super) struct Rewriting {
    insertions: Vec<(usize, Instruction)>,
    replacements: Vec<(usize, Instruction)>,
    pub largest_id: Id,
    pub adds_edges: bool,
}

impl Rewriting {
    pub fn applied_to(mut self, mut code: Vec<Instruction>) -> Vec<Instruction> {
        for (position, instruction) in self.replacements {
            code[position] = instruction;
        }
        self.insertions.sort_by_key(|&(position, _)| position);
        let mut rewritten = Vec::with_capacity(code.len() + self.insertions.len());
        let mut insertions = self.insertions.into_iter().peekable();
        for (position, instruction) in code.into_iter().enumerate() {
            while let Some((_, inserted)) = insertions.next_if(|&(before, _)| before == position) {
                rewritten.push(inserted);
            }
            rewritten.push(instruction);
        }
        rewritten
    }

    fn insert(&mut self, before: usize, op: Op, ty: Id, result: u32, operands: Operands) {
        self.insertions.push((before, Instruction::value(op, ty, Id(result), operands)));
    }

    fn replace_operands(&mut self, position: usize, old: &Instruction, operands: Operands) {
        self.replacements.push((position, Instruction::value(old.op, old.ty, old.result, operands)));
    }
}

/// One counter serves all the loops of a function.
struct Limiter {
    variable: Id,
    bool_type: Id,
    counter_type: Id,
    one: Id,
    limit: Id,
}

/// Of several records for one id, the first counts.
fn by_id<T>(records: &[T], id: impl Fn(&T) -> u32) -> FxHashMap<Id, &T> {
    records.iter().rev().map(|record| (Id(id(record)), record)).collect()
}

impl Draft<'_> {
    pub fn make_livesafe(
        &self,
        flow: &Flow,
        entry: &AddFunction,
        facts: &Facts,
        notes: &mut Notes,
    ) -> Result<Rewriting, Skip> {
        let (module, mut rewriting) = (self.module, Rewriting::default());
        let is_header = |&block: &usize| self.merge_instruction(block).is_some_and(|merge| merge.op == Op::LoopMerge);
        let mut headers = (0..self.blocks.len()).filter(is_header).peekable();
        if headers.peek().is_some() {
            let limiter = self.add_limiter(entry, &mut rewriting)?;
            let is_fixed = !facts.is_recorded_irrelevant(limiter.one) && !facts.is_recorded_irrelevant(limiter.limit);
            notes.obey(is_fixed, Rule::BrokenClamp)?;
            let records = by_id(&entry.loop_limiter_info, |record| record.loop_header_id);
            for header in headers {
                let record = records.get(&self.label(header)).copied();
                self.limit_loop(flow, header, record, &limiter, notes, &mut rewriting)?;
            }
        }
        let records = by_id(&entry.access_chain_clamping_info, |record| record.access_chain_id);
        for (position, instruction) in self.code.iter().enumerate() {
            match instruction.op {
                Op::Kill | Op::Unreachable => rewriting.replacements.push((position, self.need_return(entry)?)),
                Op::FunctionCall => {
                    let callee = module.need_function(instruction.operand(0).0)?;
                    require(facts.is_livesafe(module, callee), "a callee is not livesafe")?;
                }
                op if op.is_access_chain() => {
                    let pairs = records.get(&instruction.result).map(|record| &record.compare_and_select_ids[..]);
                    self.clamp(position, pairs, facts, notes, &mut rewriting)?;
                }
                _ => {}
            }
        }
        if rewriting.replacements.iter().any(|(_, instruction)| instruction.op == Op::ReturnValue) {
            let value = Id(entry.kill_unreachable_return_value_id);
            notes.obey(module.is_defined(facts, value), Rule::UndefinedValue)?;
        }
        Ok(rewriting)
    }

    fn add_limiter(&self, entry: &AddFunction, rewriting: &mut Rewriting) -> Result<Limiter, Skip> {
        let (module, limit) = (self.module, Id(entry.loop_limit_constant_id));
        let is_word =
            module.op_of(limit) == Op::Constant && module.int(module.type_of(limit)).is_some_and(|int| int.width == 32);
        require(is_word, "the loop limit is not a 32-bit integer constant")?;
        let variable = module.fresh(entry.loop_limiter_variable_id)?.id();
        let declared = || {
            let counter_type = module.find_int_type(Int::U32)?;
            let (zero, one) =
                (module.find_any_constant(counter_type, &[0])?, module.find_any_constant(counter_type, &[1])?);
            let pointer_type = module.find_last_pointer_type(StorageClass::Function, counter_type)?;
            Some((
                Limiter { variable, bool_type: module.find_bool_type()?, counter_type, one, limit },
                pointer_type,
                zero,
            ))
        };
        let (limiter, pointer_type, zero) = declared().or_skip("a type or constant for the loop limiter is missing")?;
        let words = operands![StorageClass::Function, zero];
        rewriting.insert(self.blocks[0].start + 1, Op::Variable, pointer_type, variable.0, words);
        Ok(limiter)
    }

    fn limit_loop(
        &self,
        flow: &Flow,
        header: usize,
        record: Option<&LoopLimiterInfo>,
        limiter: &Limiter,
        notes: &mut Notes,
        rewriting: &mut Rewriting,
    ) -> Result<(), Skip> {
        let mut predecessors = flow.predecessors.edges(header).iter().map(|&block| block as usize);
        let Some(latch) = predecessors.find(|&block| flow.dominators.dominates(header, block)) else {
            return Ok(());
        };
        let merge = self.merge_instruction(header).and_then(|merge| self.block(merge.operand(0)));
        let merge = merge.filter(|&merge| flow.dominators.dominates(header, merge)).or_skip("a loop never ends")?;
        let record = record.or_skip("a loop has no limiter ids")?;
        let LoopLimiterInfo { load_id, increment_id, compare_id, logical_op_id, .. } = *record;
        rewriting.largest_id =
            [load_id, increment_id, compare_id, logical_op_id].map(Id).into_iter().fold(rewriting.largest_id, Id::max);

        let (branch, last) = (self.terminator(latch), self.blocks[latch].end - 1);
        let end = last - usize::from(self.merge_instruction(latch).is_some());
        let Limiter { variable, bool_type, counter_type, one, limit } = *limiter;
        let leaves_when_true = branch.op == Op::Branch || branch.operand(1) == self.label(merge);
        let (comparison, combination) =
            if leaves_when_true { (Op::UGreaterThanEqual, Op::LogicalOr) } else { (Op::ULessThan, Op::LogicalAnd) };
        rewriting.insert(end, Op::Load, counter_type, load_id, operands![variable]);
        rewriting.insert(end, Op::IAdd, counter_type, increment_id, operands![load_id, one]);
        rewriting.insert(end, Op::Store, Id::NONE, Id::NONE.0, operands![variable, increment_id]);
        rewriting.insert(end, comparison, bool_type, compare_id, operands![load_id, limit]);
        if branch.op == Op::Branch {
            let words = operands![compare_id, self.label(merge), self.label(header)];
            rewriting.replacements.push((last, Instruction::effect(Op::BranchConditional, words)));
            return self.add_edge(latch, merge, &record.phi_id, rewriting);
        }
        require(branch.op == Op::BranchConditional, "a back edge comes from a switch")?;
        notes.obey(leaves_when_true || branch.operand(2) == self.label(merge), Rule::EffectfulLivesafe)?;
        rewriting.insert(end, combination, bool_type, logical_op_id, operands![branch.operand(0), compare_id]);
        let mut words = branch.operands.clone();
        words[0] = logical_op_id;
        rewriting.replace_operands(last, branch, words);
        Ok(())
    }

    /// Validating the result shows whether the values suit the edge.
    fn add_edge(&self, from: usize, to: usize, values: &[u32], rewriting: &mut Rewriting) -> Result<(), Skip> {
        let phis = (self.blocks[to].start + 1..).take_while(|&position| self.code[position].op == Op::Phi);
        for (index, position) in phis.enumerate() {
            let mut words = self.code[position].operands.clone();
            words.extend([*values.get(index).or_skip("a phi has no value for a new edge")?, self.label(from).0]);
            rewriting.replace_operands(position, &self.code[position], words);
        }
        rewriting.adds_edges = true;
        Ok(())
    }

    fn need_return(&self, entry: &AddFunction) -> Result<Instruction, Skip> {
        let (ty, value) = (self.code[0].ty, Id(entry.kill_unreachable_return_value_id));
        if self.module.shape(ty) == Type::Void {
            return Ok(Instruction::effect(Op::Return, operands![]));
        }
        let fits = self.module.def(value).is_some() && self.type_of(value) == ty;
        require(fits, "there is no value to return in place of a kill")?;
        Ok(Instruction::effect(Op::ReturnValue, operands![value]))
    }

    fn clamp(
        &self,
        position: usize,
        pairs: Option<&[UInt32Pair]>,
        facts: &Facts,
        notes: &mut Notes,
        rewriting: &mut Rewriting,
    ) -> Result<(), Skip> {
        let (module, chain) = (self.module, &self.code[position]);
        let pairs =
            pairs.filter(|pairs| pairs.len() + 1 == chain.operands.len()).or_skip("a chain lacks clamping ids")?;
        let mut ty = module.pointer(self.type_of(chain.operand(0))).map_or(Id::NONE, |base| base.pointee);
        let mut words = chain.operands.clone();
        for (word, pair) in words[1..].iter_mut().zip(pairs) {
            let (index, size) = (Id(*word), module.component_count(ty));
            notes.obey(size.is_some(), Rule::UnclampedRuntimeArray)?;
            ty = indexed_type(module, ty, index).unwrap_or(Id::NONE);
            let size = size.unwrap_or(0);
            if module.constant_bits(index).is_some_and(|value| value < size.into())
                && module.op_of(index) == Op::Constant
            {
                continue;
            }
            let index_type = self.type_of(index);
            let last = module.find_any_constant(index_type, &[size.wrapping_sub(1)]);
            let (bool_type, last) =
                module.find_bool_type().zip(last).or_skip("the bound of a clamp is not declared")?;
            notes.obey(!facts.is_recorded_irrelevant(last), Rule::BrokenClamp)?;
            rewriting.insert(position, Op::ULessThanEqual, bool_type, pair.first, operands![index, last]);
            rewriting.insert(position, Op::Select, index_type, pair.second, operands![pair.first, index, last]);
            *word = pair.second;
        }
        rewriting.replace_operands(position, chain, words);
        Ok(())
    }
}
