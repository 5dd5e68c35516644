//! Replaces a use of `true` or `false` by a comparison of two constants that has that outcome.

use std::num::FpCategory;

use super::obey_variable_operand;
use crate::analysis::{Relation, float_category};
use crate::log::ReplaceBooleanConstantWithConstantBinary;
use crate::transformations::prelude::*;

pub(crate) struct Plan {
    site: Use,
    comparison: Instruction,
}

impl Transformation for ReplaceBooleanConstantWithConstantBinary {
    type Plan = Plan;

    fn plan(&self, module: &Module, _: &Facts, notes: &mut Notes) -> Result<Plan, Skip> {
        let result = module.fresh(self.fresh_id_for_binary_operation)?;
        let site = module.find_use(self.id_use_descriptor)?;
        let boolean = module.used(site);
        let expected = match module.op_of(boolean) {
            Op::ConstantTrue => true,
            Op::ConstantFalse => false,
            _ => return Err(Skip::WrongSort(boolean, "boolean constant")),
        };
        let (lhs, rhs) = (Id(self.lhs_id), Id(self.rhs_id));
        let ordinal = |id| {
            let ordinal = module.ordinal(id).filter(|_| module.op_of(id) == Op::Constant);
            ordinal.ok_or(Skip::WrongSort(id, "finite constant"))
        };
        let order = ordinal(lhs)?.cmp(&ordinal(rhs)?);
        require(module.type_of(lhs) == module.type_of(rhs), "the constants differ in type")?;
        let shape = module.shape_of(lhs);
        let (op, relation) = Op::from_u32(self.opcode)
            .and_then(|op| Some((op, Relation::of(op, shape)?)))
            .or_skip("the opcode does not order that type")?;
        require(relation.holds(order) == expected, "the comparison has the other outcome")?;
        require(module.op(site.user) != Op::Variable, "an initializer must be a constant")?;

        obey_variable_operand(module, site, notes)?;
        notes.obey(
            matches!(shape, Type::Int(Int { width: 32 | 64, .. }) | Type::Float { width: 32 | 64 }),
            Rule::Width,
        )?;
        if let Type::Float { width } = shape {
            let category = |id| float_category(module.constant_bits(id)?, width);
            notes.obey(![lhs, rhs].map(category).contains(&Some(FpCategory::Subnormal)), Rule::InexactFloat)?;
        }
        Ok(Plan { site, comparison: Instruction::value(op, module.type_of(boolean), result, operands![lhs, rhs]) })
    }

    fn apply(Plan { site, comparison }: Plan, editor: &mut Editor, _: &mut Facts) {
        let result = comparison.result;
        editor.insert_before(editor.point_before_use(site), comparison);
        editor.set_operand(site.user, site.index, result);
    }

    fn fresh_ids(&self) -> FreshIds {
        fresh_ids([self.fresh_id_for_binary_operation])
    }
}
