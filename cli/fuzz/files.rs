//! Reads and writes the modules and side files of `isomer fuzz`.

use std::fs;
use std::path::Path;

use isomer_fuzzcore::log::FactSequence;
use isomer_fuzzcore::{Donors, Log, Module, Original, Variant};
use isomer_job::{Disk, Files};

use super::{Validator, about};
use crate::exit::Diagnostic;
use crate::terminal;

const BINARY_LOG: &str = "transformations";
const JSON_LOG: &str = "transformations_json";

/// Reads a module and the facts file beside it.
pub fn read_original(path: &Path, validator: &Validator) -> Result<Original, Diagnostic> {
    let module = read_module(path)?;
    if module.has_unknown_instructions() {
        terminal::warning(format!(
            "{}: it has instructions that isomer does not know, so it is not validated",
            path.display()
        ));
    } else {
        validator.check(&module, path.display())?;
    }
    let (mut original, path) = (Original::new(module), path.with_extension("facts"));
    for (number, fact) in (1..).zip(&read_facts(&path)?.fact) {
        if let Err(refusal) = original.add_fact(fact) {
            terminal::warning(format!("{}: fact {number} is ignored: {refusal}", path.display()));
        }
    }
    Ok(original)
}

/// A file that does not exist has no facts.
pub fn read_facts(path: &Path) -> Result<FactSequence, Diagnostic> {
    match path.exists() {
        true => FactSequence::from_json(&read_text(path)?).map_err(|error| about(path, error)),
        false => Ok(FactSequence::default()),
    }
}

/// Reads the modules that a file lists, one path on each line.
pub fn read_donors(list: &Path) -> Result<Donors, Diagnostic> {
    let paths = read_text(list)?;
    let paths = paths.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    let read = |path| {
        read_module(Path::new(path)).map_err(|error| error.with_help(format!("{} lists it as a donor", list.display())))
    };
    paths.map(read).collect::<Result<_, _>>().map(Donors::new)
}

pub fn read_log(path: &Path) -> Result<Log, Diagnostic> {
    let is_json =
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case(JSON_LOG) || end.eq_ignore_ascii_case("json"));
    let log = if is_json { Log::from_json(&read_text(path)?) } else { Log::from_binary(&read(path)?) };
    log.map_err(|error| about(path, error))
}

/// Writes a variant, and its log in both forms.
pub fn write_variant(path: &Path, variant: &Variant) -> Result<(), Diagnostic> {
    write_binary_variant(path, variant)?;
    write(&path.with_extension(JSON_LOG), variant.log.to_json())
}

pub fn write_binary_variant(path: &Path, variant: &Variant) -> Result<(), Diagnostic> {
    if path.extension().is_some_and(|end| end == BINARY_LOG || end == JSON_LOG) {
        return Err(about(path, "the log would overwrite a module of this name"));
    }
    write(path, variant.to_bytes())?;
    write(&path.with_extension(BINARY_LOG), variant.log.to_binary())
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    fs::write(path, contents).map_err(|error| about(path, error))
}

fn read_module(path: &Path) -> Result<Module, Diagnostic> {
    Module::from_bytes(&read(path)?).map_err(|error| about(path, error))
}

fn read_text(path: &Path) -> Result<String, Diagnostic> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    Disk.read(path).map_err(|error| about(path, error))
}
