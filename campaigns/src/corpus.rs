//! The jobs that are built into isomer.

use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use isomer_fuzzcore::{Donors, Module};
use isomer_job::{Job, LoadOptions, MemoryFiles, load_from};

static CORPUS: Dir = include_dir!("$CARGO_MANIFEST_DIR/corpus");

pub fn jobs() -> Vec<Job> {
    let files: MemoryFiles = CORPUS.files().map(|file| (file.path(), file.contents())).collect();
    let load = |path| load_from(&files, path, &LoadOptions { seed: 0 }).expect("the corpus is tested to load");
    files.jobs().iter().map(|path| load(path)).collect()
}

/// The shaders of the corpus, as donors.
pub fn donors() -> Donors {
    donors_with(&[])
}

/// The shaders of the corpus and of `jobs`, each once.
pub(crate) fn donors_with<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Donors {
    let compiled = CORPUS.files().filter(|file| file.path().extension().is_some_and(|end| end == "spv"));
    let built_in = compiled.map(|file| Module::from_bytes(file.contents()));
    let shaders = |job: &'a Job| job.subjects().map(move |shader| Module::from_words(&job[shader].words));
    let modules = built_in.chain(jobs.into_iter().flat_map(shaders)).flatten();
    let distinct: BTreeMap<Vec<u32>, Module> = modules.map(|module| (module.to_words(), module)).collect();
    Donors::new(distinct.into_values().collect())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use isomer_harness::Subject;
    use isomer_interp::{Options, bound};
    use isomer_job::{OutputId, Replacement, read_module};

    use super::*;

    #[test]
    fn every_job_is_valid_and_well_defined() {
        let jobs = jobs();
        assert!(jobs.len() >= 50);
        for job in jobs {
            let name = job.name.clone();
            assert_eq!(job.compile_only, None, "{name}");
            bound(job.view(), &Options::default()).map(drop).unwrap_or_else(|error| panic!("{name}: {error}"));
            Subject::new(job).map(drop).unwrap_or_else(|error| panic!("{name}: {error}"));
        }
    }

    /// `campaigns/compile-corpus` brings a module up to date. Its bytes depend on the version of glslang.
    #[test]
    fn every_module_computes_what_its_source_does() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
        let options = Options {
            pixels: Some((0..32).map(|step| [step * step / 4, step * 7 % 32]).collect()),
            ..Options::default()
        };
        for job in jobs() {
            let stages = job.pipelines[0].stages.iter().filter(|stage| job.subjects().any(|own| own == stage.shader));
            let compile = |stage: &isomer_job::PipelineStage| {
                let source = folder.join(&job.name).with_extension(stage.stage.extension());
                Replacement { shader: stage.shader, words: read_module(&source).unwrap() }
            };
            let sources: Vec<_> = stages.map(compile).collect();
            let [stored, fresh] =
                [job.view(), job.view_with(&sources)].map(|view| bound(view, &options).unwrap().outputs);
            for output in (0..job.outputs.len()).map(OutputId) {
                let agrees = job[output].compared.components().all(|scalar| stored.overlaps(&fresh, output, scalar));
                assert!(agrees, "{}", job.name);
            }
        }
    }
}
