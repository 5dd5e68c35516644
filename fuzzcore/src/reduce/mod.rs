//! Makes a module itself small while it stays interesting. Unlike shrinking a log, this changes what it computes.
//!
//! Besides removing code it makes instructions plain, so that each of the [`Traits`] that is left is needed.

mod control;
mod declarations;
mod divergence;
mod edit;
mod liveness;
mod plain;
mod signs;
mod traits;
mod values;
mod workpiece;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use self::edit::Edit;
pub use self::traits::Traits;
use self::workpiece::Workpiece;
use crate::ir::{HEADER_WORDS, Id, Inst, Module};
use crate::shrink::{Interest, Stopped};

/// Whether a candidate is valid by construction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    /// It keeps the rules of types and dominance, so it can be validated after it has proved interesting.
    Slight,
    /// It may well break a rule of structured control flow, or lack a capability.
    MayBeInvalid,
}

type Test<'a> = &'a mut dyn FnMut(&Module, Risk) -> Interest;

/// A reduction in progress.
pub struct Reducer {
    best: Module,
    /// The only function that may change, if the rest must stay as it is.
    scope: Option<Id>,
    seen: FxHashSet<u64>,
    /// The edits of single instructions that have failed, or that do not apply.
    refused: FxHashSet<(Edit, u64)>,
}

impl Reducer {
    /// `module` is taken to be interesting.
    pub fn new(module: Module) -> Reducer {
        let seen = FxHashSet::from_iter([fingerprint(&module.to_words())]);
        Reducer { best: module, scope: None, seen, refused: FxHashSet::default() }
    }

    pub(crate) fn of_function(module: Module, function: Id) -> Reducer {
        Reducer { scope: Some(function), ..Reducer::new(module) }
    }

    /// The smallest interesting module so far.
    pub fn module(&self) -> &Module {
        &self.best
    }

    /// Makes the few cuts that remove the most. It fails if the test asks to stop.
    pub fn rough_out(&mut self, test: Test) -> Result<(), Stopped> {
        self.round(Edit::ROUGH, test).map(drop)
    }

    /// Goes on until no edit is left to try. It fails if the test asks to stop.
    pub fn finish(&mut self, test: Test) -> Result<(), Stopped> {
        if self.scope.is_some() {
            while self.round(Edit::WITHIN_FUNCTION, test)? {}
            return Ok(());
        }
        // An edit that failed in a large module may work in a small one, which is also cheap to try.
        for edits in [Edit::COARSE, Edit::FINE, Edit::LAST] {
            self.refused.clear();
            while self.round(edits, test)? {
                self.refused.retain(|(edit, _)| !edit.is_soon_worth_retrying());
            }
        }
        Ok(())
    }

    fn round(&mut self, edits: &[Edit], test: Test) -> Result<bool, Stopped> {
        // An unknown instruction may name any id, and may do anything.
        let edits = if self.best.has_unknown_instructions() { &[] } else { edits };
        edits.iter().try_fold(false, |any, &edit| Ok(self.sweep(edit, test)? || any))
    }

    /// Tries an edit at all its sites: at more at once after a success, and at fewer after a failure.
    fn sweep(&mut self, edit: Edit, test: Test) -> Result<bool, Stopped> {
        let (mut count, mut any_made) = (edit.first_count(), false);
        // How many of the next sites are known to hold one that fails.
        let mut doubted: usize = 0;
        while let Some((candidate, sites)) = self.candidate(edit, count) {
            if self.accepts(candidate, edit.risk(), test)? {
                (any_made, doubted) = (true, doubted.saturating_sub(sites.len()));
                count = if doubted > 0 { doubted.div_ceil(2) } else { sites.len().saturating_mul(2) };
            } else if let [site] = sites[..] {
                self.refused.insert((edit, site));
                (count, doubted) = (1, 0);
            } else {
                (count, doubted) = (sites.len() / 2, sites.len());
            }
        }
        Ok(any_made)
    }

    /// The module with an edit made at up to `count` sites, and those.
    fn candidate(&self, edit: Edit, count: usize) -> Option<(Module, Vec<u64>)> {
        let mut piece = Workpiece::new(self.best.clone(), self.scope);
        let sites = edit.sites(&piece).into_iter().map(|inst| (inst, self.key(inst)));
        let open = sites.filter(|&(_, key)| !self.refused.contains(&(edit, key)));
        let made = open.filter(|&(inst, _)| edit.apply(&mut piece, inst).is_some());
        let keys: Vec<u64> = made.map(|(_, key)| key).take(count).collect();
        (!keys.is_empty()).then(|| (piece.finish(), keys))
    }

    /// Names a site across edits, until its own operands change.
    fn key(&self, inst: Inst) -> u64 {
        let module = &self.best;
        let block = module.block_of(inst).map(|block| module.label(block));
        FxBuildHasher.hash_one((module.opcode(inst), module.result(inst), module.words(inst), block))
    }

    fn accepts(&mut self, candidate: Module, risk: Risk, test: Test) -> Result<bool, Stopped> {
        let words = candidate.to_words();
        // Reading it afresh checks its structure, and leaves no trace of what was removed.
        let Some(candidate) = self.seen.insert(fingerprint(&words)).then(|| Module::from_words(&words).ok()).flatten()
        else {
            return Ok(false);
        };
        let is_interesting = test(&candidate, risk).verdict()?;
        if is_interesting {
            self.best = candidate;
        }
        Ok(is_interesting)
    }
}

/// It leaves out the header, since an edit that comes to nothing may still have raised the bound of ids.
fn fingerprint(words: &[u32]) -> u64 {
    FxBuildHasher.hash_one(&words[HEADER_WORDS..])
}
