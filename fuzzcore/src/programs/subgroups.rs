//! Writes subgroup operations whose results depend neither on the size of subgroups nor on how they are formed.
//!
//! Vulkan promises that invocations meet again only in control flow that is uniform for the whole workgroup. Elsewhere
//! each operation may see other invocations than the last, so an identity there rests on one operation alone.

use super::composer::{Composer, Maker, Operation, Spread, Value};
use super::swarm::Trait;
use super::types::{Scalar, ScalarKind, Ty};
use crate::Feature;
use crate::ir::spirv::{BuiltIn, GlslStd450Op as Glsl, GroupOperation, Scope};
use crate::ir::{Capability, Op, operands};

/// An operation across a subgroup, and the same between two values.
#[derive(Clone, Copy)]
struct Combiner {
    group: Op,
    plain: Operation,
    /// For one that ignores repeats: the operation that takes an operand back out of the result.
    dual: Option<Operation>,
}

fn combiners(scalar: Scalar) -> Vec<Combiner> {
    use Op::*;
    let duals = |[first, second]: [Op; 2], [one, other]: [Operation; 2]| {
        [
            Combiner { group: first, plain: one, dual: Some(other) },
            Combiner { group: second, plain: other, dual: Some(one) },
        ]
    };
    let plain = |group, plain: Op| Combiner { group, plain: plain.into(), dual: None };
    let extremes = match scalar.kind {
        ScalarKind::Bool => {
            let both =
                duals([GroupNonUniformLogicalAnd, GroupNonUniformLogicalOr], [LogicalAnd.into(), LogicalOr.into()]);
            return both.into_iter().chain([plain(GroupNonUniformLogicalXor, LogicalNotEqual)]).collect();
        }
        ScalarKind::Float => {
            return duals([GroupNonUniformFMin, GroupNonUniformFMax], [Glsl::FMin.into(), Glsl::FMax.into()]).to_vec();
        }
        ScalarKind::Signed => duals([GroupNonUniformSMin, GroupNonUniformSMax], [Glsl::SMin.into(), Glsl::SMax.into()]),
        ScalarKind::Unsigned => {
            duals([GroupNonUniformUMin, GroupNonUniformUMax], [Glsl::UMin.into(), Glsl::UMax.into()])
        }
    };
    let bitwise = duals([GroupNonUniformBitwiseAnd, GroupNonUniformBitwiseOr], [BitwiseAnd.into(), BitwiseOr.into()]);
    let others = [
        plain(GroupNonUniformIAdd, IAdd),
        plain(GroupNonUniformIMul, IMul),
        plain(GroupNonUniformBitwiseXor, BitwiseXor),
    ];
    extremes.into_iter().chain(bitwise).chain(others).collect()
}

fn feature_for(op: Op, operation: Option<GroupOperation>) -> Feature {
    use Op::*;
    match op {
        _ if operation == Some(GroupOperation::ClusteredReduce) => Feature::SubgroupClustered,
        GroupNonUniformElect => Feature::SubgroupBasic,
        GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual => Feature::SubgroupVote,
        GroupNonUniformShuffle | GroupNonUniformShuffleXor => Feature::SubgroupShuffle,
        GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => Feature::SubgroupShuffleRelative,
        GroupNonUniformQuadSwap => Feature::SubgroupQuad,
        _ if operation.is_some() && op != GroupNonUniformBallotBitCount => Feature::SubgroupArithmetic,
        _ => Feature::SubgroupBallot,
    }
}

impl Composer {
    pub fn may_use_subgroups(&self, ty: Ty) -> bool {
        let is_usual = matches!(ty.bits(), 1 | 32) || ty.bits() == 64 && ty.float().is_some();
        // Of the operations in a fragment shader, only those on quads do not depend on how pixels are packed.
        let has_quads = || {
            [Feature::SubgroupsInFragment, Feature::SubgroupQuad].iter().all(|&feature| self.swarm.supports(feature))
        };
        self.has(Trait::Subgroups)
            && self.widest == Spread::Varying
            && (is_usual || self.swarm.supports(Feature::SubgroupExtendedTypes))
            && (!self.resources.is_fragment() || self.frame.is_together && has_quads())
    }

