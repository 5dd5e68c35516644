//! Jobs through naga and wgpu, and the blame for what goes wrong there.

use isomer_drivers::{Culprit, Environment, resolve};
use isomer_job::{Crash, Outcome};

use crate::outputs::assert_expected;
use crate::{compute_job, data, job_at, launcher, outputs, pool, pool_for, run, shared};

pub const BACK_ENDS: [&str; 2] = ["wgpu:vulkan:llvmpipe", "wgpu:gl"];

#[test]
fn shader_jobs_pass_unless_naga_refuses_them() {
    let Some(paths) = shared("shaders", "json") else {
        return;
    };
    for pool in BACK_ENDS.into_iter().filter_map(pool) {
        let mut refused = Vec::new();
        for path in &paths {
            let job = job_at(path);
            let run = run(&pool, &job);
            match &run.outcome {
                Outcome::Unsupported { missing } if missing.contains("naga") => refused.push(job.name.clone()),
                _ => assert_expected(path, &job, outputs(&run)),
            }
        }
        assert_eq!(
            refused,
            ["bigint_arithmetic", "distance_field_scene", "texture_convolution", "texture_pointer_chase"]
        );
    }
}

#[test]
fn a_refusal_is_named_and_the_next_run_is_not_affected() {
    let carry = compute_job("", "uint carry; data[0] = uaddCarry(data[0], data[1], carry);");
    let wide = compute_job("layout(local_size_x = 1024, local_size_y = 64) in;", "data[0] = 5;");
    for pool in BACK_ENDS.into_iter().filter_map(pool) {
        for (job, named) in [(&carry, "naga refuses: unsupported instruction IAddCarry"), (&wide, "wgpu refuses")] {
            let outcome = run(&pool, job).outcome;
            assert!(matches!(&outcome, Outcome::Unsupported { missing } if missing.contains(named)), "{outcome:?}");
            assert_eq!(data(&run(&pool, &compute_job("", "data[0] = data.length();"))), [2, 2]);
        }
    }
}

#[test]
fn a_panic_is_a_crash_of_naga_and_the_device_beneath_can_run_the_job() {
    // naga 31 does not expect an atomic on a component of a vector.
    let job = compute_job("shared uvec2 pair;", "pair.x = 4; atomicAdd(pair.x, 1); data[0] = pair.x;");
    for pool in BACK_ENDS.into_iter().filter_map(pool) {
        let crashed = run(&pool, &job);
        let Outcome::Crash(Crash { log, .. }) = &crashed.outcome else { panic!("{crashed:?}") };
        assert!(log.contains("panicked at") && log.contains("naga-"), "{log}");
        assert_eq!(crashed.culprit, Culprit::Naga);

        let beneath = resolve(&launcher(), &[pool.target().beneath().unwrap()], &Environment::new()).unwrap();
        assert_eq!(beneath[0].name, "vulkan:llvmpipe");
        assert_eq!(data(&run(&pool_for(beneath[0].clone()), &job)), [5, 2]);
    }
}
