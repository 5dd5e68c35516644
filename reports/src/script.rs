//! A finding as an Amber script, for those who do not have isomer.

use std::collections::BTreeSet;

use isomer_harness::{Description, Evidence};
use isomer_job::{AmberError, Disagreement, Goal, OutputId, Replacement};

pub(crate) const SCRIPT: &str = "reproduce.amber";

/// It holds the shaders as they were before any `--through` tool.
pub(crate) fn script(description: &Description, evidence: &Evidence) -> Result<String, AmberError> {
    let (job, shader) = (&evidence.job, description.shader);
    let words = evidence.variant.clone();
    let is_original = words == job[shader].words;
    let wrong: BTreeSet<OutputId> = evidence.wrong_places().map(|place| place.output).collect();
    let disagreement = |output| {
        let (expected, actual) = (evidence.expected.as_ref()?, evidence.actual.as_ref()?);
        Some(Disagreement { output, expected: &expected[output], actual: &actual[output] })
    };
    let seen: Vec<_> = wrong.into_iter().filter_map(disagreement).collect();
    let goal = match (seen.is_empty(), is_original) {
        (true, _) => Goal::Runs,
        (false, true) => Goal::Gives(&seen),
        (false, false) => Goal::Agrees(&seen),
    };
    job.to_amber(&[Replacement { shader, words }], goal)
}