    /// Gives the value of an ordinary expression, by way of other invocations.
    pub fn subgroup_identity(&mut self, ty: Ty, levels: u32) -> Value {
        if self.resources.is_fragment() {
            let (value, direction) = (self.expression(ty, levels), self.word(self.between(0, 2)));
            let there = self.group(Op::GroupNonUniformQuadSwap, ty, None, &[value, direction]);
            return self.group(Op::GroupNonUniformQuadSwap, ty, None, &[there, direction]);
        }
        let has = |feature| self.swarm.supports(feature);
        let (is_together, is_integer, is_naga) =
            (self.frame.is_together, ty.scalar().is_integer(), self.swarm.is_for_naga());
        let moves = |feature| has(feature) && !(is_naga && ty.scalar() == Scalar::BOOL);
        let [sums, ballots, shuffles] =
            [Feature::SubgroupArithmetic, Feature::SubgroupBallot, Feature::SubgroupShuffle].map(moves);
        let reads_ballots = ballots && !is_naga;
        let make = self.choose::<Maker>(&[
            (!ballots && !sums, Self::expression),
            (ballots, Self::first_of_uniform),
            (sums, Self::absorbed),
            (shuffles, Self::own_lane),
            (has(Feature::SubgroupVote) && ty == Ty::BOOL, Self::vote),
            (reads_ballots && ty == Ty::BOOL, Self::own_ballot_bit),
            (reads_ballots && ty == Ty::U32, Self::lanes_below),
            (is_together && sums && is_integer, Self::scans),
            (is_together && reads_ballots && shuffles, Self::there_and_back),
            (is_together && reads_ballots && shuffles && is_integer, Self::first_lane),
            (is_together && reads_ballots && sums && ty == Ty::U32, Self::counts),
        ]);
        make(self, ty, levels)
    }

    fn group(&mut self, op: Op, ty: Ty, operation: Option<GroupOperation>, operands: &[Value]) -> Value {
        self.assembler.require(Capability::GroupNonUniform);
        feature_for(op, operation).capability().into_iter().for_each(|capability| self.assembler.require(capability));
        let mut words = operands![self.word(Scope::Subgroup as u32).id];
        words.extend(
            operation.map(|operation| operation as u32).into_iter().chain(operands.iter().map(|operand| operand.id.0)),
        );
        let id = self.varying(op, ty, words).id;
        Value { spread: Spread::Varying, ..Value::derived(id, ty, operands) }
    }

    fn lane(&mut self) -> Value {
        self.assembler.require(Capability::GroupNonUniform);
        self.built_in(BuiltIn::SubgroupLocalInvocationId, Ty::U32)
    }

    fn ballot(&mut self, vote: Value) -> Value {
        self.group(Op::GroupNonUniformBallot, Scalar::U32.lanes(4), None, &[vote])
    }

    fn active_lanes(&mut self) -> Value {
        let yes = self.splat(Ty::BOOL, 1);
        self.ballot(yes)
    }

    fn uniform(&mut self, ty: Ty, levels: u32) -> Value {
        self.limited(Spread::Uniform, |this| this.expression(ty, levels))
    }

    fn first_of_uniform(&mut self, ty: Ty, levels: u32) -> Value {
        let value = self.uniform(ty, levels);
        self.group(Op::GroupNonUniformBroadcastFirst, ty, None, &[value])
    }

    pub fn may_serialize(&self) -> bool {
        let has_ballots = self.may_use_subgroups(Ty::U32) && self.swarm.supports(Feature::SubgroupBallot);
        self.has(Trait::Waterfalls) && has_ballots && !self.resources.is_fragment() && self.has_room_for_loop()
    }

    /// Whether an invocation has the value of the first that is still active, and that value.
    pub fn is_its_turn(&mut self, own: Value) -> (Value, Value) {
        let first = self.group(Op::GroupNonUniformBroadcastFirst, own.ty, None, &[own]);
        (self.compare(Op::IEqual, first, own), first)
    }

    /// The minimum of a value and a maximum that includes it, and the like.
    fn absorbed(&mut self, ty: Ty, levels: u32) -> Value {
        let with_duals =
            combiners(ty.scalar()).into_iter().filter_map(|combiner| Some((combiner.group, combiner.dual?)));
        let (group, dual) = self.random.choose(with_duals).expect("every type has a minimum");
        let is_uniform = self.random.chance(35);
        let mut operands = vec![if is_uniform { self.uniform(ty, levels) } else { self.expression(ty, levels) }];
        let operation = self.choose(&[
            (true, GroupOperation::Reduce),
            (!self.swarm.is_for_naga(), GroupOperation::InclusiveScan),
            (self.swarm.supports(Feature::SubgroupClustered), GroupOperation::ClusteredReduce),
        ]);
        if operation == GroupOperation::ClusteredReduce {
            // A subgroup that has quads has at least four lanes.
            let most = if self.swarm.supports(Feature::SubgroupQuad) { 2 } else { 0 };
            operands.push(self.word(1 << self.between(0, most)));
        }
        let combined = self.group(group, ty, Some(operation), &operands);
        if is_uniform { combined } else { self.binary(dual, combined, operands[0]) }
    }

