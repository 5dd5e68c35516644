//! `--shrink`: shrinks a log against the user's interestingness test.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use isomer_fuzzcore::{Interest, Original, ShrinkOptions, Variant, shrink_in_parallel};

use super::{Fuzz, about, failure, files};
use crate::exit::Diagnostic;
use crate::terminal;

impl Fuzz {
    pub(super) fn shrink(&self, original: &Original, path: &Path) -> Result<Variant, Diagnostic> {
        let log = files::read_log(path)?;
        // As in spirv-fuzz, the test of the whole log and the first step share a number.
        let (mut numbers, mut trouble) = ([0].into_iter().chain(0..), None);
        let mut test = |variants: &[&Variant]| {
            let results: Vec<_> = thread::scope(|scope| {
                let numbered = variants.iter().copied().zip(numbers.by_ref());
                let start = |(variant, number)| scope.spawn(move || self.test_candidate(variant, number));
                let tests: Vec<_> = numbered.map(start).collect();
                tests.into_iter().map(|test| test.join().expect("a test does not panic")).collect()
            });
            let noted = results.into_iter().map(|result| result.map_err(|error| trouble = Some(error)));
            noted.map(|result| result.unwrap_or(Interest::Stop)).collect()
        };
        let options = ShrinkOptions { max_tests: self.shrinker_step_limit };
        let shrunk = shrink_in_parallel(original, &log, &options, self.shrinker_jobs, &mut test);
        trouble.map_or(Ok(()), Err)?;
        let shrunk = shrunk.map_err(|error| about(path, error))?;
        if !shrunk.minimal {
            terminal::warning(format!("the step limit of {} was reached, so the log may shrink further", shrunk.tests));
        }
        Ok(shrunk.variant)
    }

    fn test_candidate(&self, variant: &Variant, number: usize) -> Result<Interest, Diagnostic> {
        let mut path = self.shrinker_temp_file_prefix.clone();
        path.push(format!("{number:04}.spv"));
        let path = PathBuf::from(path);
        files::write(&path, variant.to_bytes())?;
        if self.replay_validation {
            self.validator.check(&variant.module, path.display())?;
        }
        let status = command(&self.test).arg(&path).status();
        match status.map_err(|error| failure(format!("cannot run the test: {error}")))?.code() {
            Some(0) => Ok(Interest::Interesting),
            _ => Ok(Interest::Boring),
        }
    }
}

/// spirv-fuzz hands the words to a shell, so scripts may give a whole command line as one word. Words that begin
/// with a program are its arguments as they are, and the candidate's path always is.
fn command(words: &[OsString]) -> Command {
    let mut shell = Command::new("sh");
    if words.first().is_some_and(|program| which::which(program).is_ok()) {
        // The shell also runs a script that has no `#!` line.
        shell.args(["-c", r#"exec "$@""#, "sh"]).args(words);
    } else {
        let mut line = words.join(OsStr::new(" "));
        line.push(r#" "$1""#);
        shell.arg("-c").arg(line).arg("sh");
    }
    shell
}
