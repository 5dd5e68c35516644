//! Why a job file could not be read.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use thiserror::Error;

use crate::limits::Exceeded;
use crate::reflect::ModuleError;
use crate::tools::Rejection;
use crate::{Inconsistency, Mismatch, StoredJobError, ToolError};

/// The most characters of a line that an error quotes.
const QUOTED_CHARS: usize = 160;
/// The most complaints of a compiler that an error lists.
const LISTED_COMPLAINTS: usize = 10;

/// Displays as `FILE:LINE: CAUSE`, with the line quoted below.
#[derive(Debug, Error)]
pub struct LoadError {
    pub path: PathBuf,
    pub location: Option<Location>,
    pub cause: Box<Cause>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// From 1.
    pub line: usize,
    pub text: String,
}

#[derive(Debug, Error)]
pub enum Cause {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    Module(#[from] ModuleError),
    #[error(transparent)]
    Mismatch(#[from] Mismatch),
    #[error(transparent)]
    Inconsistent(#[from] Inconsistency),
    #[error(transparent)]
    Stored(#[from] StoredJobError),
    #[error(transparent)]
    Limit(#[from] Exceeded),
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// The file does not say what its format requires.
    #[error("{0}")]
    Invalid(String),
}

impl From<String> for Cause {
    fn from(message: String) -> Self {
        Self::Invalid(message)
    }
}

impl From<&str> for Cause {
    fn from(message: &str) -> Self {
        Self::Invalid(message.into())
    }
}

impl LoadError {
    pub(crate) fn new(path: &Path, cause: impl Into<Cause>) -> Self {
        Self { path: path.to_owned(), location: None, cause: Box::new(cause.into()) }
    }

    /// Whether the fault is the machine's, not the file's.
    pub fn is_missing_tool(&self) -> bool {
        matches!(*self.cause, Cause::Tool(ToolError::Missing { .. }))
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, cause) = (self.path.display(), self.cause.to_string());
        let Some(Location { line, text }) = &self.location else {
            return write!(f, "{path}: {cause}");
        };
        let mut lines = cause.lines();
        write!(f, "{path}:{line}: {}\n{line:>5} | {text}", lines.next().unwrap_or_default())?;
        lines.try_for_each(|more| write!(f, "\n{more}"))
    }
}

/// A text file, to which errors can point.
#[derive(Clone, Debug)]
pub struct Text {
    pub path: PathBuf,
    pub text: String,
}

impl Text {
    /// Decodes UTF-8, or UTF-16 with a byte order mark, and makes every line end in LF.
    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        Self { path: path.to_owned(), text }
    }

    pub fn error(&self, cause: impl Into<Cause>) -> LoadError {
        LoadError::new(&self.path, cause)
    }

    pub fn error_at(&self, line: usize, cause: impl Into<Cause>) -> LoadError {
        let text = self.text.lines().nth(line.saturating_sub(1)).unwrap_or_default().trim();
        let printable = text.chars().map(|c| if c.is_control() { ' ' } else { c });
        let location = Location { line, text: printable.take(QUOTED_CHARS).collect() };
        LoadError { location: Some(location), ..self.error(cause) }
    }

    /// A compiler's complaints about a shader that starts after `lines_before` lines of this file.
    pub fn rejected(&self, lines_before: usize, rejection: Rejection) -> LoadError {
        let mut complaints = rejection.complaints.into_iter().take(LISTED_COMPLAINTS);
        let (first_line, mut message) = complaints.next().unwrap_or_default();
        for (line, more) in complaints {
            message += &format!("\n{}:{}: {more}", self.path.display(), lines_before + line.unwrap_or(0));
        }
        match lines_before + first_line.unwrap_or(0) {
            0 => self.error(message),
            line => self.error_at(line, message),
        }
    }
}
