//! `isomer fuzz`: the fuzz core alone, behind spirv-fuzz's command line.

mod files;
mod generate;
mod replay;
mod shrink;
mod validator;

use std::ffi::OsString;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use isomer_fuzzcore::force_render_red;

pub use self::files::{read_facts, read_log};
use self::validator::Validator;
use crate::exit::{Diagnostic, Exit};

/// spirv-fuzz exits with 1 whatever went wrong.
pub const FAILURE: Exit = Exit::Finding;

/// Make, replay or shrink a variant of one module, with spirv-fuzz's flags and files
#[derive(Args)]
#[command(
    version,
    after_help = "Facts are read from IN.facts if it exists. The log goes to OUT.transformations and \
                  OUT.transformations_json.\nThe exit code is 0 on success and 1 on any failure.",
    group = ArgGroup::new("mode").args(["replay", "shrink", "force_render_red"]),
    group = ArgGroup::new("log").args(["replay", "shrink"]),
)]
pub struct Fuzz {
    /// The original
    #[arg(value_name = "IN.spv")]
    input: PathBuf,
    /// Where the variant goes. With --count, a folder
    #[arg(short, value_name = "OUT.spv")]
    output: PathBuf,
    /// For --shrink: a command that is given a candidate's path, and exits with 0 if it is interesting
    #[arg(value_name = "TEST", requires = "shrink")]
    test: Vec<OsString>,
    /// Write a fragment shader that renders red, and whose own code is compiled but never runs
    #[arg(long)]
    force_render_red: bool,

    #[command(flatten, next_help_heading = "Fuzzing")]
    generation: generate::Generation,

    /// Apply a log instead of fuzzing
    #[arg(long, value_name = "LOG", help_heading = "Replaying")]
    replay: Option<PathBuf>,
    /// Replay only the first N entries, or all but the last -N. 0 is all
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true, help_heading = "Replaying")]
    replay_range: isize,
    /// Validate after each entry that is replayed, or each candidate while shrinking
    #[arg(long, requires = "log", help_heading = "Replaying")]
    replay_validation: bool,

    /// Shrink a log while TEST finds its variant interesting
    #[arg(long, value_name = "LOG", requires = "test", help_heading = "Shrinking")]
    shrink: Option<PathBuf>,
    /// The most times to run TEST, after the first
    #[arg(long, value_name = "N", default_value_t = 250, help_heading = "Shrinking")]
    shrinker_step_limit: usize,
    /// Run TEST on this many candidates at once. The result is the same, if TEST can run beside itself
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN, help_heading = "Shrinking")]
    shrinker_jobs: NonZeroUsize,
    /// Candidates are written to PREFIX0000.spv, PREFIX0001.spv and so on
    #[arg(long, value_name = "PREFIX", default_value = "temp_", help_heading = "Shrinking")]
    shrinker_temp_file_prefix: OsString,

    #[command(flatten, next_help_heading = "Passed to spirv-val")]
    validator: Validator,
}

impl Fuzz {
    pub fn execute(self) -> Result<Exit, Diagnostic> {
        let original = files::read_original(&self.input, &self.validator)?;
        if let Some(log) = &self.replay {
            files::write_variant(&self.output, &self.replay(&original, log)?)?;
        } else if let Some(log) = &self.shrink {
            files::write_variant(&self.output, &self.shrink(&original, log)?)?;
        } else if self.force_render_red {
            let red = force_render_red(&original)
                .map_err(|error| about(&self.input, format!("cannot force red: {error}")))?;
            files::write(&self.output, red.to_bytes())?;
        } else {
            self.generation.run(&original, &self.validator, &self.output)?;
        }
        Ok(Exit::Success)
    }
}

fn failure(message: impl Display) -> Diagnostic {
    Diagnostic::new(FAILURE, message)
}

fn about(path: &Path, cause: impl Display) -> Diagnostic {
    failure(format!("{}: {cause}", path.display()))
}
