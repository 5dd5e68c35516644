//! Orders two integers by another comparison with the same outcome. The result keeps its id.

use crate::analysis::Relation;
use crate::log::RewriteComparison;
use crate::log::rewrite_comparison::Form;
use crate::transformations::building::prelude::*;

pub(crate) struct Found {
    inst: Inst,
    relation: Relation,
    /// What the opcode takes its operands to be.
    int: Int,
    form: Form,
    source: Hidden,
}

impl Construction for RewriteComparison {
    type Found = Found;

    fn find(&self, module: &Module, facts: &Facts) -> Result<Found, Skip> {
        let inst = module.need_def(self.result_id)?;
        let mut readings = [Int::U32, Int::I32].into_iter();
        let reading = readings.find_map(|int| Some((Relation::of(module.op(inst), Type::Int(int))?, int)));
        let (relation, int) = reading.ok_or(Skip::WrongSort(Id(self.result_id), "comparison that orders integers"))?;
        let [left, right] = [0, 1].map(|index| Operand::at(module, facts, Use { user: inst, index }));
        let (left, right) = (left?, right?);
        require(module.equal_up_to_sign(left.ty, right.ty), "the operands differ in type")?;
        // At a lower precision, the new operands would lose their high bits.
        obey(!module.is_decorated(Id(self.result_id)), Rule::LostDecoration)?;
        let int = Int { width: left.need_integer(module)?.width, ..int };
        let source = Hidden::find(module, facts, &self.source, left.block)?;
        Ok(Found { inst, relation, int, form: known(self.form)?, source })
    }

    fn build(&self, Found { inst, relation, int, form, source }: Found, b: &mut Builder) {
        b.go_before(inst);
        let [left, right] = [0, 1].map(|index| b.convert(b.operand(inst, index), int));
        let (op, operands) = match form {
            Form::OppositeSignedness => {
                let other = if int.is_signed() { Int::unsigned(int.width) } else { Int::signed(int.width) };
                let flipped = [left, right].map(|side| b.compute(side, |x| (x ^ 1_u64 << (int.width - 1)).to(other)));
                (relation.opcodes(Type::Int(other))[0], flipped)
            }
            Form::Complements => (b.op(inst), [right, left].map(|side| b.compute(side, |x| !x))),
            Form::Extremes => {
                let least = b.compute(left, |left| left.min(right));
                match relation {
                    Relation::Less => (Op::INotEqual, [least, right]),
                    Relation::LessOrEqual => (Op::IEqual, [least, left]),
                    Relation::Greater => (Op::INotEqual, [least, left]),
                    Relation::GreaterOrEqual => (Op::IEqual, [least, right]),
                }
            }
        };
        let first = b.hide(operands[0], &source);
        let comparison = Instruction::value(op, b.result_type(inst), b.result(inst), operands![first, operands[1]]);
        b.editor.replace(inst, comparison);
    }
}
