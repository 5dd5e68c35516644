//! The edits that make an added function smaller. They need not keep it valid: replay refuses one that is not.

use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Id, Op, OpClass};
use crate::log::{AddFunction, Instruction, InstructionOperand};

/// For each type that has one, a constant that is declared before the function.
pub(super) type Constants = FxHashMap<Id, Id>;

#[derive(Clone, Copy)]
pub(super) enum Cut {
    /// A header branches straight to its merge block.
    Bypass,
    /// A construct loses its branches, and keeps its other instructions in one block.
    Straighten,
    /// An if becomes the arm that this operand of its branch names.
    Take(usize),
    /// An instruction goes, and its uses get one of its operands or a constant.
    Remove,
    /// A block joins the one before it.
    Join,
}

impl Cut {
    /// Those that remove the most come first.
    pub const ALL: [Cut; 6] = [Cut::Bypass, Cut::Straighten, Cut::Take(1), Cut::Take(2), Cut::Remove, Cut::Join];

    /// The positions of the instructions where the cut can be tried, in the order to try them.
    pub fn sites(self, function: &AddFunction) -> Vec<usize> {
        let code = &function.instruction;
        let op_at = |position: usize| code.get(position).map_or(Op::Nop, op);
        let is_site = |&position: &usize| match (self, op_at(position)) {
            (Cut::Bypass | Cut::Straighten, here) => here.is_merge(),
            (Cut::Take(_), here) => here == Op::SelectionMerge && op_at(position + 1) == Op::BranchConditional,
            (Cut::Remove, Op::Label | Op::FunctionParameter | Op::FunctionEnd) => false,
            (Cut::Remove, here) => !here.is_merge() && !here.is_terminator(),
            (Cut::Join, here) => {
                here == Op::Branch
                    && !op_at(position - 1).is_merge()
                    && op_at(position + 2) != Op::Phi
                    && code
                        .get(position + 1)
                        .is_some_and(|next| Some(Id(next.result_id)) == ids(&code[position]).next())
            }
        };
        // Outer constructs come before inner ones, and uses go before their definitions.
        match self {
            Cut::Bypass | Cut::Straighten | Cut::Take(_) => (1..code.len()).filter(is_site).collect(),
            Cut::Remove | Cut::Join => (1..code.len()).rev().filter(is_site).collect(),
        }
    }

    pub fn apply(self, function: &AddFunction, sites: &[usize], constants: &Constants) -> AddFunction {
        let mut function = function.clone();
        let mut body = Body::new(std::mem::take(&mut function.instruction), constants);
        for &site in sites {
            match self {
                Cut::Bypass => body.branch_instead(site, (site, 0)),
                Cut::Straighten => body.straighten(site),
                Cut::Take(arm) => body.branch_instead(site, (site + 1, arm)),
                Cut::Remove => body.remove(site),
                Cut::Join => body.join(site),
            }
        }
        function.instruction = body.finish();
        let defined: FxHashSet<u32> = function.instruction.iter().map(|instruction| instruction.result_id).collect();
        function.loop_limiter_info.retain(|record| defined.contains(&record.loop_header_id));
        function.access_chain_clamping_info.retain(|record| defined.contains(&record.access_chain_id));
        function
    }
}

fn op(instruction: &Instruction) -> Op {
    Op::from_u32(instruction.opcode).unwrap_or(Op::Nop)
}

fn ids(instruction: &Instruction) -> impl Iterator<Item = Id> {
    instruction.input_operand.iter().filter_map(InstructionOperand::as_id)
}

fn branch(target: Id) -> Instruction {
    Instruction {
        opcode: Op::Branch as u32,
        input_operand: vec![InstructionOperand::id(target)],
        ..Instruction::default()
    }
}

/// A function that is being cut. An instruction that goes leaves an `OpNop`, so that positions hold.
struct Body<'a> {
    code: Vec<Instruction>,
    constants: &'a Constants,
    /// Of the function's own results.
    types: FxHashMap<Id, Id>,
    uses: FxHashMap<Id, usize>,
    stand_ins: FxHashMap<Id, Id>,
}

impl<'a> Body<'a> {
    fn new(code: Vec<Instruction>, constants: &'a Constants) -> Self {
        let types =
            code.iter().map(|instruction| (Id(instruction.result_id), Id(instruction.result_type_id))).collect();
        let mut uses = FxHashMap::default();
        for instruction in &code {
            let is_parent = |index: usize| op(instruction) == Op::Phi && index % 2 == 1;
            let used = ids(instruction).enumerate().filter(|&(index, _)| !is_parent(index));
            used.for_each(|(_, id)| *uses.entry(id).or_default() += 1);
        }
        Body { code, constants, types, uses, stand_ins: FxHashMap::default() }
    }

    /// Makes the header whose merge instruction is at `merge` a plain block. `target` is a position and an operand.
    fn branch_instead(&mut self, merge: usize, (position, operand): (usize, usize)) {
        let target = ids(&self.code[position]).nth(operand).unwrap_or(Id::NONE);
        self.code[merge] = Instruction::default();
        self.code[merge + 1] = branch(target);
    }

    /// Layout order puts definitions before their uses, so the instructions can stay in it.
    fn straighten(&mut self, merge: usize) {
        let Some(label) = ids(&self.code[merge]).next() else {
            // A construct around this one has been straightened.
            return;
        };
        let Some(end) = (merge..self.code.len()).find(|&position| self.code[position].result_id == label.0) else {
            return;
        };
        for position in merge..end {
            let op = op(&self.code[position]);
            if op.is_merge() || op.is_terminator() || matches!(op, Op::Label | Op::Phi) {
                self.discard(position);
            }
        }
        self.code[end - 1] = branch(label);
    }

