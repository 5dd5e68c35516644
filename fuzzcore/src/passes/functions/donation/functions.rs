//! Turns a donor's template into an `add_function` entry.

use super::Donation;
use crate::donors::{Line, Operand, Template};
use crate::generator::MAX_LOOP_LIMIT;
use crate::log::{AccessChainClampingInfo, AddFunction, Instruction, InstructionOperand, LoopLimiterInfo, UInt32Pair};
use crate::passes::prelude::*;

impl Donation<'_> {
    pub(super) fn add_dead(&mut self, g: &mut Generator, template: &Template) -> Option<Id> {
        let (instruction, first_id) = self.instantiate(g, template)?;
        g.apply(AddFunction { instruction, ..AddFunction::default() }).map(|()| Id(first_id))
    }

    pub(super) fn add_livesafe(&mut self, g: &mut Generator, template: &Template) -> Option<Id> {
        let is_vetted = |&callee: &usize| {
            g.module().function(self.functions[callee]).is_some_and(|func| g.facts().is_vetted(g.module(), func))
        };
        if !template.callees.iter().all(is_vetted) {
            return None;
        }
        let mut entry = AddFunction { is_livesafe: true, ..AddFunction::default() };
        template.livesafe_needs.iter().try_for_each(|&key| self.global(g, key).map(drop))?;
        if let Some(value) = template.returned_for_kill {
            entry.kill_unreachable_return_value_id = self.global(g, value)?.0;
        }
        if !template.loops.is_empty() {
            entry.loop_limit_constant_id = g.int_constant(Int::U32, g.random().within(1..=MAX_LOOP_LIMIT) as u64)?.0;
        }
        let (instructions, first_id) = self.instantiate(g, template)?;
        entry.loop_limiter_variable_id = g.fresh();
        for (header, phi_values) in &template.loops {
            entry.loop_limiter_info.push(LoopLimiterInfo {
                loop_header_id: first_id + header,
                load_id: g.fresh(),
                increment_id: g.fresh(),
                compare_id: g.fresh(),
                logical_op_id: g.fresh(),
                phi_id: phi_values.iter().map(|&key| self.global(g, key).map(|id| id.0)).collect::<Option<_>>()?,
            });
        }
        let chains = template.lines.iter().filter(|line| line.op.is_access_chain());
        let clamping = |chain: &Line| {
            let pairs = chain.operands[1..].iter().map(|_| UInt32Pair { first: g.fresh(), second: g.fresh() });
            Some(AccessChainClampingInfo {
                access_chain_id: first_id + chain.result?,
                compare_and_select_ids: pairs.collect(),
            })
        };
        entry.access_chain_clamping_info = chains.filter_map(clamping).collect();
        entry.instruction = instructions;
        g.apply(entry).map(|()| Id(first_id))
    }

    /// The instructions, and the first of their ids, which is that of the function.
    fn instantiate(&mut self, g: &mut Generator, template: &Template) -> Option<(Vec<Instruction>, u32)> {
        let first_id = g.fresh_run(template.locals);
        let mut instructions = Vec::with_capacity(template.lines.len());
        for line in &template.lines {
            instructions.push(self.instruction(g, line, first_id)?);
        }
        Some((instructions, first_id))
    }

    fn instruction(&mut self, g: &mut Generator, line: &Line, first_id: u32) -> Option<Instruction> {
        let ty = line.ty.map_or(Some(Id::NONE), |ty| self.global(g, ty))?;
        let mut instruction = Instruction {
            opcode: line.op as u32,
            result_type_id: ty.0,
            result_id: line.result.map_or(0, |local| first_id + local),
            input_operand: Vec::with_capacity(line.operands.len()),
        };
        let operands = &mut instruction.input_operand;
        for &operand in &line.operands {
            match operand {
                Operand::Local(local) => operands.push(InstructionOperand::id(Id(first_id + local))),
                Operand::Global(key) => operands.push(InstructionOperand::id(self.global(g, key)?)),
                Operand::Callee(piece) => operands.push(InstructionOperand::id(self.functions[piece])),
                Operand::Literal(word) => operands.push(InstructionOperand::literal(word)),
                Operand::Continuation(word) => operands.last_mut()?.operand_data.push(word),
                Operand::Glsl => {
                    let Some(import) = g.module().preamble().glsl_import() else {
                        // No kind adds an import.
                        let input_operand = vec![InstructionOperand::id(g.zero(ty, Relevance::Irrelevant)?)];
                        return Some(Instruction { opcode: Op::CopyObject as u32, input_operand, ..instruction });
                    };
                    operands.push(InstructionOperand::id(import));
                }
            }
        }
        Some(instruction)
    }
}
