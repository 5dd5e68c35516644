//! Makes consecutive stretches of code the cases of a switch in a loop. Each sets the state to that of the next, so they
//! run once each and in order. Some invocations idle for a trip first, and phis carry values from trip to trip.

use crate::log::ConvertRegionToStateMachine;
use crate::transformations::building::prelude::*;

const MAX_STATES: usize = 6;

pub(crate) struct State {
    span: Span,
    results: Vec<Escaping>,
}

impl Construction for ConvertRegionToStateMachine {
    type Found = (Vec<State>, Hidden);

    fn find(&self, module: &Module, facts: &Facts) -> Result<Self::Found, Skip> {
        require((3..=MAX_STATES + 1).contains(&self.point.len()), "the number of states is out of range")?;
        let state = |ends: &[_]| {
            let span = Span::find(module, facts, [Some(ends[0]), Some(ends[1])])?;
            let results = span.escaping(module)?;
            // A value's phi differs from it in earlier states, so it must not come to share the value's synonyms.
            obey(!results.iter().any(|result| facts.synonyms.mentions(result.value)), Rule::StaleFact)?;
            Ok(State { results, span })
        };
        let states: Vec<State> = self.point.windows(2).map(state).collect::<Result<_, Skip>>()?;
        let source = Hidden::find(module, facts, &self.source, states[0].span.start)?;
        if source.diverges() {
            states.iter().try_for_each(|state| state.span.obey_independence(module))?;
        }
        Ok((states, source))
    }

    fn build(&self, (states, source): Self::Found, b: &mut Builder) {
        let (before, mut rest) = b.cut(states[0].span.first);
        let [header, dispatch, idle] = b.blocks_before(rest);
        // The first and last block of each case.
        let mut cases = vec![(idle, idle)];
        for state in &states {
            let (exit, next) = b.cut(state.span.after);
            cases.push((rest, exit));
            rest = next;
        }
        let [join, latch] = b.blocks_before(rest);
        b.enter(before);
        let initial = b.number_below(&source, 2);
        b.open_loop(before, [header, dispatch, latch, rest]);
        let state = b.phi(header, &[(initial, before)]);
        b.enter(dispatch);
        let listed: Vec<_> = (0..).zip(&cases).skip(1).map(|(number, &(entry, _))| (number, entry)).collect();
        b.switch(state, idle, &listed, join);
        cases.iter().for_each(|&(_, exit)| b.link(exit, join));
        let successors: Vec<_> = (1..).zip(&cases).map(|(next, &(_, exit))| (b.uint(next), exit)).collect();
        let next = b.phi(join, &successors);
        b.link(join, latch);
        b.enter(latch);
        let next = b.hide(next, &source);
        b.extend_phi(state, next, latch);
        let goes_on = b.compute(next, |next| next.compare(Op::ULessThan, cases.len() as u64));
        b.fork(goes_on, header, rest);

        for (number, state) in (1..).zip(&states) {
            for result in &state.results {
                let unset = b.null(b.type_of(result.value));
                let earlier = b.phi(header, &[(unset, before)]);
                let pair = |(case, &(_, exit))| (if case == number { result.value } else { earlier }, exit);
                let latest = b.phi(join, &cases.iter().enumerate().map(pair).collect::<Vec<_>>());
                b.extend_phi(earlier, latest, latch);
                result.redirect(b, if number == states.len() { latest } else { earlier });
            }
        }
    }
}
