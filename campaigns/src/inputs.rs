//! Turns the files and folders that a user names into subjects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use isomer_harness::{Subject, Unfit};
use isomer_job::{Command, Job, LoadError, LoadOptions, discover, is_bare, load};
use rayon::prelude::*;

use crate::{CampaignError, corpus};

/// How many more sets of inputs a bare shader is given before it is set aside.
const OTHER_INPUTS: u64 = 15;

/// A job that cannot be fuzzed on any target.
#[derive(Clone, Debug)]
pub struct Refused {
    pub job: String,
    file: PathBuf,
    /// Names the file.
    pub reason: String,
    /// Whether the fault is this machine's and not the file's.
    pub lacks_tool: bool,
}

#[derive(Default)]
pub(crate) struct Inputs {
    /// In an order that depends on the seed, so that short runs take turns over a large corpus.
    pub subjects: Vec<Subject>,
    pub refused: Vec<Refused>,
    /// Jobs that only give their functions to variants.
    pub donors: Vec<Job>,
}

impl Inputs {
    /// With no paths, the built-in corpus.
    pub fn load(paths: &[PathBuf], seed: u64) -> Result<Self, CampaignError> {
        let (mut jobs, mut refused) = read(paths, seed)?;
        if paths.is_empty() {
            jobs.extend(corpus::jobs().into_iter().map(|job| (PathBuf::from(&job.name), job)));
        }
        tell_apart(&mut jobs);
        jobs.sort_by_cached_key(|(_, job)| first_seed(seed, &job.name));
        let checked: Vec<_> = jobs
            .into_par_iter()
            .map(|(file, job)| subject(&file, job).map(|first| well_defined(&file, first, seed)))
            .collect();
        let mut subjects = Vec::new();
        for subject in checked {
            subject.map_or_else(|job| refused.push(job), |subject| subjects.push(subject));
        }
        let mut taken: BTreeSet<_> = subjects.iter().map(|subject| subject.job.name.clone()).collect();
        for Refused { job, file, .. } in &mut refused {
            if !taken.insert(job.clone()) {
                *job = file.display().to_string();
            }
        }
        Ok(Self { subjects, refused, donors: Vec::new() })
    }

    /// Gives those that cannot be used.
    pub fn add_donors(&mut self, paths: &[PathBuf], seed: u64) -> Result<Vec<Refused>, CampaignError> {
        let (jobs, mut refused) = read(paths, seed)?;
        for donor in jobs.into_par_iter().map(|(file, job)| subject(&file, job)).collect::<Vec<_>>() {
            donor.map_or_else(|job| refused.push(job), |donor| self.donors.push(Job::clone(&donor.job)));
        }
        Ok(refused)
    }

    /// A hash of all that the jobs hold.
    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for job in self.subjects.iter().map(|subject| &*subject.job).chain(&self.donors) {
            hasher.update(job.to_json().as_bytes());
        }
        hasher.finalize().to_string()
    }
}

impl Refused {
    fn unreadable(file: &Path, error: &LoadError) -> Self {
        let name = file.file_prefix().unwrap_or(file.as_os_str());
        Self {
            job: name.to_string_lossy().into(),
            file: file.into(),
            reason: error.to_string(),
            lacks_tool: error.is_missing_tool(),
        }
    }
}

/// Each job with its file.
type Loaded = Vec<(PathBuf, Job)>;

fn read(paths: &[PathBuf], seed: u64) -> Result<(Loaded, Vec<Refused>), CampaignError> {
    let (mut files, mut jobs, mut refused) = (BTreeMap::new(), Vec::new(), Vec::new());
    for path in paths {
        path.metadata().map_err(|cause| CampaignError::NoInput { path: path.clone(), cause })?;
        let found = discover(path);
        if found.is_empty() {
            return Err(CampaignError::NoJobs(path.clone()));
        }
        for file in found {
            match file {
                // A job that is named twice, by any route, is one job.
                Ok(file) => drop(files.insert(file.canonicalize().unwrap_or(file.clone()), file)),
                Err(error) => refused.push(Refused::unreadable(&error.path, &error)),
            }
        }
    }
    let loaded: Vec<_> = files.into_par_iter().map(|(_, file)| (load(&file, &LoadOptions { seed }), file)).collect();
    for (job, file) in loaded {
        match job {
            Ok(job) => jobs.push((file, job)),
            Err(error) => refused.push(Refused::unreadable(&file, &error)),
        }
    }
    Ok((jobs, refused))
}

fn subject(file: &Path, job: Job) -> Result<Subject, Refused> {
    let name = job.name.clone();
    Subject::new(job).map_err(|unfit| Refused {
        job: name,
        file: file.into(),
        lacks_tool: matches!(unfit, Unfit::Validator(_)),
        reason: format!("{}: {unfit}", file.display()),
    })
}

/// A bare shader's inputs are made up, so undefined behaviour may be their fault. Others are then tried.
fn well_defined(file: &Path, first: Subject, seed: u64) -> Subject {
    if !is_bare(file) || !first.has_undefined_behaviour() {
        return first;
    }
    let mut refilled = (1..=OTHER_INPUTS).filter_map(|attempt| {
        let mut job = load(file, &LoadOptions { seed: seed.wrapping_add(attempt << 32) }).ok()?;
        // Many shaders are written for one workgroup, and stray or race with more.
        for command in job.commands.iter_mut().filter(|_| attempt % 4 != 0) {
            if let Command::Dispatch { groups, .. } = command {
                *groups = [1; 3];
            }
        }
        Subject::new(Job { name: first.job.name.clone(), ..job }).ok()
    });
    refilled.find(|subject| !subject.has_undefined_behaviour()).unwrap_or(first)
}

/// Names jobs that share a name by their folders and files instead.
fn tell_apart(jobs: &mut [(PathBuf, Job)]) {
    let mut uses = BTreeMap::<String, usize>::new();
    jobs.iter().for_each(|(_, job)| *uses.entry(job.name.clone()).or_default() += 1);
    let mut taken = BTreeSet::new();
    for (file, job) in jobs.iter_mut().filter(|(_, job)| uses[&job.name] > 1) {
        let parts: Vec<_> = file.iter().map(|part| part.to_string_lossy()).collect();
        let mut tails = (0..parts.len().max(2) - 1).rev().map(|from| parts[from..].join("/"));
        job.name = tails.find(|name| taken.insert(name.clone())).unwrap_or(file.display().to_string());
    }
}

/// Where a job's seeds begin. Jobs get unrelated ones, which JSON's numbers hold exactly.
pub(crate) fn first_seed(run_seed: u64, job: &str) -> u64 {
    let hash = blake3::Hasher::new().update(&run_seed.to_le_bytes()).update(job.as_bytes()).finalize();
    hash.as_bytes()[..5].iter().fold(0, |seed, &byte| seed << 8 | u64::from(byte))
}
