//! AmberScript on real drivers.

use isomer_drivers::Pool;

use crate::validation::assert_clean;
use crate::{job_at, outputs, run, shared};

/// Runs each script of a folder of the conformance suite, which must hold `count` of them.
fn assert_scripts_pass(pool: &Pool, folder: &str, count: usize) {
    let Some(paths) = shared(folder, "amber") else {
        return;
    };
    assert_eq!(paths.len(), count);
    for path in paths {
        let job = job_at(&path);
        assert!(!job.expectations.is_empty(), "{}", job.name);
        assert_eq!(job.check(outputs(&run(pool, &job))), [], "{}", job.name);
    }
}

#[test]
fn conformance_scripts_pass_on_lavapipe() {
    assert_clean("vulkan:llvmpipe", |pool| assert_scripts_pass(pool, "amber/any-driver", 49));
}

#[test]
fn conformance_scripts_pass_on_swiftshader() {
    assert_clean("vulkan:swiftshader", |pool| {
        assert_scripts_pass(pool, "amber/any-driver", 49);
        assert_scripts_pass(pool, "amber/subgroups", 14);
    });
}
