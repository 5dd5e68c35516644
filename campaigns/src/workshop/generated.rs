//! Makes generated jobs where they are run, and tests them.

use std::ops::Range;
use std::sync::Arc;

use isomer_harness::{Control, Subject, Suspect, Vetted, cpu, outage, vet};
use isomer_store::{GENERATED, TargetTally};

use super::originals::{FAILS, FATAL};
use super::sitting::{Pairing, Sitting};
use super::variants::Stand;
use super::{Halt, Standing, follow};
use crate::inputs::first_seed;

/// A generated job that has failed, and what it was judged against.
type Failed = (Control, Box<Suspect>);

impl Sitting<'_> {
    /// Makes the generated job with this number, once for each profile, and tests it and its variants.
    pub(super) fn generated(&mut self, number: u64, offsets: Range<u64>, is_first_turn: bool) -> Result<(), Halt> {
        let setup = &self.workshop.setup;
        let (seed, rigs) = (first_seed(setup.seed, GENERATED) + number, self.rigs(&self.unit.targets));
        let mut subjects = Vec::new();
        for profile in rigs.iter().map(|(_, rig)| rig.profile()) {
            if self.workshop.is_due() {
                return Ok(());
            } else if subjects.iter().all(|(made_for, _)| *made_for != profile) {
                let (mut subject, seconds) = cpu::measure(|| Subject::generated(seed, profile));
                self.step.tally.generate += seconds;
                follow(&mut subject, setup.recipe_of(GENERATED));
                subjects.push((profile, subject));
            }
        }
        let (mut stands, mut failures) = (Vec::new(), Vec::new());
        for (target, rig) in rigs {
            let (_, subject) = subjects.iter().find(|(profile, _)| *profile == rig.profile()).expect("it was made");
            let pairing = Pairing { target, rig, subject };
            if let Some(reason) = setup.baseline.skip(GENERATED, &rig.target().name) {
                self.set_aside(rig, reason);
            } else if is_first_turn {
                let (standing, failed) = self.test_generated(pairing, seed)?;
                stands.push(Stand { pairing, standing });
                failures.extend(failed.map(|failed| (pairing, failed)));
            } else {
                stands.push(Stand { pairing, standing: self.vet_again(pairing)? });
            }
        }
        for (pairing, (control, suspect)) in failures {
            if self.may_run(pairing, None) {
                self.triage_original(pairing, &control, *suspect, seed)?;
            }
        }
        self.test_variants(&mut stands, offsets)
    }

    fn test_generated(&mut self, pairing: Pairing, seed: u64) -> Result<(Standing, Option<Failed>), Halt> {
        let Pairing { rig, subject, .. } = pairing;
        if !self.may_run(pairing, None) {
            self.tally_of(rig).tests += 1;
            self.sight(pairing, seed, outage(rig, subject, None));
            return Ok((Err(FATAL.into()), None));
        }
        let ((vetted, children), seconds) = cpu::measure(|| cpu::of_children(|| vet(rig, subject)));
        // What this process spends is the interpreter's work on the right answer, which is part of making the test.
        self.step.tally.generate += seconds - children.total().as_secs_f64();
        let [driver, tool, overhead] =
            [children.driver, children.tool, children.overhead].map(|time| time.as_secs_f64());
        *self.tally_of(rig) += &TargetTally { driver, tool, overhead, ..TargetTally::default() };
        let tested = match vetted? {
            Vetted::Sound(control) | Vetted::CompileOnly(control, _) => (Ok(Arc::new(control)), None),
            Vetted::Fails(control, suspect) => (Err(FAILS.into()), Some((control, suspect))),
            Vetted::Skipped(reason) => {
                self.refuse(rig, reason.clone());
                return Ok((Err(reason), None));
            }
        };
        self.tally_of(rig).tests += 1;
        Ok(tested)
    }
}
