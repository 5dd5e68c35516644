//! What is notable in a module. Once that is reduced, its traits tell its bug from others.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::divergence::Divergence;
use super::workpiece::Workpiece;
use crate::analysis::{Int, Type};
use crate::ir::spirv::{FunctionControl, LoopControl, MemoryAccess, SelectionControl};
use crate::ir::{Decoration, Inst, Module, Op, OpClass, Section, StorageClass};

/// How much it says about a bug that a reduced module needs something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    /// Any shader needs it to compute something and show that.
    Plain,
    /// It is often left over from carrying a value to the output.
    Faint,
    /// It is part of many bugs.
    Common,
    /// A loop that invocations leave apart. What is common beside it is only the way in which they count their trips.
    Divergent,
    Rare,
    /// A reduction removes it unless it is the cause. Whatever else is left then only sets the scene.
    Decisive,
}

#[rustfmt::skip]
pub(super) fn weight(op: Op) -> Weight {
    match op {
        Op::Label | Op::Branch | Op::BranchConditional | Op::Return | Op::ReturnValue | Op::FunctionParameter
        | Op::Variable | Op::Load | Op::Store | Op::AccessChain | Op::IAdd | Op::FAdd | Op::BitwiseXor
        | Op::BitwiseAnd | Op::IEqual | Op::INotEqual | Op::ULessThan | Op::Bitcast | Op::CompositeExtract
        | Op::CompositeConstruct | Op::Unreachable => Weight::Plain,
        Op::Phi | Op::SelectionMerge | Op::Select | Op::CopyObject | Op::VectorShuffle | Op::FMul | Op::FDiv
        | Op::VectorTimesScalar | Op::UConvert | Op::SConvert | Op::Undef => Weight::Faint,
        _ if op.is_between(Op::ConvertFToU, Op::ConvertUToF) => Weight::Faint,
        _ if op.is_between(Op::Any, Op::All) || op.is_between(Op::LogicalEqual, Op::FUnordGreaterThanEqual) => Weight::Faint,
        Op::LoopMerge | Op::Switch | Op::FunctionCall | Op::IMul | Op::ISub | Op::FSub | Op::BitwiseOr | Op::Not
        | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::UMod | Op::CompositeInsert => Weight::Common,
        _ => Weight::Rare,
    }
}

/// The operations, control flow and sorts of memory that a module has, by how much they say.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Traits {
    #[serde(rename = "looping")]
    decisive: BTreeSet<String>,
    rare: BTreeSet<String>,
    #[serde(default)]
    divergent: BTreeSet<String>,
    common: BTreeSet<String>,
    faint: BTreeSet<String>,
}

impl Traits {
    pub fn of(module: &Module) -> Traits {
        let (mut traits, divergence) = (Traits::default(), Divergence::of(module));
        let code = module.functions().flat_map(|func| module.code(func).chain([module.function_def(func)]));
        for inst in module.section(Section::Annotations).chain(module.section(Section::Globals)).chain(code) {
            let own = [
                module.operation(inst),
                module.qualifier(inst),
                module.misreading(inst),
                divergence.looping(module, inst),
            ];
            for (weight, name) in own.into_iter().flatten().chain(module.notable_types(inst)) {
                match weight {
                    Weight::Decisive => traits.decisive.insert(name),
                    Weight::Rare => traits.rare.insert(name),
                    Weight::Divergent => traits.divergent.insert(name),
                    Weight::Common => traits.common.insert(name),
                    Weight::Faint => traits.faint.insert(name),
                    Weight::Plain => false,
                };
            }
        }
        traits
    }

    pub fn is_empty(&self) -> bool {
        self.telling().is_empty()
    }

    /// Whether it has something that few bugs need.
    pub fn is_distinctive(&self) -> bool {
        self.tier() < 2
    }

    /// The traits that say the most.
    pub fn telling(&self) -> &BTreeSet<String> {
        self.tiers()[self.tier()]
    }

    fn tiers(&self) -> [&BTreeSet<String>; 5] {
        [&self.decisive, &self.rare, &self.divergent, &self.common, &self.faint]
    }

    /// The first tier that has anything, or else the last.
    fn tier(&self) -> usize {
        self.tiers()[..4].iter().take_while(|tier| tier.is_empty()).count()
    }

