//! Parses a script's statements, and resolves the names in them.

mod bindings;
mod buffers;
mod commands;
mod expectations;
mod pipelines;
mod shaders;
mod state;

use std::collections::HashMap;
use std::path::PathBuf;

use super::features;
use super::script::{BufferId, Script, Source};
use super::tokens::{Parsed, Tokens, quoted};
use crate::read::{Cause, Files, LoadError, Text};

/// What Amber has and isomer lacks, by the word that starts it.
const LACKING: &[(&str, &str)] = &[
    (
        "ray tracing",
        "ACCELERATION_STRUCTURE SHADER_GROUP SHADER_BINDING_TABLE USE_LIBRARY FLAGS MAX_RAY_PAYLOAD_SIZE \
         MAX_RAY_HIT_ATTRIBUTE_SIZE MAX_RAY_RECURSION_DEPTH ray_tracing ray_generation any_hit closest_hit miss \
         intersection callable",
    ),
    ("OpenCL kernels", "OPENCL-C KERNEL COMPILE_OPTIONS"),
    ("HLSL", "HLSL"),
    ("structure types", "STRUCT"),
    ("optimiser passes in a script; use `--through spirv-opt`", "SHADER_OPTIMIZATION"),
];

/// The error for a word that is not one of those that may stand there, which are `what`.
fn unknown(word: &str, what: &str) -> Cause {
    match LACKING.iter().find(|(_, words)| words.split(' ').any(|known| known == word)) {
        Some((feature, _)) => format!("`{word}` is not supported: isomer lacks {feature}").into(),
        None => format!("unknown {what} {}", quoted(word)).into(),
    }
}

/// The names of one kind of thing, with their indices.
struct Names<'a> {
    kind: &'static str,
    indices: HashMap<&'a str, usize>,
}

impl<'a> Names<'a> {
    fn new(kind: &'static str) -> Self {
        Self { kind, indices: HashMap::new() }
    }

    /// Reads the name of the next thing of this kind.
    fn declare(&mut self, tokens: &mut Tokens<'a>) -> Parsed<String> {
        let name = tokens.take(format_args!("a name for the {}", self.kind), Some)?;
        match self.indices.insert(name, self.indices.len()) {
            Some(_) => Err(format!("there is already a {} named {}", self.kind, quoted(name)).into()),
            None => Ok(name.into()),
        }
    }

    /// Reads the name of one that is declared.
    fn find(&self, tokens: &mut Tokens<'a>) -> Parsed<usize> {
        let name = tokens.take(format_args!("the name of a {}", self.kind), Some)?;
        let index = self.indices.get(name).copied();
        Ok(index.ok_or_else(|| format!("no {} named {} is declared above", self.kind, quoted(name)))?)
    }
}

struct Parser<'a> {
    files: &'a dyn Files,
    file: &'a Text,
    tokens: Tokens<'a>,
    script: Script,
    shaders: Names<'a>,
    buffers: Names<'a>,
    samplers: Names<'a>,
    pipelines: Names<'a>,
    virtual_files: HashMap<&'a str, Source>,
    /// The bytes that initialisers and files have taken so far.
    bytes_held: usize,
    /// The commands so far, with repeats counted.
    commands_run: usize,
}

pub fn script(files: &dyn Files, file: &Text) -> Result<Script, LoadError> {
    let mut parser = Parser {
        files,
        file,
        tokens: Tokens::new(&file.text),
        script: Script::default(),
        shaders: Names::new("shader"),
        buffers: Names::new("buffer"),
        samplers: Names::new("sampler"),
        pipelines: Names::new("pipeline"),
        virtual_files: HashMap::new(),
        bytes_held: 0,
        commands_run: 0,
    };
    while let Some(word) = parser.tokens.next_on_any_line() {
        let parsed = parser.statement(word).and_then(|()| parser.tokens.end_statement());
        parsed.map_err(|cause| file.error_at(parser.tokens.line, cause))?;
    }
    Ok(parser.script)
}

impl Parser<'_> {
    fn statement(&mut self, word: &str) -> Parsed {
        let (tokens, requirements) = (&mut self.tokens, &mut self.script.requirements);
        match word {
            "DEVICE_FEATURE" => {
                tokens.take("a feature that Amber knows", |name| features::require_feature(requirements, name))?;
            }
            "DEVICE_PROPERTY" => {
                tokens.take("a property that Amber knows", |name| features::require_property(requirements, name))?;
            }
            "DEVICE_EXTENSION" => requirements.device_extensions.push(tokens.word("an extension")?.into()),
            "INSTANCE_EXTENSION" => requirements.instance_extensions.push(tokens.word("an extension")?.into()),
            // The time limit is the user's to set, for all jobs alike.
            "SET" => {
                tokens.keyword("ENGINE_DATA")?;
                tokens.labelled("fence_timeout_ms")?;
            }
            "VIRTUAL_FILE" => self.virtual_file()?,
            "SHADER" => self.shader()?,
            "BUFFER" => self.buffer()?,
            "IMAGE" => self.image()?,
            "SAMPLER" => {
                self.samplers.declare(tokens)?;
                self.script.samplers.push(state::sampler(tokens)?);
            }
            "PIPELINE" => self.pipeline()?,
            "DERIVE_PIPELINE" => self.derived_pipeline()?,
            "REPEAT" => self.repeat()?,
            _ if word.starts_with('[') => return Err("this is VkScript, and isomer reads only AmberScript".into()),
            _ => self.lone_command(word)?,
        }
        Ok(())
    }

    fn declared_buffer(&mut self) -> Parsed<BufferId> {
        self.buffers.find(&mut self.tokens).map(BufferId)
    }

    /// Counts memory that is about to be taken.
    fn hold(&mut self, bytes: usize) -> Parsed {
        self.bytes_held = crate::limits::JOB_BYTES.check(self.bytes_held.saturating_add(bytes))?;
        Ok(())
    }

    /// Reads a path, and the file that it names relative to the script.
    fn named_file(&mut self) -> Parsed<(PathBuf, Vec<u8>)> {
        let path = self.file.path.with_file_name(self.tokens.word("a file's name")?);
        let bytes = self.files.read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        self.hold(bytes.len())?;
        Ok((path, bytes))
    }
}
