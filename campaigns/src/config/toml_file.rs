//! Reads a TOML file, and shows a fault in it at its line.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use serde::de::DeserializeOwned;
use toml_edit::{Document, Item};

use crate::fleet::mask_secrets;

/// A baseline of ten thousand findings has a quarter of this.
const MOST_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", .path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub message: String,
    pub place: Option<Box<Place>>,
}

#[derive(Debug)]
pub struct Place {
    /// The whole file, with no password in it.
    pub text: String,
    pub span: Range<usize>,
    pub hint: Option<String>,
}

pub(crate) struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl FileError {
    pub(crate) fn new(path: &Path, message: impl ToString) -> Self {
        Self { path: path.into(), message: message.to_string(), place: None }
    }
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| FileError::new(path, error))? as u64 > MOST_BYTES {
            return Err(FileError::new(path, format_args!("it is larger than {} MiB", MOST_BYTES >> 20)));
        }
        Ok(Self { path: path.into(), text: UTF_8.decode(&bytes).0.into() })
    }

    /// The folder that its paths start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        toml::from_str(&self.text).map_err(|error| {
            let message =
                error.message().trim().replace("unknown field", "unknown key").replace("missing field", "missing key");
            // serde's form is: unknown key `a`, expected one of `b`, `c`
            let unknown = message.split_once(", expected ").filter(|_| message.starts_with("unknown"));
            let Some((complaint, choices)) = unknown else { return self.fault(error.span(), &message, None) };
            let wrong = complaint.split('`').nth(1).unwrap_or_default();
            let hint = likely(wrong, choices.split('`').skip(1).step_by(2)).unwrap_or(format!("expected {choices}"));
            self.fault(error.span(), complaint, Some(hint))
        })
    }

    /// A fault in what `keys` lead to. A number among them picks from a list.
    pub fn fault_at(&self, keys: &[&str], message: impl ToString, hint: Option<String>) -> FileError {
        let document = Document::parse(&self.text).ok();
        let root = document.as_ref().map(Document::as_item);
        let path = keys.iter().scan(root, |item: &mut Option<&Item>, key| {
            *item = item.and_then(|item| item.get(key).or_else(|| item.get(key.parse::<usize>().ok()?)));
            *item
        });
        self.fault(path.filter_map(Item::span).last(), &message.to_string(), hint)
    }

    fn fault(&self, span: Option<Range<usize>>, message: &str, hint: Option<String>) -> FileError {
        let place = span.map(|span| Box::new(Place { text: mask_secrets(&self.text), span, hint }));
        FileError { path: self.path.clone(), message: mask_secrets(message), place }
    }
}

/// Offers the choice that `wrong` is most likely a misspelling of.
pub(crate) fn likely<'a>(wrong: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let likeness =
        |choice: &&str| (1000.0 * strsim::jaro_winkler(&wrong.to_lowercase(), &choice.to_lowercase())) as u32;
    let nearest = choices.into_iter().max_by_key(likeness).filter(|choice| likeness(choice) >= 800)?;
    Some(format!("did you mean `{nearest}`?"))
}