    fn remove(&mut self, position: usize) {
        let instruction = &self.code[position];
        let (id, ty) = (Id(instruction.result_id), Id(instruction.result_type_id));
        let uses = self.uses.get(&id).copied().unwrap_or(0);
        if uses > 0 {
            // A value that enters a phi on one of several edges is not available after it.
            let operands_dominate = op(instruction) != Op::Phi || instruction.input_operand.len() == 2;
            let alike = ids(instruction).find(|operand| operands_dominate && self.types.get(operand) == Some(&ty));
            let Some(stand_in) = alike.or(self.constants.get(&ty).copied()) else {
                return;
            };
            *self.uses.entry(stand_in).or_default() += uses;
            self.stand_ins.insert(id, stand_in);
        }
        for operand in ids(&std::mem::take(&mut self.code[position])) {
            self.uses.entry(operand).and_modify(|uses| *uses = uses.saturating_sub(1));
        }
    }

    fn join(&mut self, position: usize) {
        let label = Id(self.code[position + 1].result_id);
        let earlier = self.code[..position].iter().rfind(|instruction| op(instruction) == Op::Label);
        if let Some(earlier) = earlier.filter(|_| self.uses.get(&label) == Some(&1)) {
            self.stand_ins.insert(label, Id(earlier.result_id));
            self.code[position..=position + 1].fill(Instruction::default());
        }
    }

    fn finish(mut self) -> Vec<Instruction> {
        self.code.retain(|instruction| op(instruction) != Op::Nop);
        self.substitute();
        self.remove_unreachable_blocks();
        self.mend_phis();
        self.code.retain(|instruction| op(instruction) != Op::Nop);
        self.substitute();
        self.code
    }

    fn substitute(&mut self) {
        let stand_ins = &self.stand_ins;
        for operand in self.code.iter_mut().flat_map(|instruction| &mut instruction.input_operand) {
            // In unreachable code, stand-ins may form a cycle.
            let chain = successors(operand.as_id(), |id| stand_ins.get(id).copied()).take(stand_ins.len() + 1);
            if let Some(id) = chain.last() {
                operand.operand_data[0] = id.0;
            }
        }
    }

    /// Takes an instruction out. Its uses get a constant if there is one.
    fn discard(&mut self, position: usize) {
        let instruction = std::mem::take(&mut self.code[position]);
        let constant = self.constants.get(&Id(instruction.result_type_id));
        self.stand_ins.extend(constant.map(|&constant| (Id(instruction.result_id), constant)));
    }

    /// Each instruction's position, with the label of its block.
    fn positions(&self) -> Vec<(usize, Id)> {
        let mut label = Id::NONE;
        let labelled = self.code.iter().enumerate().map(|(position, instruction)| {
            match op(instruction) {
                Op::Label => label = Id(instruction.result_id),
                Op::FunctionEnd => label = Id::NONE,
                _ => {}
            }
            (position, label)
        });
        labelled.filter(|&(_, label)| label.is_some()).collect()
    }

    /// For each id that such an instruction names, the blocks that hold those instructions.
    fn namers(&self, is_counted: impl Fn(Op) -> bool) -> FxHashMap<Id, Vec<Id>> {
        let mut namers: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
        for (position, block) in
            self.positions().into_iter().filter(|&(position, _)| is_counted(op(&self.code[position])))
        {
            ids(&self.code[position]).for_each(|named| namers.entry(named).or_default().push(block));
        }
        namers.values_mut().for_each(Vec::dedup);
        namers
    }

    /// A merge block or continue target stays as long as its header does.
    fn remove_unreachable_blocks(&mut self) {
        let (positions, namers) = (self.positions(), self.namers(|op| op.is_terminator() || op.is_merge()));
        let mut reached: FxHashSet<Id> = positions.first().map(|&(_, entry)| entry).into_iter().collect();
        let mut known = 0;
        while std::mem::replace(&mut known, reached.len()) < reached.len() {
            for &(_, block) in &positions {
                if namers.get(&block).is_some_and(|sources| sources.iter().any(|source| reached.contains(source))) {
                    reached.insert(block);
                }
            }
        }
        positions
            .into_iter()
            .filter(|(_, block)| !reached.contains(block))
            .for_each(|(position, _)| self.discard(position));
    }

    fn mend_phis(&mut self) {
        let predecessors = self.namers(Op::is_terminator);
        for (position, block) in self.positions() {
            let phi = &mut self.code[position];
            if op(phi) != Op::Phi {
                continue;
            }
            let Some(predecessors) = predecessors.get(&block) else {
                self.discard(position);
                continue;
            };
            let old: Vec<Id> = ids(phi).collect();
            let kept =
                old.chunks_exact(2).filter(|pair| predecessors.contains(&pair[1])).map(|pair| [pair[0], pair[1]]);
            let constant = self.constants.get(&Id(phi.result_type_id)).copied().unwrap_or(Id::NONE);
            let new = predecessors.iter().filter(|parent| !old.contains(parent)).map(|&parent| [constant, parent]);
            phi.input_operand = kept.chain(new).flatten().map(InstructionOperand::id).collect();
        }
    }
}
