//! Ties an operand to a countdown. A switch on `n` falls through `n` cases that each take one off it, which leaves zero.

use crate::log::RouteThroughSwitch;
use crate::transformations::building::prelude::*;

const MAX_CASES: u32 = 12;

impl Construction for RouteThroughSwitch {
    type Found = (Operand, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require((2..=MAX_CASES).contains(&self.cases) && self.default_case < self.cases, "a count is out of range")?;
        let (operand, source) = Operand::with_source(module, facts, self.operand, &self.source)?;
        need_cut(module, operand.point)?;
        Ok((operand, source))
    }

    fn build(&self, (operand, source): Self::Found, b: &mut Builder) {
        let (header, rest) = b.cut(operand.point);
        let cases: Vec<(u32, Block)> = (0..self.cases).rev().map(|number| (number, b.block_before(rest))).collect();
        let start = b.number_below(&source, self.cases);
        let selector = b.compute(start, |start| start + u64::from(self.first_literal));
        let listed = cases.iter().filter(|&&(number, _)| number != self.default_case);
        let listed: Vec<_> = listed.map(|&(number, case)| (number.wrapping_add(self.first_literal), case)).collect();
        b.switch(selector, cases[(self.cases - 1 - self.default_case) as usize].1, &listed, rest);

        let (mut left, mut previous) = (start, None);
        for (number, case) in cases {
            if let Some(previous) = previous {
                b.link(previous, case);
                left = b.phi(case, &[(start, header), (left, previous)]);
            }
            b.enter(case);
            if number > 0 {
                left = b.compute(left, |left| left - 1);
            }
            previous = Some(case);
        }
        b.jump(rest);
        operand.replace(b, |b, value| b.tie(value, left));
    }
}
