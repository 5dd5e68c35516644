//! Reads a shader file in any language.

use std::ffi::OsString;
use std::path::Path;

use super::names::{Kind, Language, Name};
use super::{Files, LoadError, Text};
use crate::reflect::{Module, words_from_bytes};
use crate::tools::{self, Environment, Rejection};
use crate::{Origin, Shader, Stage};

/// The newest SPIR-V version that asks nothing of a module written for an older one.
const DEFAULT_ASSEMBLY_VERSION: u8 = 3;

/// A shader with its interface.
pub struct Reflected {
    pub shader: Shader,
    pub module: Module,
}

pub fn read(files: &dyn Files, path: &Path) -> Result<Reflected, LoadError> {
    let (bytes, origin) = match Name::new(path).map(|name| name.kind) {
        Some(Kind::Shader(Language::Assembly, _)) => (assemble(&files.text(path)?)?, Origin::Spirv),
        Some(Kind::Shader(Language::Glsl, Some(stage))) => {
            let file = files.text(path)?;
            (compile_glsl(&file, stage)?, Origin::Source(file.text))
        }
        _ => (files.bytes(path)?, Origin::Spirv),
    };
    let words = words_from_bytes(&bytes).map_err(|error| LoadError::new(path, error))?;
    let module = Module::parse(&words).map_err(|error| LoadError::new(path, error))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Reflected { shader: Shader { name, words, origin }, module })
}

/// Assembles for the version in the header comment that `spirv-dis` writes.
fn assemble(file: &Text) -> Result<Vec<u8>, LoadError> {
    let stated = file.text.lines().find_map(|line| line.trim().strip_prefix("; Version: 1.")?.parse().ok());
    let environment = Environment::spirv(stated.unwrap_or(DEFAULT_ASSEMBLY_VERSION))
        .ok_or_else(|| file.error("the version in the header comment is not one of 1.0 to 1.6"))?;
    let verdict = tools::assemble(&file.text, environment).map_err(|error| file.error(error))?;
    verdict.map_err(|rejection| file.rejected(0, rejection))
}

/// Compiles for the oldest version of SPIR-V that has what the shader uses.
fn compile_glsl(file: &Text, stage: Stage) -> Result<Vec<u8>, LoadError> {
    let mut options: Vec<OsString> = vec!["--auto-map-bindings".into(), "--auto-map-locations".into()];
    if let Ok(path) = std::path::absolute(&file.path) {
        options.extend(path.parent().map(|folder| [OsString::from("-I"), folder.into()].into_iter().collect()));
    }
    let mut environments = [0, 3, 4, 6].into_iter().filter_map(Environment::spirv).peekable();
    loop {
        let environment = environments.next().unwrap_or_default();
        let needs_newer = |rejection: &Rejection| rejection.complaints.iter().any(|(_, text)| text.contains("SPIR-V"));
        match tools::compile_glsl(&file.text, stage, environment, &options).map_err(|error| file.error(error))? {
            Ok(bytes) => return Ok(bytes),
            Err(rejection) if needs_newer(&rejection) && environments.peek().is_some() => {}
            Err(rejection) => return Err(file.rejected(0, rejection)),
        }
    }
}
