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
    use isomer_harness::Subject;

    use super::*;

    #[test]
    fn every_job_file_loads_and_is_valid() {
        let is_job = |file: &&include_dir::File| file.path().extension().is_some_and(|e| e == "json");
        let jobs = jobs();
        assert_eq!(jobs.len(), CORPUS.files().filter(is_job).count());
        for job in jobs {
            let name = job.name.clone();
            Subject::new(job).map(drop).unwrap_or_else(|error| panic!("{name}: {error}"));
        }
    }
}
