//! Passes a job's shaders through the tool, and checks what comes out.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use isomer_job::limits::MODULE_BYTES;
use isomer_job::reflect::{words_from_bytes, words_to_bytes};
use isomer_job::{JobView, Outcome, Replacement, ShaderId, Stage, ToolFailure, ToolFault, Validity, validate};

use super::{Files, Through};
use crate::backend::{Step, Tracker};
use crate::child::death;

pub(crate) struct Tool {
    through: Through,
    folder: PathBuf,
    /// What `passes` made of the job's own shaders, to stand beside later variants of another.
    unchanged: Vec<Replacement>,
    passes: Vec<String>,
}

/// Why the shaders do not reach the driver.
pub(crate) enum ToolStop {
    Outcome(Outcome),
    /// Not the tool's fault, nor the shader's.
    Broken(String),
}

impl Tool {
    pub fn new(through: Through, folder: PathBuf) -> Self {
        Self { through, folder, unchanged: Vec::new(), passes: Vec::new() }
    }

    pub fn forget_job(&mut self) {
        self.unchanged.clear();
    }

    /// What the tool makes of each of the user's shaders.
    pub fn apply(
        &mut self,
        view: JobView,
        passes: &[String],
        tracker: &mut Tracker,
    ) -> Result<Vec<Replacement>, ToolStop> {
        // An original is run again to see whether it is steady, and the tool is part of that.
        if self.passes != passes || view.replacements.is_empty() {
            self.passes = passes.to_vec();
            self.unchanged.clear();
        }
        let mut results = Vec::new();
        for shader in view.job.subjects() {
            let is_own = view.replacements.iter().all(|r| r.shader != shader);
            let kept = self.unchanged.iter().find(|kept| kept.shader == shader);
            if let Some(kept) = kept.filter(|_| is_own) {
                results.push(kept.clone());
                continue;
            }
            let words = self.transform(view, shader, tracker)?;
            let result = Replacement { shader, words };
            self.unchanged.extend(is_own.then(|| result.clone()));
            results.push(result);
        }
        Ok(results)
    }

    fn transform(&self, view: JobView, shader: ShaderId, tracker: &mut Tracker) -> Result<Vec<u32>, ToolStop> {
        let broken = |cause: io::Error| ToolStop::Broken(format!("cannot run `{}`: {cause}", self.through));
        let stage = stage_name(view, shader);
        let files = Files {
            input: &self.folder.join(format!("in.{stage}.spv")),
            output: &self.folder.join(format!("out.{stage}.spv")),
            stage,
        };
        let input = view.words(shader);
        let bytes = words_to_bytes(input);
        // An earlier output must not pass for this one. A new input is also cheaper than an
        // overwritten one, which some file systems flush to disk.
        for file in [files.input, files.output] {
            let _ = fs::remove_file(file);
        }
        fs::write(files.input, bytes).map_err(broken)?;

        let command = self.through.command(&files, &self.passes);
        let spawned = command.map_err(ToolStop::Broken)?.stdin(Stdio::null()).spawn();
        let mut process = spawned.map_err(broken)?;
        tracker.enter(Step::Tool(process.id().cast_signed()));
        let status = process.wait().map_err(broken)?;
        if !status.success() {
            return Err(self.failure(ToolFault::Died(death(status)), String::new()));
        }
        tracker.enter(Step::Validate);
        if !self.through.writes_output() {
            return Ok(input.to_vec());
        }
        let invalid = |why| self.failure(ToolFault::InvalidOutput, why);
        let words = read_words(files.output).map_err(invalid)?;
        if words == input {
            return Ok(words);
        }
        let validity = validate(&words).map_err(|error| ToolStop::Broken(error.to_string()))?;
        if let Validity::Invalid(why) = validity {
            return Err(invalid(why));
        }
        let output = [Replacement { shader, words }];
        let fits = view.job.check_bindings(&output);
        fits.map_err(|mismatch| invalid(mismatch.to_string()))?;
        let [Replacement { words, .. }] = output;
        Ok(words)
    }

    fn failure(&self, fault: ToolFault, log: String) -> ToolStop {
        let tool = self.through.name();
        ToolStop::Outcome(Outcome::ToolFailure(ToolFailure { tool, fault, log }))
    }
}

/// The stage as glslang names it, and as offline compilers expect it in a file's name.
fn stage_name(view: JobView, shader: ShaderId) -> &'static str {
    let mut stages = view.job.pipelines.iter().flat_map(|pipeline| &pipeline.stages);
    match stages.find(|stage| stage.shader == shader).map(|s| s.stage) {
        Some(Stage::Vertex) => "vert",
        Some(Stage::TessellationControl) => "tesc",
        Some(Stage::TessellationEvaluation) => "tese",
        Some(Stage::Geometry) => "geom",
        Some(Stage::Fragment) => "frag",
        Some(Stage::Compute) | None => "comp",
    }
}

fn read_words(path: &Path) -> Result<Vec<u32>, String> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MODULE_BYTES.max as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("its output cannot be read: {error}"))?;
    words_from_bytes(&bytes).map_err(|error| error.to_string())
}
