//! AmberScript, read into a job and written from one.
//!
//! Where Amber's manual and its behaviour differ, this follows the behaviour.

mod element;
mod features;
mod levels;
mod lower;
mod parse;
mod script;
mod shaders;
mod tokens;
mod write;

pub use write::{AmberError, Disagreement, Goal};

pub use self::features::feature_of_capability;
use crate::Job;
use crate::read::{Files, LoadError, Text};

/// Reads the script in `file`. `files` holds any others that it names.
pub fn read(files: &dyn Files, file: &Text, name: String) -> Result<Job, LoadError> {
    let script = parse::script(files, file)?;
    let mut job = Job { name, ..Job::default() };
    let shaders = shaders::compile_attached(file, &script, &mut job)?;
    lower::job(file, &script, &shaders, job)
}
