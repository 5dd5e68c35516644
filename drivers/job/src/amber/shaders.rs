//! Turns the shaders that a script's pipelines attach into modules.

use std::collections::{BTreeMap, BTreeSet};

use super::script::{self, Code, Script, Source};
use crate::read::{Excerpt, LoadError, Text, passthrough};
use crate::reflect::{Module, words_from_bytes};
use crate::tools::Environment;
use crate::{Job, Origin, Shader, ShaderId, Validity, validate};

/// Adds them to `job`, and maps their indices in the script to their ids there.
pub fn compile_attached(
    file: &Text,
    script: &Script,
    job: &mut Job,
) -> Result<BTreeMap<ShaderId, ShaderId>, LoadError> {
    let stages = script.pipelines.iter().flat_map(|pipeline| &pipeline.stages);
    let attached: BTreeSet<ShaderId> = stages.map(|stage| stage.shader).collect();
    attached.into_iter().map(|id| Ok((id, job.add_shader(compile(file, &script.shaders[id.0])?)))).collect()
}

fn compile(file: &Text, shader: &script::Shader) -> Result<Shader, LoadError> {
    let name = shader.name.clone();
    let (bytes, origin) = match &shader.code {
        Code::Passthrough => return Ok(Shader { name, ..passthrough() }),
        Code::Binary(bytes) => (bytes.clone(), Origin::Spirv),
        Code::Assembly(source, Some(environment)) => (excerpt(file, source).assemble(*environment)?, Origin::Spirv),
        Code::Assembly(source, None) => (assemble_for_oldest(excerpt(file, source))?, Origin::Spirv),
        Code::Glsl(source, environment) => {
            let stage = shader.stage.ok_or_else(|| file.error_at(shader.line, "a `multi` shader must be SPIR-V"))?;
            let source = excerpt(file, source);
            (source.compile_glsl(stage, *environment, &[])?, Origin::Source(source.text.into()))
        }
    };
    let words = words_from_bytes(&bytes).and_then(|words| Module::parse(&words).map(|_| words));
    Ok(Shader { name, words: words.map_err(|error| file.error_at(shader.line, error))?, origin })
}

/// Amber's default is SPIR-V 1.0, but the conformance suite picks a newer version for some scripts
/// without saying so in them. Those get the oldest in which they are valid.
fn assemble_for_oldest(source: Excerpt<'_>) -> Result<Vec<u8>, LoadError> {
    let is_valid = |bytes: &Vec<u8>| {
        words_from_bytes(bytes).is_ok_and(|words| validate(&words).is_ok_and(|verdict| verdict == Validity::Valid))
    };
    let default = source.assemble(Environment::default());
    if default.as_ref().is_ok_and(is_valid) {
        return default;
    }
    Environment::newer().filter_map(|newer| source.assemble(newer).ok()).find(is_valid).map_or(default, Ok)
}

fn excerpt<'a>(file: &'a Text, source: &'a Source) -> Excerpt<'a> {
    match source {
        Source::Inline(lines_before, text) => Excerpt { file, lines_before: *lines_before, text },
        Source::File(own) => Excerpt::whole(own),
    }
}
