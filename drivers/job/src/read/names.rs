//! What a file's name says about it, and which files belong together.

use std::path::{Path, PathBuf};

use super::Files;
use crate::Stage;

/// How a shader is written, most compiled first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Binary,
    Assembly,
    Glsl,
    Wgsl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Json,
    Amber,
    Shader(Language, Option<Stage>),
}

/// A path, taken apart.
#[derive(Clone, Debug)]
pub struct Name {
    pub path: PathBuf,
    /// The path less the extensions that gave its kind.
    stem: PathBuf,
    pub kind: Kind,
}

fn lowercase_extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

fn stage_of(path: &Path) -> Option<Stage> {
    let extension = lowercase_extension(path)?;
    Stage::ALL.iter().copied().find(|stage| stage.extension() == extension)
}

impl Name {
    pub fn new(path: &Path) -> Option<Self> {
        let mut stem = path.with_extension("");
        let inner_stage = stage_of(&stem);
        let kind = match lowercase_extension(path)?.as_str() {
            "json" => Kind::Json,
            "amber" => Kind::Amber,
            "spv" => Kind::Shader(Language::Binary, inner_stage),
            "spvasm" => Kind::Shader(Language::Assembly, inner_stage),
            "asm" => Kind::Shader(Language::Assembly, Some(inner_stage?)),
            "glsl" => Kind::Shader(Language::Glsl, Some(inner_stage?)),
            "wgsl" => Kind::Shader(Language::Wgsl, inner_stage),
            _ => {
                return Some(Self {
                    path: path.to_owned(),
                    stem,
                    kind: Kind::Shader(Language::Glsl, Some(stage_of(path)?)),
                });
            }
        };
        if let Kind::Shader(_, Some(_)) = kind {
            stem.set_extension("");
        }
        Some(Self { path: path.to_owned(), stem, kind })
    }

    pub fn job_name(&self) -> String {
        self.stem.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The file with the same stem and these extensions, in lower or upper case.
    pub fn sibling(&self, files: &dyn Files, extensions: &str) -> Option<Self> {
        let spellings = [extensions.to_owned(), extensions.to_ascii_uppercase()];
        let mut paths = spellings.into_iter().map(|extensions| self.stem.with_added_extension(extensions));
        Self::new(&paths.find(|path| files.exists(path))?)
    }

    /// The most compiled form of the shader with the same stem, for a stage or with none in its name.
    pub fn shader(&self, files: &dyn Files, stage: Option<Stage>) -> Option<Self> {
        let Some(stage) = stage else {
            return ["spv", "spvasm", "wgsl"].iter().find_map(|extension| self.sibling(files, extension));
        };
        let forms = [".spv", ".spvasm", ".asm", "", ".glsl", ".wgsl"];
        forms.iter().find_map(|form| self.sibling(files, &format!("{}{form}", stage.extension())))
    }

    /// The shaders with the same stem: one for each stage, or else the one that names no stage.
    pub fn shaders(&self, files: &dyn Files) -> Vec<Self> {
        let staged: Vec<Self> = Stage::ALL.iter().filter_map(|&stage| self.shader(files, Some(stage))).collect();
        let is_lone_source = matches!(staged[..], [Self { kind: Kind::Shader(Language::Glsl, _), .. }]);
        match self.shader(files, None) {
            // `a.spv` is taken for the compiled form of `a.comp`.
            Some(compiled @ Self { kind: Kind::Shader(Language::Binary | Language::Assembly, _), .. })
                if is_lone_source =>
            {
                vec![compiled]
            }
            unstaged => staged.into_iter().chain(unstaged).collect(),
        }
    }
}
