//! The finding for a test that takes its machine down, and so cannot be confirmed or shrunk.

use isomer_drivers::Culprit;

use crate::known::Owner;
use crate::signature::Trigger;
use crate::{Case, Conclusion, Description, Evidence, Finding, FindingId, FindingKind, Known, Rig, Subject};

pub(crate) const OUTAGE: &str = "the machine went down";

const VERDICT: &str = "The machine went down, or stopped answering, while this ran among other tests, and again while it \
    ran alone. It was not run a third time, so the shader is neither shrunk nor checked.";

/// With no `variant`, it was the original.
pub fn outage(rig: &Rig, subject: &Subject, variant: Option<&Case>) -> Conclusion {
    let (target, kind) = (rig.target(), FindingKind::DeviceLost);
    let case = variant.cloned().unwrap_or_else(|| subject.unchanged());
    let job = if subject.is_generated { "a generated job" } else { &subject.job.name };
    let (owner, signature) = (Owner::of(rig, Culprit::Driver), format!("{OUTAGE} in {job}"));
    let id = FindingId::of(owner.name(), kind, &signature);
    let (through, length) = (rig.settings.through.as_ref(), case.log.len());
    let description = Description {
        id: id.clone(),
        kind,
        signature: signature.clone(),
        symptom: OUTAGE.into(),
        target: target.name.clone(),
        spelling: target.spelling.clone(),
        device: target.device.clone(),
        system: crate::system::system(),
        through: through.map(ToString::to_string),
        passes: through.zip(case.seed).map(|(tool, seed)| tool.random_passes(seed)).unwrap_or_default(),
        timeout_seconds: subject.timeout_on(rig).as_secs_f64(),
        tolerance: subject.tolerance,
        job: subject.job.name.clone(),
        is_generated: subject.is_generated,
        shader: case.shader,
        seed: case.seed,
        culprit: Culprit::Driver,
        attribution: String::new(),
        verdict: VERDICT.into(),
        log_entries: case.log.len(),
        full_log_entries: case.log.len(),
        shrink_runs: 0,
        minimal: false,
        reduced_instructions: None,
        added_capabilities: subject.added_capabilities(&case),
        elsewhere: Vec::new(),
    };
    let evidence = Evidence {
        job: subject.job.clone(),
        shrunk_log: case.log.clone(),
        full_log: case.log,
        variant: case.words,
        twin: None,
        reduced: None,
        tool_output: None,
        expected: None,
        actual: None,
        wrong: None,
        driver_log: String::new(),
        driver_code: Default::default(),
    };
    let known = Known {
        id,
        owner,
        kind,
        failure: OUTAGE.into(),
        kinship: None,
        signature,
        trigger: Trigger::default(),
        length,
        traits: None,
        origin: None,
    };
    Conclusion::Found(Box::new(Finding { description, evidence }), Box::new(known))
}
