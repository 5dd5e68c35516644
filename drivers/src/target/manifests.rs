//! Finds the manifests of the installed Vulkan drivers, where the Vulkan loader would.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use super::Environment;

/// Browsers bring SwiftShader with them, in places that the loader does not search.
const SWIFTSHADER: [&str; 4] = [
    "/usr/lib/chromium/vk_swiftshader_icd.json",
    "/usr/lib64/chromium-browser/vk_swiftshader_icd.json",
    "/usr/lib/chromium-browser/vk_swiftshader_icd.json",
    "/opt/google/chrome/vk_swiftshader_icd.json",
];

/// The variables that replace the loader's search: the current name, then the older one.
pub(super) const DRIVER_FILES: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];

/// Every manifest, once, in the loader's order. `environment` overrides this process's own.
pub(super) fn installed(environment: &Environment) -> Vec<PathBuf> {
    let variable = |name: &str| {
        let value = environment.get(name).cloned();
        value.or_else(|| env::var(name).ok()).filter(|value| !value.is_empty())
    };
    let places = match DRIVER_FILES.into_iter().find_map(variable) {
        Some(chosen) => env::split_paths(&chosen).collect(),
        None => default_places(variable),
    };
    let mut manifests = Vec::new();
    for manifest in places.iter().flat_map(|place| manifests_at(place)) {
        if !manifests.contains(&manifest) {
            manifests.push(manifest);
        }
    }
    manifests
}

fn default_places(variable: impl Fn(&str) -> Option<String>) -> Vec<PathBuf> {
    let home = variable("HOME").unwrap_or_default();
    let roots = [
        variable("XDG_CONFIG_HOME").unwrap_or(format!("{home}/.config")),
        variable("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg".into()),
        "/etc".into(),
        variable("XDG_DATA_HOME").unwrap_or(format!("{home}/.local/share")),
        variable("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into()),
    ];
    let added = variable("VK_ADD_DRIVER_FILES");
    let folders = roots.iter().flat_map(env::split_paths);
    let swiftshader = SWIFTSHADER.into_iter().map(PathBuf::from);
    (added.iter().flat_map(env::split_paths))
        .chain(folders.map(|root| root.join("vulkan/icd.d")))
        .chain(swiftshader.filter(|path| path.exists()).take(1))
        .collect()
}

/// The manifests in a folder, or the one that `place` itself is.
fn manifests_at(place: &Path) -> Vec<PathBuf> {
    let mut files = match fs::read_dir(place) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![place.to_owned()],
    };
    files.retain(|file| file.is_file() && file.extension().is_some_and(|end| end == "json"));
    files.sort();
    files.iter().flat_map(|file| absolute(file)).collect()
}

/// Resolves links in the folder but not the file, since a library's path is relative to the
/// folder that the manifest is found in.
pub(super) fn absolute(manifest: &Path) -> std::io::Result<PathBuf> {
    let manifest = std::path::absolute(manifest)?;
    match (manifest.parent(), manifest.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => Ok(manifest),
    }
}