    fn own_lane(&mut self, ty: Ty, levels: u32) -> Value {
        let has_relative = self.swarm.supports(Feature::SubgroupShuffleRelative);
        let op = self.choose(&[
            (true, Op::GroupNonUniformShuffle),
            (true, Op::GroupNonUniformShuffleXor),
            (has_relative, Op::GroupNonUniformShuffleUp),
            (has_relative, Op::GroupNonUniformShuffleDown),
        ]);
        let value = self.expression(ty, levels);
        let source = if op == Op::GroupNonUniformShuffle { self.lane() } else { self.opaque(Scalar::U32, 0) };
        self.group(op, ty, None, &[value, source])
    }

    fn vote(&mut self, ty: Ty, levels: u32) -> Value {
        if !self.swarm.is_for_naga() && self.random.chance(30) {
            let value = self.uniform(self.any_word().lanes(self.any_count()), levels);
            return self.group(Op::GroupNonUniformAllEqual, ty, None, &[value]);
        }
        let (vote, dual) =
            self.random.one_of([(Op::GroupNonUniformAny, Op::LogicalAnd), (Op::GroupNonUniformAll, Op::LogicalOr)]);
        let own = self.expression(ty, levels.max(1));
        let all = self.group(vote, ty, None, &[own]);
        if own.spread <= Spread::Uniform { all } else { self.binary(dual, all, own) }
    }

    fn own_ballot_bit(&mut self, ty: Ty, levels: u32) -> Value {
        let own = self.expression(ty, levels.max(1));
        let ballot = self.ballot(own);
        if self.frame.is_together && self.random.coin() {
            return self.group(Op::GroupNonUniformInverseBallot, ty, None, &[ballot]);
        }
        let lane = self.lane();
        self.group(Op::GroupNonUniformBallotBitExtract, ty, None, &[ballot, lane])
    }

    /// `value`, if the two integers are equal, as they must be.
    fn if_equal(&mut self, value: Value, first: Value, second: Value) -> Value {
        let difference = self.binary(Op::BitwiseXor, first, second);
        self.binary(Op::IAdd, value, difference)
    }

    /// An inclusive scan is the exclusive one, combined with the invocation's own value.
    fn scans(&mut self, ty: Ty, levels: u32) -> Value {
        let is_open = |combiner: &Combiner| {
            !self.swarm.is_for_naga() || matches!(combiner.group, Op::GroupNonUniformIAdd | Op::GroupNonUniformIMul)
        };
        let combiner =
            self.random.choose(combiners(ty.scalar()).into_iter().filter(is_open)).expect("integers can be added");
        let own = self.expression(ty, levels);
        let [inclusive, exclusive] = [GroupOperation::InclusiveScan, GroupOperation::ExclusiveScan]
            .map(|scan| self.group(combiner.group, ty, Some(scan), &[own]));
        let completed = self.binary(combiner.plain, exclusive, own);
        self.if_equal(own, inclusive, completed)
    }

    /// Sends a value to another lane and fetches it back, where that lane has an invocation.
    fn there_and_back(&mut self, ty: Ty, levels: u32) -> Value {
        use Op::*;
        let (there, back) = self.choose(&[
            (true, (GroupNonUniformShuffle, GroupNonUniformShuffle)),
            (true, (GroupNonUniformShuffleXor, GroupNonUniformShuffleXor)),
            (
                self.swarm.supports(Feature::SubgroupShuffleRelative),
                (GroupNonUniformShuffleUp, GroupNonUniformShuffleDown),
            ),
            (self.swarm.supports(Feature::SubgroupQuad), (GroupNonUniformQuadSwap, GroupNonUniformQuadSwap)),
        ]);
        let distance = if there == GroupNonUniformQuadSwap {
            self.between(1, 3)
        } else {
            self.random.one_of([1, 1, 2, 3, 4, 7, 16, 32])
        };
        let (own, lane, size) =
            (self.expression(ty, levels), self.lane(), self.built_in(BuiltIn::SubgroupSize, Ty::U32));
        let partner = self.with(if there == back { BitwiseXor } else { IAdd }, lane, distance.into());
        let (is_inside, active) = (self.compare(ULessThan, partner, size), self.active_lanes());
        let partner = self.select(is_inside, partner, lane);
        let is_active = self.group(GroupNonUniformBallotBitExtract, Ty::BOOL, None, &[active, partner]);
        let operand = match there {
            GroupNonUniformShuffle => partner,
            GroupNonUniformQuadSwap => self.word(distance - 1),
            _ => self.word(distance),
        };
        let theirs = self.group(there, ty, None, &[own, operand]);
        let returned = self.group(back, ty, None, &[theirs, operand]);
        let has_partner = self.binary(LogicalAnd, is_inside, is_active);
        let has_partner = self.adapt(has_partner, ty.of(Scalar::BOOL));
        self.select(has_partner, returned, own)
    }

