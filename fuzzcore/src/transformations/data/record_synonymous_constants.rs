//! Records that two constants have the same bits, though they may differ in sign or one may be null. The module does
//! not change.

use crate::log::RecordSynonymousConstants;
use crate::transformations::prelude::*;

impl Transformation for RecordSynonymousConstants {
    type Plan = [Id; 2];

    fn plan(&self, module: &Module, facts: &Facts, _: &mut Notes) -> Result<[Id; 2], Skip> {
        let constants @ [a, b] = [Id(self.constant1_id), Id(self.constant2_id)];
        require(a != b, "the ids are the same")?;
        for id in constants {
            // This bounds the walks below, which shared constituents could make exponential.
            require(module.summary(module.type_of(id)).scalars < u16::MAX, "the constant is too large")?;
            if !module.is_known_constant(id) || facts.is_irrelevant(module, id) {
                return Err(Skip::WrongSort(id, "relevant, known constant"));
            }
        }
        require(are_equivalent(module, a, b), "the constants differ")?;
        Ok(constants)
    }

    fn apply([a, b]: [Id; 2], editor: &mut Editor, facts: &mut Facts) {
        facts.add_synonym(editor, Datum::whole(a), Datum::whole(b));
    }
}

fn are_equivalent(module: &Module, a: Id, b: Id) -> bool {
    let (Some(a_def), Some(b_def)) = (module.def(a), module.def(b)) else {
        return false;
    };
    let (a_words, b_words) = (module.words(a_def), module.words(b_def));
    module.equal_up_to_sign(module.type_of(a), module.type_of(b))
        && match (module.op(a_def), module.op(b_def)) {
            (Op::ConstantNull, _) => is_zero(module, b),
            (_, Op::ConstantNull) => is_zero(module, a),
            (Op::ConstantComposite, Op::ConstantComposite) => {
                a_words.iter().zip(b_words).all(|(&a, &b)| a == b || are_equivalent(module, Id(a), Id(b)))
            }
            (a_op, b_op) => a_op == b_op && a_words == b_words,
        }
}

fn is_zero(module: &Module, constant: Id) -> bool {
    module.def(constant).is_some_and(|def| match module.op(def) {
        Op::ConstantNull | Op::ConstantFalse => true,
        Op::ConstantComposite => module.id_operands(def).all(|(_, part)| is_zero(module, part)),
        _ => module.constant_bits(constant) == Some(0),
    })
}
