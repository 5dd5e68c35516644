//! Chooses among the cases of a switch by a chain of `if`s. A switch with only a default stays around them, so that
//! each break still leads to the same block.

use super::selections::Selection;
use crate::log::ConvertSwitchToConditionals;
use crate::transformations::building::prelude::*;

const MAX_CASES: usize = 24;

impl Construction for ConvertSwitchToConditionals {
    /// With each target but the default, and its literals.
    type Found = (Selection, Vec<(Block, Vec<u32>)>);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        let selection = Selection::find(module, facts, self.header_id, Op::Switch)?;
        let ty = module.type_of(selection.chooser);
        let is_narrow = module.int(ty).is_some_and(|int| int.width <= 32) && module.is_scalar_or_vector(ty);
        require(is_narrow && selection.targets.len() <= MAX_CASES, "the switch is too wide or too long")?;
        require(!facts.is_irrelevant(module, selection.chooser), "the selector is irrelevant")?;
        let literals = module.words(module.terminator(selection.header)).iter().skip(2).step_by(2);
        let mut cases: Vec<(Block, Vec<u32>)> = Vec::new();
        for (&target, &literal) in selection.targets[1..].iter().zip(literals) {
            match cases.iter_mut().find(|(known, _)| *known == target) {
                Some((_, literals)) => literals.push(literal),
                None if target != selection.targets[0] => cases.push((target, vec![literal])),
                None => {}
            }
        }
        require(!cases.is_empty(), "every case is the default")?;
        Ok((selection, cases))
    }

    fn build(&self, (selection, cases): Self::Found, b: &mut Builder) {
        let Selection { header, merge, chooser, targets } = selection;
        let hand_over = |b: &mut Builder, target: Block, parent: Block| {
            let (old, new) = (b.label(header), b.label(parent));
            let is_in_target = |module: &Module, site: Use| {
                module.op(site.user) == Op::Phi && module.block_of(site.user) == Some(target)
            };
            b.editor.replace_uses(old, new, is_in_target);
        };
        let block_after = |b: &mut Builder, block| {
            let label = b.id();
            b.editor.add_block_after(block, label)
        };
        let mut test = block_after(b, header);
        b.reopen(header);
        b.switch(chooser, test, &[], merge);
        for (target, literals) in cases {
            let next = block_after(b, test);
            b.enter(test);
            let matches = b.compute(chooser, |selector| {
                let equals = |&literal: &u32| selector.compare(Op::IEqual, u64::from(literal));
                literals[1..].iter().fold(equals(&literals[0]), |any, next| any.binary(Op::LogicalOr, equals(next)))
            });
            b.selection(matches, [target, next], next);
            hand_over(b, target, test);
            test = next;
        }
        b.link(test, targets[0]);
        hand_over(b, targets[0], test);
    }
}
