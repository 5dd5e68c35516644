//! Makes a campaign, or a worker, of flags and a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use isomer_drivers::Launcher;
use isomer_fuzzcore::KindFilter;
use isomer_harness::DEFAULT_TIMEOUT;
use isomer_store::{Budget, Limits, Recipe, Supply};

use super::campaign_file::expand;
use super::settings::JobSettings;
use super::toml_file::{FileError, TomlFile, likely};
use super::{Machine, Settings};
use crate::fleet::Worker;
use crate::{Campaign, CampaignError};

pub const DEFAULT_FOLDER: &str = "isomer-results";
const DEFAULT_BUDGET: Budget = Budget::Time(Duration::from_secs(60));
const DEFAULT_WAIT: Duration = Duration::from_secs(600);
/// With no input.
const DEFAULT_SUPPLY: Supply = Supply::Percent(40);

/// What the jobs that fit a glob have of their own.
pub(crate) struct Override {
    pub jobs: String,
    pub settings: JobSettings,
}

impl Override {
    pub fn apply(&self, recipe: &mut Recipe) {
        let JobSettings { skip: _, kinds, include_kinds, exclude_kinds, entries, timeout, tolerance } = &self.settings;
        recipe.kinds = kinds.unwrap_or(recipe.kinds);
        if !include_kinds.is_empty() {
            recipe.filter.include = include_kinds.iter().copied().collect();
        }
        recipe.filter.exclude.extend(exclude_kinds);
        recipe.entries = entries.clone().or(recipe.entries.take());
        recipe.timeout = timeout.unwrap_or(recipe.timeout);
        recipe.tolerance = tolerance.or(recipe.tolerance);
    }
}

impl Settings {
    /// Reads the campaign file, if one is among the inputs. A flag wins over its key.
    pub fn campaign(mut self, launcher: Launcher) -> Result<Campaign, CampaignError> {
        let mut files = self.inputs.extract_if(.., |path| is_campaign_file(path)).collect::<Vec<_>>().into_iter();
        let file = files.next().map(|path| TomlFile::read(&path)).transpose()?;
        if let Some(second) = files.next() {
            return Err(CampaignError::TwoCampaigns(second));
        }
        // With other jobs than its own, a campaign may have overrides that fit none.
        let has_own_jobs = self.inputs.is_empty();
        if let Some(file) = &file {
            let mut keys = Self::read(file, self.server.is_some())?;
            keys.inputs = expand(file, "inputs", if has_own_jobs { &keys.inputs } else { &[] })?;
            keys.donors = expand(file, "donors", &keys.donors)?;
            keys.name.get_or_insert_with(|| file.path.file_stem().unwrap_or_default().to_string_lossy().into());
            self = self.over(keys);
        }
        if self.server.is_some() && self.through.is_some() {
            return Err(CampaignError::ToolOnFleet);
        }

        let out = self.out.clone().unwrap_or(DEFAULT_FOLDER.into());
        Ok(Campaign {
            name: self.name.clone().unwrap_or_else(|| name_by_inputs(&self.inputs, &out)),
            wanted: self.wanted(self.server.is_some())?,
            workers: self.workers(),
            fleet: self.access(),
            wait: self.wait.unwrap_or(DEFAULT_WAIT),
            budget: (self.variants.map(|variants| Budget::Variants(variants.get())))
                .or(self.time.map(Budget::Time))
                .unwrap_or(DEFAULT_BUDGET),
            generated: self.generated.unwrap_or(if self.inputs.is_empty() { DEFAULT_SUPPLY } else { Supply::Count(0) }),
            recipe: Recipe {
                kinds: self.kinds.unwrap_or_default(),
                filter: KindFilter {
                    include: self.include_kinds.iter().copied().collect(),
                    exclude: self.exclude_kinds.iter().copied().collect(),
                },
                entries: self.entries.clone(),
                timeout: self.timeout.unwrap_or(DEFAULT_TIMEOUT),
                tolerance: None,
            },
            limits: Limits {
                memory_bytes: self.memory.map(|bytes| bytes.0),
                runs_in_flight: self.in_flight.map(|runs| runs.0.into()),
            },
            overrides: self.overrides(),
            checks_overrides: has_own_jobs || file.is_none(),
            file,
            launcher,
            out,
            inputs: self.inputs,
            donors: self.donors,
            seed: self.seed,
            shard: self.shard,
            baseline: self.baseline,
            through: self.through,
            prints_json: self.json,
        })
    }

    /// For a campaign file, its results folder and its baseline. Any other path is a results folder itself.
    pub fn results_and_baseline(path: &Path) -> Result<(PathBuf, Option<PathBuf>), FileError> {
        if !is_campaign_file(path) {
            return Ok((path.into(), None));
        }
        let Self { out, baseline, .. } = Self::read(&TomlFile::read(path)?, true)?;
        Ok((out.unwrap_or(DEFAULT_FOLDER.into()), baseline))
    }

    /// The later win: globs come before names, and `--tolerance` last.
    fn overrides(&self) -> Vec<Override> {
        let mut tables: Vec<_> = self.overrides.clone().into_iter().collect();
        tables.sort_by_key(|(jobs, _)| (!jobs.contains(['*', '?', '[']), jobs.len()));
        let flags = (self.tolerance.iter())
            .map(|(jobs, amount)| (jobs.clone(), JobSettings { tolerance: Some(*amount), ..JobSettings::default() }));
        tables.into_iter().chain(flags).map(|(jobs, settings)| Override { jobs, settings }).collect()
    }
}

impl Campaign {
    /// For an override that fits none of `jobs`.
    pub(crate) fn no_such_job<'a>(&self, pattern: &str, jobs: impl Iterator<Item = &'a str>) -> CampaignError {
        let message = format!("no job that can be used is named `{pattern}`");
        let fault =
            self.file.as_ref().map(|file| file.fault_at(&["overrides", pattern], message, likely(pattern, jobs)));
        fault.filter(|fault| fault.place.is_some()).map_or(CampaignError::NoSuchJob(pattern.into()), Into::into)
    }
}

impl Machine {
    pub fn worker(self, launcher: Launcher) -> Result<Worker, CampaignError> {
        let keys = self.config.as_deref().map(|path| Settings::read(&TomlFile::read(path)?, false)).transpose()?;
        // The file's name is a campaign's, and many workers may share the file.
        let settings = Settings::from(self).over(Settings { name: None, ..keys.unwrap_or_default() });
        let wanted = settings.wanted(false)?;
        let access = settings.access().ok_or(CampaignError::NoServer)?;
        Worker::new(access, settings.name.clone(), settings.workers(), &wanted, launcher)
    }
}

pub fn is_campaign_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) && !path.is_dir()
}

/// A campaign of flags alone is told from others by its inputs. The default folder takes any such.
fn name_by_inputs(inputs: &[PathBuf], out: &Path) -> String {
    let name = |path: &PathBuf| {
        let path = path.canonicalize().unwrap_or(path.clone());
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    };
    match Vec::from_iter(BTreeSet::from_iter(inputs.iter().map(name))) {
        _ if out == Path::new(DEFAULT_FOLDER) => String::new(),
        names if names.is_empty() => "the built-in jobs".into(),
        names => format!("the jobs of {}", names.join(", ")),
    }
}
