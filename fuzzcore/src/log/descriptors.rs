//! How an entry points at an instruction or an operand, in a way that outlives the removal of other entries.

use super::{IdUseDescriptor, InstructionDescriptor};
use crate::ir::{Id, Inst, Module, Op, Slot, Use};
use crate::transformations::Skip;

impl Module {
    /// The instruction that a descriptor names. It is always in a block.
    pub(crate) fn find(&self, descriptor: Option<InstructionDescriptor>) -> Result<Inst, Skip> {
        let search = || {
            let descriptor = descriptor?;
            let base = self.def(Id(descriptor.base_instruction_result_id))?;
            let block = self.block_of(base)?;
            let start = if self.op(base) == Op::Label { self.first(block) } else { base };
            let mut matches =
                self.onward(start).filter(|&inst| self.opcode(inst) == descriptor.target_instruction_opcode);
            matches.nth(descriptor.num_opcodes_to_ignore as usize)
        };
        search().ok_or(Skip::NoSuchInstruction)
    }

    /// Names an instruction by the nearest result at or before it. `None` unless it is in a block.
    pub(crate) fn describe(&self, inst: Inst) -> Option<InstructionDescriptor> {
        let (block, opcode) = (self.block_of(inst)?, self.opcode(inst));
        let mut descriptor = InstructionDescriptor {
            base_instruction_result_id: self.label(block).0,
            target_instruction_opcode: opcode,
            num_opcodes_to_ignore: 0,
        };
        for earlier in [inst].into_iter().chain(self.preceding(inst)) {
            if self.result(earlier).is_some() {
                descriptor.base_instruction_result_id = self.result(earlier).0;
                break;
            }
            descriptor.num_opcodes_to_ignore += u32::from(earlier != inst && self.opcode(earlier) == opcode);
        }
        Some(descriptor)
    }

    /// The id operand that a descriptor names.
    pub(crate) fn find_use(&self, descriptor: Option<IdUseDescriptor>) -> Result<Use, Skip> {
        let descriptor = descriptor.ok_or(Skip::NoSuchInstruction)?;
        let user = self.find(descriptor.enclosing_instruction)?;
        let mut operands = self.slots(user).iter().enumerate().filter(|(_, slot)| **slot != Slot::Continuation);
        match operands.nth(descriptor.in_operand_index as usize) {
            Some((index, Slot::Id)) if self.word(user, index) == descriptor.id_of_interest => Ok(Use { user, index }),
            _ => Err(Skip::Unmet("that operand is not that id")),
        }
    }

    pub(crate) fn describe_use(&self, site: Use) -> Option<IdUseDescriptor> {
        let earlier = self.slots(site.user).iter().take(site.index);
        Some(IdUseDescriptor {
            id_of_interest: self.word(site.user, site.index),
            enclosing_instruction: Some(self.describe(site.user)?),
            in_operand_index: earlier.filter(|slot| **slot != Slot::Continuation).count() as u32,
        })
    }
}
