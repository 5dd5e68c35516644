//! Every public job passes on real drivers, under the validation layers.

use std::fs;

use isomer_drivers::{Environment, Pool};
use tempfile::TempDir;

use crate::outputs::assert_shader_jobs_pass;
use crate::{compute_job, job_of, pool_for, run, run_with, shader_of, target};

const SYNCHRONIZATION: &str = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION";

/// Gives `work` a pool under the layers, and returns their complaints.
fn complaints(spelling: &str, work: impl FnOnce(&Pool)) -> Option<Vec<String>> {
    let folder = TempDir::new().unwrap();
    let (settings, log) = (folder.path().join("settings.txt"), folder.path().join("log"));
    let lines = [
        "debug_action = VK_DBG_LAYER_ACTION_LOG_MSG".into(),
        "report_flags = error,warn,info".into(),
        format!("log_filename = {}", log.display()),
        format!("enables = {SYNCHRONIZATION}_EXT"),
        // A cache would be shared with the user's own programs, and could hide a module.
        "disables = VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT".into(),
    ];
    let lines = lines.map(|line: String| format!("khronos_validation.{line}\n"));
    fs::write(&settings, lines.concat()).unwrap();

    // Set after resolving, so that the one child that runs the jobs is alone in writing the log.
    let mut target = target(spelling)?;
    target.environment = Environment::from([
        ("VK_INSTANCE_LAYERS".into(), "VK_LAYER_KHRONOS_validation".into()),
        ("VK_LAYER_SETTINGS_PATH".into(), settings.display().to_string()),
    ]);
    work(&pool_for(target));

    let log = fs::read_to_string(log).expect("the validation layers are installed");
    assert!(log.contains(SYNCHRONIZATION), "not active:\n{log}");
    let is_complaint = |line: &&str| line.contains("Validation Error") || line.contains("Validation Warning");
    Some(log.lines().filter(is_complaint).map(String::from).collect())
}

pub fn assert_clean(spelling: &str, work: impl FnOnce(&Pool)) {
    let complaints = complaints(spelling, work).unwrap_or_default();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn the_layers_do_complain_of_a_fault() {
    let unbound = job_of(&[(
        "other.comp",
        "#version 450\nlayout(binding = 0) uniform U { uint u; };\nshared uint s;\nvoid main() { s = u; }",
    )]);
    let found = complaints("vulkan:swiftshader", |pool| {
        run_with(pool, &compute_job("", "data[0] = 5;"), &shader_of(&unbound));
    });
    if let Some(found) = found {
        assert!(found.concat().contains("VUID-VkComputePipelineCreateInfo-layout"), "{found:?}");
    }
}

#[test]
fn shader_jobs_pass_on_lavapipe() {
    assert_clean("vulkan:llvmpipe", assert_shader_jobs_pass);
}

#[test]
fn shader_jobs_pass_on_swiftshader() {
    assert_clean("vulkan:swiftshader", assert_shader_jobs_pass);
}

#[test]
fn a_job_is_clean_when_it_is_run_again() {
    assert_clean("vulkan:llvmpipe", |pool| {
        let job = crate::corpus_job("texture_convolution");
        let first = run(pool, &job);
        assert_eq!(crate::outputs(&first), crate::outputs(&run_with(pool, &job, &shader_of(&job))));
    });
}
