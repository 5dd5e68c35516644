//! Replays the baseline's findings.

use isomer_harness::{Reproduction, Subject, recheck};
use isomer_store::{Replay, Replayed};

use super::Halt;
use super::sitting::{Pairing, Sitting};

impl Sitting<'_> {
    /// Finds out whether one of the baseline's findings is still there, and if so learns to recognise it.
    pub(super) fn replay(&mut self, index: usize) -> Result<(), Halt> {
        let (known, finding) = (&self.workshop.setup.baseline.findings[index], &self.workshop.bundles[index]);
        let Some((target, rig)) = self.rigs(&self.unit.targets).pop() else { return Ok(()) };
        let mut outcome = Replayed::Untestable("replaying it took the machine down".into());
        match Subject::of_finding(finding) {
            Err(unfit) => outcome = Replayed::Untestable(unfit.to_string()),
            Ok(mut subject) => {
                subject.timeout = Some(self.workshop.setup.recipe_of(&finding.description.job).timeout);
                let pairing = Pairing { target, rig, subject: &subject };
                if self.may_run(pairing, Some(index as u64)) {
                    self.triage(pairing, 0, |_, _, conclusions| {
                        outcome = match recheck(rig, &subject, finding, conclusions)? {
                            Ok(today) => Replayed::Present(today),
                            Err(Reproduction::Gone) => Replayed::Gone,
                            Err(Reproduction::Untestable(reason)) => Replayed::Untestable(reason),
                            Err(Reproduction::Present(_, how)) => {
                                Replayed::Untestable(format!("it now fails in another way: {how}"))
                            }
                        };
                        Ok(())
                    })?;
                }
            }
        }
        self.step.replay = Some(Replay { id: known.id.clone(), accepted: known.accepted.clone(), outcome });
        Ok(())
    }
}