    /// Whether a module with these traits could have the bug of one that was reduced to `reduced`.
    pub fn cover(&self, reduced: &Traits) -> bool {
        let has = |name| self.tiers().iter().any(|tier| tier.contains(name));
        reduced.telling().iter().all(has)
    }

    /// Whether two reduced modules are likely to show one bug. Each may have kept a little that the other did without.
    pub fn resemble(&self, other: &Traits) -> bool {
        let (ours, theirs) = (self.telling(), other.telling());
        let (shared, all) = (ours.intersection(theirs).count(), ours.union(theirs).count());
        let is_nested = shared == ours.len().min(theirs.len());
        self.tier() == other.tier()
            && shared > 0
            && (is_nested && (self.is_distinctive() || 2 * shared >= all) || 5 * shared >= 3 * all)
    }

    /// `module` with something plain in place of each of these rare operations, if it has any.
    pub fn removed_from(&self, module: &Module) -> Option<Module> {
        let (mut piece, divergence) = (Workpiece::new(module.clone(), None), Divergence::of(module));
        let is_ours = |found: Option<(Weight, String)>| {
            found.is_some_and(|(_, name)| self.is_distinctive() && self.telling().contains(&name))
        };
        let code = module.functions().flat_map(|func| module.code(func).chain([module.function_def(func)]));
        let mut any_removed = false;
        for inst in module.section(Section::Annotations).chain(code) {
            if !piece.holds(inst) {
                continue;
            }
            if is_ours(module.qualifier(inst)) {
                any_removed |= piece.drop_hint(inst).or_else(|| piece.discard(inst)).is_some();
            }
            if is_ours(divergence.looping(module, inst)) {
                any_removed |= piece.hoist_from_loops(inst).is_some();
            }
            if is_ours(module.misreading(inst)) {
                any_removed |= piece.align_signs(inst).is_some();
            } else if is_ours(module.operation(inst)) {
                let plain = piece.make_plain(inst, 0).or_else(|| piece.discard(inst)).or_else(|| piece.go_on(inst));
                let plain = plain.or_else(|| piece.drop_hint(inst));
                let removed = plain.or_else(|| piece.forward(inst, 0)).or_else(|| piece.make_constant(inst, 1));
                any_removed |= removed.or_else(|| piece.give_up(inst)).is_some();
            }
        }
        any_removed.then(|| piece.finish())
    }
}

impl fmt::Display for Traits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.telling().iter().map(String::as_str)).join(", "))
    }
}

impl Divergence<'_> {
    /// The part that an instruction has in a divergent loop.
    fn looping(&self, module: &Module, inst: Inst) -> Option<(Weight, String)> {
        let block = module.block_of(inst)?;
        match module.as_looping_read(inst) {
            Some(name) => self.is_in_divergent_loop(block).then(|| (Weight::Decisive, name.into())),
            None => (module.op(inst) == Op::LoopMerge && self.is_divergent_loop(block))
                .then(|| (Weight::Divergent, "a divergent loop".into())),
        }
    }
}

impl Module {
    fn operation(&self, inst: Inst) -> Option<(Weight, String)> {
        let op = self.op(inst);
        let name = match op {
            Op::ExtInst => format!("{:?}", self.glsl_op(inst)?),
            Op::SpecConstantOp => return Some((Weight::Rare, "OpSpecConstantOp".into())),
            _ if self.block_of(inst).is_none() => return None,
            Op::LoopMerge => "a loop".into(),
            Op::SelectionMerge => "a selection".into(),
            _ => format!("Op{op:?}"),
        };
        Some((weight(op), name))
    }

    fn misreading(&self, inst: Inst) -> Option<(Weight, String)> {
        self.misread_operand(inst).map(|_| (Weight::Decisive, "an operand of the other signedness".into()))
    }

    /// What an instruction would be in a loop, if its result may depend on which invocations are still going round.
    fn as_looping_read(&self, inst: Inst) -> Option<&'static str> {
        let (op, pointer) = (self.op(inst), self.operand(inst, 0));
        let is_in_memory = || {
            let is_indexed = self.def(pointer).is_some_and(|chain| self.has_computed_index(chain));
            // Not every compiler takes a variable that is copied as a whole into registers.
            let is_copied = self.uses(pointer).any(|site| self.op(site.user) == Op::CopyMemory);
            is_indexed || is_copied || !self.is_invocation_private(pointer)
        };
        Some(match op {
            Op::Load if is_in_memory() && !self.summary(self.result_type(inst)).has_opaque() => {
                "a memory read in a loop"
            }
            Op::ImageFetch | Op::ImageRead => "a memory read in a loop",
            _ if op.is_atomic() && self.uses(self.result(inst)).next().is_some() => "a memory read in a loop",
            _ if op.is_between(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => {
                "a subgroup operation in a loop"
            }
            _ => return None,
        })
    }

