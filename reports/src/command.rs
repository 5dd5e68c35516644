//! The command line that reproduces a finding, quoted for a shell.

use std::path::Path;

use isomer_harness::Description;

/// The flags that name the finding's target and its tool.
pub fn reproduce_flags(description: &Description) -> String {
    let tool = description.through.iter().flat_map(|through| ["--through", through]);
    shell_words::join(["--target", &description.target].into_iter().chain(tool))
}

/// The whole command, for a finding whose folder or zip is at `path`.
pub fn reproduce_command(path: &Path, description: &Description) -> String {
    format!("isomer reproduce {} {}", shell_words::quote(&path.to_string_lossy()), reproduce_flags(description))
}
