//! Reads a shader file in any language.

use std::ffi::OsString;
use std::path::Path;

use super::names::{Kind, Language, Name};
use super::{Files, LoadError, Text, wgsl};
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
    let decode = |bytes: Vec<u8>| words_from_bytes(&bytes).map_err(|error| LoadError::new(path, error));
    let (words, origin) = match Name::new(path).map(|name| name.kind) {
        Some(Kind::Shader(Language::Assembly, _)) => {
            let file = files.text(path)?;
            (decode(Excerpt::whole(&file).assemble(stated_environment(&file)?)?)?, Origin::Spirv)
        }
        Some(Kind::Shader(Language::Glsl, Some(stage))) => {
            let file = files.text(path)?;
            let options = ["--auto-map-bindings", "--auto-map-locations"];
            (decode(Excerpt::whole(&file).compile_glsl(stage, None, &options)?)?, Origin::Source(file.text))
        }
        Some(Kind::Shader(Language::Wgsl, _)) => {
            let file = files.text(path)?;
            (wgsl::compile(&file)?, Origin::Source(file.text))
        }
        _ => (decode(files.bytes(path)?)?, Origin::Spirv),
    };
    let module = Module::parse(&words).map_err(|error| LoadError::new(path, error))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Reflected { shader: Shader { name, words, origin }, module })
}

/// The version in the header comment that `spirv-dis` writes.
fn stated_environment(file: &Text) -> Result<Environment, LoadError> {
    let stated = file.text.lines().find_map(|line| line.trim().strip_prefix("; Version: 1.")?.parse().ok());
    Environment::spirv(stated.unwrap_or(DEFAULT_ASSEMBLY_VERSION))
        .ok_or_else(|| file.error("the version in the header comment is not one of 1.0 to 1.6"))
}

/// A shader's text, and its place in the file that errors should point to.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    pub file: &'a Text,
    pub lines_before: usize,
    pub text: &'a str,
}

impl<'a> Excerpt<'a> {
    pub fn whole(file: &'a Text) -> Self {
        Self { file, lines_before: 0, text: &file.text }
    }

    pub fn assemble(self, environment: Environment) -> Result<Vec<u8>, LoadError> {
        let verdict = tools::assemble(self.text, environment).map_err(|error| self.file.error(error))?;
        verdict.map_err(|rejection| self.file.rejected(self.lines_before, rejection))
    }

    /// With no environment, compiles for the oldest version of SPIR-V that has what the shader uses.
    pub fn compile_glsl(
        self,
        stage: Stage,
        environment: Option<Environment>,
        options: &[&str],
    ) -> Result<Vec<u8>, LoadError> {
        let Self { file, lines_before, text } = self;
        let mut options: Vec<OsString> = options.iter().map(OsString::from).collect();
        if let Ok(path) = std::path::absolute(&file.path) {
            options.extend(path.parent().map(|folder| [OsString::from("-I"), folder.into()].into_iter().collect()));
        }
        let mut newer = Environment::newer().filter(|_| environment.is_none());
        let mut tried = environment.unwrap_or_default();
        let needs_newer = |rejection: &Rejection| rejection.complaints.iter().any(|(_, text)| text.contains("SPIR-V"));
        loop {
            match (tools::compile_glsl(text, stage, tried, &options).map_err(|error| file.error(error))?, newer.next())
            {
                (Ok(bytes), _) => return Ok(bytes),
                (Err(rejection), Some(next)) if needs_newer(&rejection) => tried = next,
                (Err(rejection), _) => return Err(file.rejected(lines_before, rejection)),
            }
        }
    }
}
