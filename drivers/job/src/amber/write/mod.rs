//! Writes a job as a script that Amber itself accepts.

/// Appends a line to a script.
macro_rules! emit {
    ($text:expr, $($line:tt)*) => {{
        $text.push_str(&format!($($line)*));
        $text.push('\n');
    }};
}

mod buffers;
mod commands;
mod expectations;
mod names;
mod pipelines;
mod probes;
mod shaders;
mod state;

use thiserror::Error;

use crate::limits::Exceeded;
use crate::reflect::{self, ModuleError};
use crate::{Job, OutputId, Replacement, ToolError};
use buffers::Declaration;
use names::{Names, Side};

/// What a script is to show. It also keeps the job's own expectations.
#[derive(Clone, Copy, Debug)]
pub enum Goal<'a> {
    /// The variant runs: for a crash, a hang or a compile error.
    Runs,
    /// The original and the variant agree in these outputs, or exactly in all if none is listed.
    Agrees(&'a [Disagreement<'a>]),
    /// The variant gives the expected values where it was wrong: for a fault that the original shares.
    Gives(&'a [Disagreement<'a>]),
}

/// An output that was seen to be wrong.
#[derive(Clone, Copy, Debug)]
pub struct Disagreement<'a> {
    pub output: OutputId,
    pub expected: &'a [u8],
    pub actual: &'a [u8],
    /// The bits of each wrong scalar are set. The others may differ between sound drivers.
    pub wrong: &'a [u8],
}

#[derive(Debug, Error)]
pub enum AmberError {
    #[error("AmberScript cannot express {0}")]
    Inexpressible(String),
    #[error(transparent)]
    Module(#[from] ModuleError),
    #[error(transparent)]
    Limit(#[from] Exceeded),
    #[error(transparent)]
    Tool(#[from] ToolError),
}

type Written<T = ()> = Result<T, AmberError>;

fn inexpressible<T>(what: impl Into<String>) -> Written<T> {
    Err(AmberError::Inexpressible(what.into()))
}

struct Writer<'a> {
    job: &'a Job,
    replacements: &'a [Replacement],
    goal: Goal<'a>,
    /// The copies of the job that the script runs.
    sides: &'static [Side],
    names: Names,
    /// For each resource.
    declarations: Vec<Declaration>,
    text: String,
}

impl Job {
    /// A script that needs no other file. The variant is the job with `replacements`.
    pub fn to_amber(&self, replacements: &[Replacement], goal: Goal<'_>) -> Result<String, AmberError> {
        let mut writer = Writer {
            job: self,
            replacements,
            goal,
            sides: match goal {
                Goal::Agrees(_) => &[Side::Original, Side::Variant],
                Goal::Runs | Goal::Gives(_) => &[Side::Variant],
            },
            names: Names::new(self, replacements),
            declarations: self.resources.iter().map(Declaration::of).collect(),
            text: String::new(),
        };
        writer.header()?;
        writer.shaders()?;
        writer.buffers()?;
        writer.pipelines()?;
        writer.commands()?;
        Ok(writer.text)
    }

    /// Amber's command for the script of [`Job::to_amber`], less the file. It needs no validation layers.
    pub fn amber_command(&self, replacements: &[Replacement]) -> String {
        let modules = self.shaders.iter().map(|shader| &shader.words).chain(replacements.iter().map(|r| &r.words));
        let vulkan = match modules.filter_map(|words| reflect::version(words)).max().unwrap_or_default() {
            (_, ..=3) => 1,
            (_, 4 | 5) => 2,
            _ => 3,
        };
        format!("amber -d -v 1.{vulkan}")
    }
}

/// A float as Amber reads one: with a point, and with infinity as a number too large to hold.
fn float(value: impl Into<f64> + std::fmt::Debug + Copy) -> String {
    let (text, value) = (format!("{value:?}"), value.into());
    match text.split_once('e') {
        _ if value.is_nan() => "nan".into(),
        _ if value.is_infinite() => text.replace("inf", "1.0e999"),
        Some((digits, exponent)) if !digits.contains('.') => format!("{digits}.0e{exponent}"),
        _ => text,
    }
}
