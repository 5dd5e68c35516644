//! Reads a campaign file, and makes its paths start from its own folder.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use isomer_drivers::{TargetSpec, Through};
use isomer_job::{discover, job_file};

use super::toml_file::{FileError, TomlFile};
use super::{Settings, targets};

impl Settings {
    /// On a fleet, a target may be a name that only the workers define.
    pub(super) fn read(file: &TomlFile, on_fleet: bool) -> Result<Self, FileError> {
        let mut settings: Self = file.parse()?;
        if settings.variants.is_some() && settings.time.is_some() {
            let hint = Some("keep one of them".into());
            return Err(file.fault_at(&["time"], "the budget is given both as `variants` and as `time`", hint));
        }
        let on_fleet = on_fleet || settings.server.is_some();
        for (name, named) in &mut settings.targets {
            if named.target.is_none() && !on_fleet {
                let hint = Some("add a line such as `target = \"vulkan:llvmpipe\"`".into());
                return Err(file.fault_at(&["targets", name], format!("the target `{name}` names no device"), hint));
            } else if !targets::is_name(name) {
                let message = "a target's name has only letters, digits, `-`, `_` and `.`";
                return Err(file.fault_at(&["targets", name], message, None));
            }
            named.target = named.target.take().map(|spec| rebase_manifest(spec, file.folder()));
            named.through = named.through.take().map(|through| through.relative_to(file.folder()));
        }
        for index in 0..settings.target.len() {
            let text = &settings.target[index];
            let unknown =
                |error: targets::UnknownTarget| file.fault_at(&["target", &index.to_string()], error.cause, error.hint);
            if let (None, Some(spec)) =
                settings.want(text, on_fleet).map(|wanted| (wanted.name, wanted.spec)).map_err(unknown)?
            {
                settings.target[index] = rebase_manifest(spec, file.folder()).to_string();
            }
        }
        settings.through = settings.through.map(|through: Through| through.relative_to(file.folder()));
        let Self { out, baseline, creds, tls_ca, tls_cert, tls_key, .. } = &mut settings;
        for path in [out, baseline, creds, tls_ca, tls_cert, tls_key].into_iter().flatten() {
            *path = file.folder().join(&*path);
        }
        Ok(settings)
    }
}

/// The files and folders that the patterns under `key` stand for. Each must stand for some.
pub(super) fn expand(file: &TomlFile, key: &str, patterns: &[PathBuf]) -> Result<Vec<PathBuf>, FileError> {
    let mut paths = Vec::new();
    for (index, pattern) in patterns.iter().enumerate() {
        let fault = |message: String| {
            let spelling = [key, "corpus"].map(|key| file.fault_at(&[key, &index.to_string()], &message, None));
            let [first, second] = spelling;
            if first.place.is_some() { first } else { second }
        };
        let literal = file.folder().join(pattern);
        if literal.exists() {
            paths.push(literal);
            continue;
        }
        let whole = Path::new(&Pattern::escape(&file.folder().to_string_lossy())).join(pattern);
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let found = glob::glob_with(&whole.to_string_lossy(), options).map_err(|error| fault(error.msg.into()))?;
        let found: Vec<_> = found.flatten().collect();
        // Files that are part of no job are passed over, unless the glob has nothing else.
        let jobs: Vec<_> = found.iter().flat_map(|path| jobs_at(path)).collect();
        match (jobs.is_empty(), found.is_empty()) {
            (_, true) => return Err(fault(format!("nothing matches {}", literal.display()))),
            (true, _) => paths.extend(found),
            (false, _) => paths.extend(jobs),
        }
    }
    Ok(paths)
}

fn jobs_at(path: &Path) -> Vec<PathBuf> {
    match path.is_dir() {
        true => discover(path).into_iter().flatten().collect(),
        false => Vec::from_iter(job_file(path)),
    }
}

fn rebase_manifest(spec: TargetSpec, folder: &Path) -> TargetSpec {
    match spec {
        TargetSpec::Manifest(path, filter) => TargetSpec::Manifest(folder.join(path), filter),
        TargetSpec::WithEnvironment(variables, plain) => {
            TargetSpec::WithEnvironment(variables, Box::new(rebase_manifest(*plain, folder)))
        }
        other => other,
    }
}