    fn stores_back(&self, inst: Inst) -> bool {
        let is_its_load = |load| self.op(load) == Op::Load && self.operand(load, 0) == self.operand(inst, 0);
        self.op(inst) == Op::Store && self.def(self.operand(inst, 1)).is_some_and(is_its_load)
    }

    fn has_computed_index(&self, chain: Inst) -> bool {
        self.op(chain).is_access_chain() && self.id_operands(chain).skip(1).any(|(_, index)| !self.is_constant(index))
    }

    /// Those of the values that an instruction takes and gives. A type that is only declared is left over in a buffer.
    fn notable_types(&self, inst: Inst) -> impl Iterator<Item = (Weight, String)> {
        let types = self.id_operands(inst).map(|(_, id)| self.type_of(id)).chain([self.result_type(inst)]);
        let name = |ty| match self.lane_shape(ty) {
            Type::Int(Int { width, .. }) if width != 32 => Some(format!("{width}-bit integers")),
            Type::Float { width } if width != 32 => Some(format!("{width}-bit floats")),
            Type::Matrix { .. } => Some("a matrix".into()),
            _ => None,
        };
        types.filter(move |_| self.block_of(inst).is_some()).filter_map(name).map(|name| (Weight::Common, name))
    }

    /// What is notable about an instruction besides its opcode.
    fn qualifier(&self, inst: Inst) -> Option<(Weight, String)> {
        let common = |name: &str| Some((Weight::Common, name.to_owned()));
        let (op, id) = (self.op(inst), self.result(inst));
        if let Some(decoration) = self.optional_decoration(inst) {
            // A fragment shader may write no buffer unless it says which it only reads.
            return (decoration != Decoration::NonWritable).then(|| (Weight::Rare, format!("{decoration:?}")));
        }
        if let Some(index) = self.set_mask(inst) {
            return Some((Weight::Rare, mask_name(op, self.word(inst, index))));
        }
        if self.stores_back(inst) {
            return Some((Weight::Rare, "a value stored back where it came from".into()));
        }
        let reachable = self.block_of(inst).filter(|&block| self.is_reachable(block));
        match op {
            Op::ConstantNull => common("OpConstantNull"),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => common("a specialisation constant"),
            Op::Variable if self.global_class(id) == Some(StorageClass::Workgroup) => common("workgroup memory"),
            Op::Variable if self.words(inst).len() > 1 => Some((Weight::Faint, "an initialiser".into())),
            Op::LoopMerge => self.loops_running(reachable?).nth(1).and(common("nested loops")),
            Op::Unreachable => reachable.and(common("OpUnreachable")),
            _ if op.is_return() => self.nesting(reachable?).construct.and(common("an early return")),
            _ if self.has_computed_index(inst) => {
                let class = self.pointer(self.result_type(inst))?.class;
                let block = self.block_type(self.root_of(id)?);
                match class {
                    // Invocations tell their inputs and outputs apart in this way.
                    StorageClass::StorageBuffer => None,
                    StorageClass::Uniform if self.has_decoration(block, Decoration::BufferBlock) => None,
                    StorageClass::Uniform | StorageClass::PushConstant => common("a computed index into a uniform"),
                    _ => common("a computed index into a variable"),
                }
            }
            _ => None,
        }
    }
}

/// A reduction drops a mask whole, so further flags beside the first may be there by chance.
fn mask_name(op: Op, mask: u32) -> String {
    let mask = mask.isolate_lowest_one();
    match op {
        Op::Function => format!("{:?}", FunctionControl::from_bits_truncate(mask)),
        Op::SelectionMerge => format!("{:?}", SelectionControl::from_bits_truncate(mask)),
        Op::LoopMerge => format!("{:?}", LoopControl::from_bits_truncate(mask)),
        _ => format!("{:?}", MemoryAccess::from_bits_truncate(mask)),
    }
}