    /// Two ways to the value of the first lane.
    fn first_lane(&mut self, ty: Ty, levels: u32) -> Value {
        let (own, active) = (self.expression(ty, levels), self.active_lanes());
        let first = self.group(Op::GroupNonUniformBallotFindLSB, Ty::U32, None, &[active]);
        let op =
            self.choose(&[(true, Op::GroupNonUniformShuffle), (self.swarm.minor >= 5, Op::GroupNonUniformBroadcast)]);
        let fetched = self.group(op, ty, None, &[own, first]);
        let broadcast = self.group(Op::GroupNonUniformBroadcastFirst, ty, None, &[own]);
        self.if_equal(own, fetched, broadcast)
    }

    /// Two ways to an invocation's lane, from the masks that a subgroup has built in.
    fn lanes_below(&mut self, ty: Ty, levels: u32) -> Value {
        let (mask, op, operation) = self.random.one_of([
            (BuiltIn::SubgroupLtMask, Op::GroupNonUniformBallotBitCount, Some(GroupOperation::Reduce)),
            (BuiltIn::SubgroupLeMask, Op::GroupNonUniformBallotBitCount, Some(GroupOperation::ExclusiveScan)),
            (BuiltIn::SubgroupLeMask, Op::GroupNonUniformBallotFindMSB, None),
            (BuiltIn::SubgroupEqMask, Op::GroupNonUniformBallotFindMSB, None),
            (BuiltIn::SubgroupGeMask, Op::GroupNonUniformBallotFindLSB, None),
        ]);
        let (own, mask, lane) = (self.expression(ty, levels), self.built_in(mask, Scalar::U32.lanes(4)), self.lane());
        let counted = self.group(op, ty, operation, &[mask]);
        self.if_equal(own, counted, lane)
    }

    /// Two ways to count votes.
    fn counts(&mut self, ty: Ty, levels: u32) -> Value {
        let scan = Some(self.random.one_of([
            GroupOperation::Reduce,
            GroupOperation::InclusiveScan,
            GroupOperation::ExclusiveScan,
        ]));
        let (vote, [one, zero]) = (self.expression(Ty::BOOL, levels.max(1)), [1, 0].map(|word| self.word(word)));
        let (ballot, own) = (self.ballot(vote), self.select(vote, one, zero));
        let counted = self.group(Op::GroupNonUniformBallotBitCount, ty, scan, &[ballot]);
        let summed = self.group(Op::GroupNonUniformIAdd, ty, scan, &[own]);
        self.if_equal(own, counted, summed)
    }

    /// An operand for an atomic update of one total, which has the effect of `value` but is reduced in the subgroup first.
    pub fn gathered(&mut self, update: Op, value: Value) -> Option<Value> {
        let (group, counts_repeats) = match update {
            Op::AtomicIAdd => (Op::GroupNonUniformIAdd, true),
            Op::AtomicXor => (Op::GroupNonUniformBitwiseXor, true),
            Op::AtomicAnd => (Op::GroupNonUniformBitwiseAnd, false),
            Op::AtomicOr => (Op::GroupNonUniformBitwiseOr, false),
            Op::AtomicUMin => (Op::GroupNonUniformUMin, false),
            Op::AtomicUMax => (Op::GroupNonUniformUMax, false),
            Op::AtomicSMin => (Op::GroupNonUniformSMin, false),
            _ => (Op::GroupNonUniformSMax, false),
        };
        let can_elect = self.frame.is_together && !self.swarm.is_for_naga();
        let is_open = !self.resources.is_fragment()
            && self.may_use_subgroups(value.ty)
            && self.swarm.supports(Feature::SubgroupArithmetic);
        if !is_open || counts_repeats && !can_elect || self.random.chance(25) {
            return None;
        }
        let reduced = self.group(group, value.ty, Some(GroupOperation::Reduce), &[value]);
        if !counts_repeats {
            return Some(reduced);
        }
        let (is_elected, zero) = (self.group(Op::GroupNonUniformElect, Ty::BOOL, None, &[]), self.splat(value.ty, 0));
        Some(self.select(is_elected, reduced, zero))
    }
}
