//! Confines an operand to the range that it stays in on these inputs. A compiler can then reason from that range.

use super::{KnownRange, obey_knowledge_rules};
use crate::log::NarrowToKnownRange;
use crate::log::narrow_to_known_range::Form;
use crate::transformations::building::prelude::*;

impl Transformation for NarrowToKnownRange {
    type Plan = (Run, Operand, Form, KnownRange);

    const STATES_AN_OBSERVATION: bool = true;

    fn plan(&self, module: &Module, facts: &Facts, notes: &mut Notes) -> Result<Self::Plan, Skip> {
        let (range, operand) = (KnownRange::new(self.low, self.high)?, Operand::find(module, facts, self.operand)?);
        operand.need_word(module)?;
        obey_knowledge_rules(facts, notes, self.inputs_hash)?;
        Ok((Run::new(module, self.first_fresh_id)?, operand, known(self.form)?, range))
    }

    fn apply((run, operand, form, KnownRange { low, high }): Self::Plan, editor: &mut Editor, facts: &mut Facts) {
        operand.rewrite(&mut Builder::new(editor, facts, run), |x| match form {
            Form::Clamp => x.clamp(low, high),
            Form::Mask => x & ((high + 1).next_power_of_two() - 1),
            Form::Remainder => (x - low) % (high - low + 1) + low,
        });
    }

    fn fresh_ids(&self) -> FreshIds {
        Run::ends(self.first_fresh_id)
    }
}
