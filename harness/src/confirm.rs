//! Repeats a suspect in fresh children, beside the original.

use isomer_drivers::{Isolation, PoolError, Request, Run, ToolUse};

use crate::failure::may_be_the_machine;
use crate::limits::Limits;
use crate::{Failure, FindingKind, Judgement, Suspect, Trial};

/// Fresh children in which a failure must repeat.
const REPEATS: usize = 2;

/// Further runs that the original must pass before a target is called flaky.
const STEADY_ORIGINAL_RUNS: usize = 16;

/// A slow compile takes this many times what the original's time and their sizes would predict.
const OUT_OF_PROPORTION: f64 = 20.0;

pub(crate) enum Confirmation {
    /// It fails in this way every time, which may not be the way in which it first failed.
    Steady(Suspect),
    /// It has both failed and not failed, and the original is steady.
    Flaky(Suspect),
    /// The first failure was the machine's doing.
    Cleared,
    /// The original does not do what it did when it was vetted.
    UnstableOriginal,
}

impl Trial<'_> {
    pub(crate) fn confirm(&self, mut suspect: Suspect) -> Result<Confirmation, PoolError> {
        let mut limits = self.limits();
        if self.has_working_original(&suspect) {
            let run = self.run_original(&suspect, Isolation::Fresh)?;
            limits.original = limits.original.max(run.wall);
            if !matches!(self.judge_original(run), Judgement::Passed) {
                return Ok(Confirmation::UnstableOriginal);
            }
        }

        let mut repeats = 0;
        while repeats < REPEATS {
            let again = self.rerun(&suspect, limits)?;
            match again {
                // The limit was long, and one wait for it is enough.
                Some(again) if again.failure.is_about_time() => {
                    return Ok(Confirmation::Steady(again));
                }
                Some(again) if again.failure == suspect.failure => {
                    (suspect, repeats) = (again, repeats + 1);
                }
                // The first run was cut short, or the child was in a bad way. This one counts as first.
                Some(again) if repeats == 0 && may_be_the_machine(&suspect.run) => {
                    (repeats, suspect) = (usize::from(may_be_the_machine(&again.run)), again);
                }
                None if repeats == 0 && may_be_the_machine(&suspect.run) => {
                    return Ok(Confirmation::Cleared);
                }
                _ => return self.flaky(suspect),
            }
        }
        Ok(Confirmation::Steady(suspect))
    }

    /// Calls the target flaky, unless more runs show the original to be the unsteady one.
    pub(crate) fn flaky(&self, suspect: Suspect) -> Result<Confirmation, PoolError> {
        if suspect.failure.kind == FindingKind::Mismatch {
            for _ in 0..STEADY_ORIGINAL_RUNS {
                let run = self.run_original(&suspect, Isolation::Shared)?;
                if !matches!(self.judge_original(run), Judgement::Passed) {
                    return Ok(Confirmation::UnstableOriginal);
                }
            }
        }
        Ok(Confirmation::Flaky(suspect))
    }

    /// Runs the suspect in a fresh child with the long limit.
    fn rerun(&self, suspect: &Suspect, limits: Limits) -> Result<Option<Suspect>, PoolError> {
        let case = &suspect.case;
        let run = self.run(case, limits.confirming(), Isolation::Fresh)?;
        let growth = case.words.len() as f64 / self.subject.job[case.shader].words.len() as f64;
        let predicted = self.control.cpu.mul_f64(growth.max(1.0));
        let slow = run.cpu.total() > limits.slow().max(predicted.mul_f64(OUT_OF_PROPORTION));
        let slow_run = slow.then(|| run.clone());
        Ok(match (self.judge(case, run), slow_run) {
            (Judgement::Passed, Some(run)) => {
                Some(Suspect { case: case.clone(), failure: Failure::slow_compile(&run), run })
            }
            (judgement, _) => judgement.suspect(),
        })
    }

    /// Whether there is a run that should pass, to set beside the suspect's.
    fn has_working_original(&self, suspect: &Suspect) -> bool {
        !suspect.case.is_unchanged() || self.control.outputs.is_some()
    }

    fn run_original(&self, suspect: &Suspect, isolation: Isolation) -> Result<Run, PoolError> {
        // An original is suspected of a wrong result only for what the tool made of it.
        let tool = match suspect.case.is_unchanged() {
            true => ToolUse::Bypass,
            false => ToolUse::Apply(&[]),
        };
        self.rig.run(&Request { isolation, tool, ..Request::new(&self.subject.job, self.limits().confirming()) })
    }
}
