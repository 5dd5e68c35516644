//! The jobs that are built into isomer.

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
    donors_from(&jobs())
}

/// The shaders of `jobs`, each once.
pub(crate) fn donors_from<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Donors {
    let shaders = |job: &'a Job| job.subjects().map(move |shader| job[shader].words.as_slice());
    let distinct: std::collections::BTreeSet<&[u32]> = jobs.into_iter().flat_map(shaders).collect();
    Donors::new(distinct.into_iter().filter_map(|words| Module::from_words(words).ok()).collect())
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
