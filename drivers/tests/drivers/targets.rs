//! Spellings resolve to this machine's targets, or to an error that says what to do.

use std::fs;

use isomer_drivers::{DeviceKind, Request, ResolveError, Target, Task, list, resolve};

use crate::{PATIENT, compute_job, data, launcher, pool_for, run, shader_of, target};

fn try_resolve(spellings: &[&str], variables: &[(&str, &str)]) -> Result<Vec<Target>, ResolveError> {
    let specs: Vec<_> = spellings.iter().map(|s| s.parse().unwrap()).collect();
    let variables = variables.iter().map(|&(name, value)| (name.into(), value.into()));
    resolve(&launcher(), &specs, &variables.collect())
}

#[test]
fn each_listed_name_picks_its_target_alone() {
    let targets = list(&launcher());
    assert!(targets.iter().any(|target| target.name == "vulkan:llvmpipe"));
    for listed in targets {
        let picked = try_resolve(&[&listed.name, &listed.name], &[]).unwrap();
        assert_eq!(picked.len(), 1, "{}", listed.name);
        assert_eq!((&picked[0].name, &picked[0].device), (&listed.name, &listed.device));
    }
}

#[test]
fn a_device_describes_its_driver() {
    let Some(Target { device, .. }) = target("vulkan:LAVAPIPE") else {
        return;
    };
    assert_eq!((device.kind, device.driver_name.as_str()), (DeviceKind::Software, "llvmpipe"));
    assert!(device.driver_version.starts_with("Mesa "), "{device:?}");
    assert!(device.features.contains(&"shaderInt64".into()));
    assert_eq!(device.properties["vendorID"], "0x10005");
}

#[test]
fn radv_lists_the_code_of_a_replacement() {
    let Some(target) = target("radv:navi21") else {
        return;
    };
    assert!(target.lists_code());
    let (job, other) = (compute_job("", "data[1] = 7;"), compute_job("", "data[1] = 0x1234567;"));
    let request = Request { replacements: &shader_of(&other), task: Task::ListCode, ..Request::new(&job, PATIENT) };
    let code = pool_for(target).run(&request).unwrap().code;
    for (name, wanted) in [("NIR", "0x01234567"), ("ACO IR", "0x1234567"), ("Statistics", "VGPRs: ")] {
        assert!(code.sections().any(|(title, text)| title.contains(name) && text.contains(wanted)), "{}", code.0);
    }
}

#[test]
fn a_manifest_need_not_be_installed() {
    let folder = tempfile::TempDir::with_prefix("my drivers ").unwrap();
    let manifest = folder.path().join("icd.json");
    let write = |library: &str| {
        let icd = format!(r#"{{"library_path": "{library}", "api_version": "1.1.0"}}"#);
        fs::write(&manifest, format!(r#"{{"file_format_version": "1.0.0", "ICD": {icd}}}"#)).unwrap();
    };
    let spelling = format!("vulkan:{}", manifest.display());
    let error = try_resolve(&[&spelling], &[]).unwrap_err();
    assert!(matches!(error, ResolveError::UnreadableManifest { .. }), "{error}");

    write("./missing.so");
    let error = try_resolve(&[&spelling], &[]).unwrap_err().to_string();
    assert!(error.contains("icd.json") && error.contains("missing.so"), "{error}");

    write("libvulkan_lvp.so");
    let Some(target) = target(&spelling) else {
        return;
    };
    assert_eq!(target.name, spelling);
    assert_eq!(data(&run(&pool_for(target), &compute_job("", "data[1] = 7;"))), [1, 7]);
}

#[test]
fn what_is_missing_is_explained() {
    let error = |spelling, variables| try_resolve(&[spelling], variables).unwrap_err().to_string();
    let no_driver = [("VK_DRIVER_FILES", "/nonexistent")];
    assert!(error("vulkan", &no_driver).contains("mesa-vulkan-drivers"));
    assert!(error("radv:navi21", &no_driver).contains("mesa-vulkan-drivers"));
    assert!(error("vulkan:voodoo", &[]).contains("`vulkan:llvmpipe`"));
    assert!(error("radv:voodoo", &[]).contains("`voodoo`"));
}

#[test]
fn a_targets_environment_reaches_its_driver() {
    let spellings = ["LP_NATIVE_VECTOR_WIDTH=128 vulkan:llvmpipe", "LP_NATIVE_VECTOR_WIDTH=256 vulkan:llvmpipe"];
    let targets = try_resolve(&spellings, &[]).unwrap();
    assert_eq!(Vec::from_iter(targets.iter().map(|target| &target.name)), spellings);
    let sizes = targets.iter().map(|target| &target.device.properties["subgroupSize"]);
    assert_eq!(Vec::from_iter(sizes), ["4", "8"]);
}
