//! Operations between the invocations of a subgroup or a quad.

use isomer_job::Stage;
use spirv::{GroupOperation, Op};

use super::Program;
use super::integers::Combiner;
use crate::failure::{Fallible, Hazard, unsupported};
use crate::module::Inst;
use crate::register::{Lanes, Reg, each, first_lanes, has};
use crate::value::{Scalar, Value};
use crate::wave::Wave;

const QUAD: usize = 4;

/// One lane's view of the lanes that it works with.
struct Group<'w> {
    wave: &'w Wave,
    first: usize,
    /// The lane's own index, and the active lanes, both counted from the first.
    own: usize,
    active: Lanes,
}

impl Group<'_> {
    fn get(&self, reg: Reg, index: usize) -> Value {
        self.wave[reg].get(self.first + index)
    }

    /// Applies a function to the lane's own exact values.
    fn with<const N: usize>(&self, regs: [Reg; N], compute: impl Fn([u64; N]) -> Value) -> Value {
        let values = regs.map(|reg| self.get(reg, self.own));
        match values.iter().all(|value| matches!(value, Value::Exact(_))) {
            true => compute(regs.map(|reg| self.wave[reg].bits[self.first + self.own])),
            false => Value::doubt(&values),
        }
    }
}

/// The lanes that take part in a lane's result.
fn scan_mask(operation: GroupOperation, own: usize) -> Lanes {
    match operation {
        GroupOperation::InclusiveScan => first_lanes(own + 1),
        GroupOperation::ExclusiveScan => first_lanes(own),
        _ => Lanes::MAX,
    }
}

