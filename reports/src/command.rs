//! The command lines that reproduce a finding, quoted for a shell.

use std::path::Path;

use isomer_drivers::{Culprit, Environment, TargetSpec};
use isomer_harness::Description;

/// The flags that name the finding's target and its tool.
pub fn reproduce_flags(description: &Description) -> String {
    flags(description, description.through.as_deref())
}

/// The whole command, for a finding whose folder or zip is at `path`.
pub fn reproduce_command(path: &Path, description: &Description) -> String {
    format!("isomer reproduce {} {}", shell_words::quote(&path.to_string_lossy()), reproduce_flags(description))
}

/// Runs one of a finding's scripts on its target.
pub(crate) fn exec_command(script: &str, description: &Description) -> String {
    let tool = description.through.as_ref().map(|through| match description.passes.join(" ") {
        passes if passes.is_empty() => through.clone(),
        passes => format!("{through} --skip-validation {passes} {{in}} -o {{out}}"),
    });
    format!("isomer exec {script} {}", flags(description, tool.as_deref()))
}

/// Runs a script in Amber, with the variables that the target had. `None` where Amber alone would not show the bug.
pub(crate) fn amber_command(amber: &str, script: &str, description: &Description) -> Option<String> {
    let (mut variables, target) = match description.spelling().parse().ok()? {
        TargetSpec::WithEnvironment(variables, target) => (variables, *target),
        target => (Environment::new(), target),
    };
    match target {
        _ if description.through.is_some() || description.culprit != Culprit::Driver => return None,
        TargetSpec::Vulkan(_) | TargetSpec::Manifest(..) => {}
        // Only these checks make ACO complain of its own code.
        TargetSpec::Radv(_) => _ = variables.entry("ACO_DEBUG".into()).or_insert("validateir,validatera".into()),
        _ => return None,
    }
    let set: String = variables.iter().map(|(name, value)| format!("{name}={} ", shell_words::quote(value))).collect();
    Some(format!("{set}{amber} {script}"))
}

fn flags(description: &Description, tool: Option<&str>) -> String {
    let tool = tool.into_iter().flat_map(|through| ["--through", through]);
    shell_words::join(["--target", description.spelling()].into_iter().chain(tool))
}
