//! Ties an operand to what an invocation's own vote tells it about the subgroup's.

use super::subgroup_operand;
use crate::log::TieToVote;
use crate::log::tie_to_vote::Form;
use crate::transformations::building::prelude::*;

impl Construction for TieToVote {
    type Found = (Operand, Hidden, Form);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require(self.bit < 32, "there is no such bit")?;
        let (operand, source) = subgroup_operand(module, facts, self.operand, &self.source)?;
        need_built_in(module, operand.block, BuiltIn::SubgroupLocalInvocationId)?;
        Ok((operand, source, known(self.form)?))
    }

    fn build(&self, (operand, source, form): Self::Found, b: &mut Builder) {
        operand.replace(b, |b, value| {
            let number = b.number(&source);
            let zero = b.compute(number, |number| {
                let own = number.has_bit(self.bit);
                let is_wrong = match form {
                    Form::Any => own.binary(Op::LogicalAnd, !vote(Op::GroupNonUniformAny, own)),
                    Form::All => vote(Op::GroupNonUniformAll, own).binary(Op::LogicalAnd, !own),
                    Form::AllEqual => !vote(Op::GroupNonUniformAllEqual, number.like(0).hidden(&source)),
                    Form::OwnBallotBit => own.binary(Op::LogicalNotEqual, own_bit(ballot(own))),
                    Form::BallotAgainstAny => {
                        let words = ballot(own).compare(Op::INotEqual, 0);
                        let is_set = words.then(|b, words| b.value(Op::Any, b.type_of(own.id), operands![words]));
                        own.binary(
                            Op::LogicalAnd,
                            is_set.binary(Op::LogicalNotEqual, vote(Op::GroupNonUniformAny, own)),
                        )
                    }
                };
                is_wrong.select(number.like(1), 0)
            });
            b.tie(value, zero)
        });
    }
}

fn vote(op: Op, value: Term) -> Term {
    value.then(|b, value| {
        let ty = b.bool_type();
        b.across_subgroup(Capability::GroupNonUniformVote, op, ty, operands![value])
    })
}

fn ballot(vote: Term) -> Term {
    vote.then(|b, vote| {
        let word = b.int_type(Int::U32);
        let ty = b.lanes_type(word, 4);
        b.across_subgroup(Capability::GroupNonUniformBallot, Op::GroupNonUniformBallot, ty, operands![vote])
    })
}

fn own_bit(ballot: Term) -> Term {
    ballot.then(|b, ballot| {
        let (ty, own) = (b.bool_type(), b.built_in(BuiltIn::SubgroupLocalInvocationId));
        let op = Op::GroupNonUniformBallotBitExtract;
        b.across_subgroup(Capability::GroupNonUniformBallot, op, ty, operands![ballot, own])
    })
}