impl Program<'_> {
    /// A step on groups of `size` lanes. It is unstable where it is not certain who takes part.
    fn in_groups(&mut self, ty: Scalar, size: usize, compute: impl Fn(Group) -> Value + 'static) -> Reg {
        self.across(ty, move |wave, lane| {
            let first = lane / size * size;
            let members = |lanes: Lanes| lanes >> first & first_lanes(size);
            match members(wave.doubtful()) {
                0 => compute(Group { wave, first, own: lane - first, active: members(wave.active) }),
                _ => Value::Unstable,
            }
        })
    }

    /// The value in another lane, chosen from the lane's own index, the active lanes and `operand`.
    fn shuffle(
        &mut self,
        reg: Reg,
        size: usize,
        operand: Reg,
        source: impl Fn(u64, Lanes, u64) -> u64 + 'static,
    ) -> Reg {
        let undefined = self.undefined(Hazard::InactiveInvocation);
        self.in_groups(self.type_of(reg), size, move |group| {
            group.with([operand], |[operand]| match source(group.own as u64, group.active, operand) {
                index if index < size as u64 && has(group.active, index as usize) => group.get(reg, index as usize),
                _ => undefined,
            })
        })
    }

    /// The difference across a quad, along x if `axis` is 1 and along y if it is 2. Unless it is
    /// `fine`, a driver may take it along either row or column.
    pub(super) fn derivative(&mut self, reg: Reg, axis: usize, fine: bool) -> Reg {
        let (ty, undefined) = (self.type_of(reg), self.undefined(Hazard::DivergentDerivative));
        let only_own = fine || !self.is_bounding();
        let mut difference = |flip: usize| {
            let [before, after] = [0, axis].map(|side| {
                self.in_groups(ty, QUAD, move |quad| match quad.active {
                    0b1111 => quad.get(reg, (quad.own ^ flip) & !axis | side),
                    _ => undefined,
                })
            });
            self.sub(after, before)
        };
        let own = difference(0);
        if only_own {
            return own;
        }
        let other = difference(3 ^ axis);
        self.lanewise(ty, [own, other], move |[own, other]| own.join(other, ty))
    }

    fn width(&mut self, reg: Reg, fine: bool) -> Reg {
        let [x, y] = [1, 2].map(|axis| {
            let derivative = self.derivative(reg, axis, fine);
            self.abs(derivative)
        });
        self.add(x, y)
    }

    /// Combines a register's lanes in order, with the plain operation's rules for rounding and doubt.
    fn reduce(&mut self, reg: Reg, operation: GroupOperation, size: usize, combiner: Combiner) -> Reg {
        let ty = self.type_of(reg);
        let (identity, float) = match combiner {
            Combiner::Mul => (1.0, Self::mul as fn(&mut Self, Reg, Reg) -> Reg),
            Combiner::SignedMin => (f64::INFINITY, Self::min as _),
            Combiner::SignedMax => (f64::NEG_INFINITY, Self::max as _),
            _ => (0.0, Self::add as _),
        };
        let identity = if ty.is_float() { ty.encode(identity) } else { combiner.identity(ty) };
        let mut result = self.constant(ty, identity);
        for index in 0..size {
            let mut among = |lanes: Lanes| {
                self.in_groups(Scalar::BOOL, size, move |group| {
                    Value::from_bool(group.active & scan_mask(operation, group.own) & lanes != 0)
                })
            };
            let (takes_part, follows_another) = (among(1 << index), among(first_lanes(index)));
            let term = self.in_groups(ty, size, move |group| group.get(reg, index));
            let combined =
                if ty.is_float() { float(self, result, term) } else { self.combine(combiner, [result, term]) };
            let next = self.select(follows_another, combined, term);
            result = self.select(takes_part, next, result);
        }
        result
    }

    fn group_operation(&self, inst: Inst) -> Fallible<GroupOperation> {
        let operation = GroupOperation::from_u32(inst.word(3)?);
        let known = operation.filter(|&operation| operation <= GroupOperation::ClusteredReduce);
        known.ok_or_else(|| unsupported("partitioned subgroup operations"))
    }

    fn arithmetic(&mut self, op: Op, inst: Inst, subgroup: usize) -> Fallible<Option<Vec<Reg>>> {
        use Op::*;
        let combiner = match op {
            GroupNonUniformIAdd | GroupNonUniformFAdd => Combiner::Add,
            GroupNonUniformIMul | GroupNonUniformFMul => Combiner::Mul,
            GroupNonUniformSMin | GroupNonUniformFMin => Combiner::SignedMin,
            GroupNonUniformSMax | GroupNonUniformFMax => Combiner::SignedMax,
            GroupNonUniformUMin => Combiner::UnsignedMin,
            GroupNonUniformUMax => Combiner::UnsignedMax,
            GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Combiner::And,
            GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Combiner::Or,
            GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Combiner::Xor,
            _ => return Ok(None),
        };
        let operation = self.group_operation(inst)?;
        let size = match operation {
            GroupOperation::ClusteredReduce => self.cluster(inst, 5, subgroup)?,
            _ => subgroup,
        };
        let regs = self.numbers(inst, 4)?.into_iter();
        Ok(Some(regs.map(|reg| self.reduce(reg, operation, size, combiner)).collect()))
    }

    fn cluster(&mut self, inst: Inst, index: usize, subgroup: usize) -> Fallible<usize> {
        let size = self.literal(inst.word(index)?)? as usize;
        let fits = size.is_power_of_two() && size <= subgroup;
        fits.then_some(size).ok_or_else(|| unsupported("a cluster larger than the subgroup"))
    }

    fn ballot(&mut self, op: Op, inst: Inst, size: usize) -> Fallible<Option<Vec<Reg>>> {
        use Op::*;
        let (ty, undefined) = (self.result_scalar(inst)?, self.undefined(Hazard::InactiveInvocation));
        if op == GroupNonUniformBallot {
            let vote = self.scalar(inst, 3)?;
            let word = |word: u32| {
                self.in_groups(ty, size, move |group| {
                    let mut bits = 0u64;
                    for index in each(group.active) {
                        match group.get(vote, index) {
                            Value::Exact(bit) => bits |= bit << index,
                            other => return other,
                        }
                    }
                    Value::Exact(bits.unbounded_shr(32 * word) & ty.mask())
                })
            };
            return Ok(Some((0..4).map(word).collect()));
        }
        let (operation, position) = match op {
            GroupNonUniformBallotBitCount => (self.group_operation(inst)?, 4),
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => (GroupOperation::Reduce, 3),
            _ => return Ok(None),
        };
        let [low, high, _, _] = self.array(inst, position)?;
        let index = if op == GroupNonUniformBallotBitExtract { self.scalar(inst, 4)? } else { low };
        let result = self.in_groups(ty, size, move |group| {
            group.with([low, high, index], |[low, high, index]| {
                let bits = (high << 32 | low) & first_lanes(size) & scan_mask(operation, group.own);
                Value::Exact(match op {
                    GroupNonUniformBallotBitCount => bits.count_ones().into(),
                    GroupNonUniformInverseBallot => bits >> group.own & 1,
                    GroupNonUniformBallotBitExtract if index < size as u64 => bits >> index & 1,
                    GroupNonUniformBallotFindLSB if bits != 0 => bits.trailing_zeros().into(),
                    GroupNonUniformBallotFindMSB if bits != 0 => bits.ilog2().into(),
                    _ => return undefined,
                })
            })
        });
        Ok(Some(vec![result]))
    }

    fn exchange(&mut self, op: Op, inst: Inst, subgroup: usize) -> Fallible<Option<Vec<Reg>>> {
        use Op::*;
        let (size, source): (usize, fn(u64, Lanes, u64) -> u64) = match op {
            GroupNonUniformBroadcast | GroupNonUniformShuffle => (subgroup, |_, _, id| id),
            GroupNonUniformBroadcastFirst => (subgroup, |_, active, _| active.trailing_zeros().into()),
            GroupNonUniformShuffleXor => (subgroup, |own, _, mask| own ^ mask),
            GroupNonUniformShuffleUp => (subgroup, |own, _, delta| own.wrapping_sub(delta)),
            GroupNonUniformShuffleDown => (subgroup, |own, _, delta| own.saturating_add(delta)),
            GroupNonUniformQuadBroadcast => (QUAD, |_, _, id| id),
            GroupNonUniformQuadSwap => (QUAD, |own, _, direction| own ^ direction.wrapping_add(1)),
            GroupNonUniformRotateKHR if inst.rest(5).is_empty() => (subgroup, |own, _, delta| own.wrapping_add(delta)),
            GroupNonUniformRotateKHR => (self.cluster(inst, 5, subgroup)?, |own, _, delta| own.wrapping_add(delta)),
            _ => return Ok(None),
        };
        let operand = match op {
            GroupNonUniformBroadcastFirst => self.constant(Scalar::U32, 0),
            _ => self.scalar(inst, 4)?,
        };
        let wrap = if op == GroupNonUniformRotateKHR { size as u64 - 1 } else { u64::MAX };
        let source = move |own, active, operand| source(own, active, operand) & wrap;
        let regs = self.numbers(inst, 3)?.into_iter();
        Ok(Some(regs.map(|reg| self.shuffle(reg, size, operand, source)).collect()))
    }

    fn vote(&mut self, op: Op, inst: Inst, size: usize) -> Fallible<Option<Vec<Reg>>> {
        let (votes, combiner) = match op {
            Op::GroupNonUniformElect => {
                let is_first = |group: Group| group.active.trailing_zeros() as usize == group.own;
                let elected = self.in_groups(Scalar::BOOL, size, move |g| Value::from_bool(is_first(g)));
                return Ok(Some(vec![elected]));
            }
            Op::GroupNonUniformAll => (self.scalar(inst, 3)?, Combiner::And),
            Op::GroupNonUniformAny => (self.scalar(inst, 3)?, Combiner::Or),
            Op::GroupNonUniformAllEqual => {
                let mut same = self.constant(Scalar::BOOL, 1);
                for reg in self.numbers(inst, 3)? {
                    let first = self.in_groups(self.type_of(reg), size, move |group| {
                        group.get(reg, group.active.trailing_zeros() as usize)
                    });
                    let equal = self.equal([reg, first]);
                    same = self.short_circuit([same, equal], false);
                }
                (same, Combiner::And)
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![self.reduce(votes, GroupOperation::Reduce, size, combiner)]))
    }

    pub(super) fn subgroup_instruction(&mut self, op: Op, inst: Inst) -> Fallible<bool> {
        use Op::*;
        let fine = matches!(op, DPdxFine | DPdyFine | FwidthFine);
        match op {
            DPdx | DPdxFine | DPdxCoarse => return self.componentwise(inst, &|p, _, [x]| p.derivative(x, 1, fine)),
            DPdy | DPdyFine | DPdyCoarse => return self.componentwise(inst, &|p, _, [x]| p.derivative(x, 2, fine)),
            Fwidth | FwidthFine | FwidthCoarse => return self.componentwise(inst, &|p, _, [x]| p.width(x, fine)),
            GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap if self.stage.stage == Stage::Fragment => {}
            _ if !inst.name().starts_with("OpGroupNonUniform") => return Ok(false),
            _ if self.stage.stage == Stage::Compute => self.world.uses_subgroups = true,
            // How a driver packs vertices and fragments into subgroups is its own affair.
            _ => return Err(unsupported("subgroup operations outside compute shaders")),
        }
        let size = self.world.command.subgroup_size as usize;
        for family in [Self::vote, Self::exchange, Self::ballot, Self::arithmetic] {
            if let Some(regs) = family(self, op, inst, size)? {
                return self.define(inst, &regs).map(|()| true);
            }
        }
        Ok(false)
    }
}
