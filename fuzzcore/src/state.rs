//! A module part of the way through a log, and the one place where an entry is applied to it.

use crate::facts::Facts;
use crate::ir::{Editor, Module};
use crate::transformations::{Kind, Notes, Rule, Rules, Skip};

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub module: Module,
    pub facts: Facts,
    /// The next overflow id. Generation has none, since it writes complete entries.
    pub overflow: Option<u32>,
    staleness: Staleness,
}

pub(crate) struct Applied<T> {
    pub breaches: Rules,
    /// The entry with the overflow ids that it drew written into it, if it drew any.
    pub completed: Option<T>,
}

impl State {
    pub fn new(module: Module) -> State {
        State { module, facts: Facts::default(), overflow: None, staleness: Staleness::default() }
    }

    /// Applies an entry if its precondition holds and it breaks no rule but the `allowed` ones.
    pub fn apply<T: Kind>(&mut self, entry: &T, allowed: Rules) -> Result<Applied<T>, Skip> {
        let mut notes = Notes::new(self.overflow, allowed);
        notes.obey(!self.staleness.affects(T::NUMBER), Rule::StaleAnalysis)?;
        let plan = entry.plan(&self.module, &self.facts, &mut notes)?;
        let completed = (notes.overflow != self.overflow).then(|| entry.completed(&plan));
        self.overflow = notes.overflow;
        self.staleness.follow(T::NUMBER);
        self.facts.has_outlived_observations |= !T::STATES_AN_OBSERVATION;
        T::apply(plan, &mut Editor::new(&mut self.module), &mut self.facts);
        Ok(Applied { breaches: notes.breaches, completed })
    }
}

/// Follows which of spirv-fuzz's own caches would be out of date, since it then replays some kinds differently.
#[derive(Clone, Copy, Debug, Default)]
struct Staleness {
    predecessor_order: bool,
    uses: bool,
}

impl Staleness {
    fn affects(self, kind: u32) -> bool {
        (self.predecessor_order && matches!(kind, 67 | 81)) || (self.uses && matches!(kind, 22 | 75 | 84))
    }

    fn follow(&mut self, kind: u32) {
        match kind {
            1 => self.predecessor_order = true,
            2 => self.predecessor_order = false,
            60 => self.uses = true,
            8
            | 9
            | 12
            | 22
            | 23
            | 28
            | 32
            | 33
            | 37
            | 41
            | 47
            | 48
            | 51
            | 53..=55
            | 59
            | 61..=63
            | 66
            | 67
            | 69
            | 70
            | 73..=85 => {
                *self = Staleness::default();
            }
            _ => {}
        }
    }
}
