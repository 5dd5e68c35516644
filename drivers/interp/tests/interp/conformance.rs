//! The interpreter gives what real drivers and the conformance suite do.

use isomer_interp::{Options, bound, run};
use isomer_job::{OutputId, Value};

use crate::{compute, data, is_compute, jobs_in, shared};

#[test]
fn the_shaders_give_their_expected_outputs_within_tight_bounds() {
    let Some(folder) = shared("shaders") else { return };
    let jobs = jobs_in(&folder);
    assert_eq!(jobs.len(), 20);
    for job in jobs {
        let expected = match is_compute(&job) {
            true => std::fs::read(folder.join(format!("{}.expected.bin", job.name))).unwrap(),
            false => {
                let picture = image::open(folder.join(format!("{}.expected.png", job.name))).unwrap().into_rgba8();
                picture.pixels().flat_map(|&image::Rgba([r, g, b, a])| [b, g, r, a]).collect()
            }
        };
        let outputs = run(job.view(), &Options::default()).unwrap().outputs;
        let (bounds, id) = (bound(job.view(), &Options::default()).unwrap().outputs, OutputId(0));
        for component in job[id].compared.components() {
            let (ours, theirs) = (component.read(&outputs[id]), component.read(&expected));
            let is_close = match (ours, theirs) {
                (Value::Normalized { stored: a, .. }, Value::Normalized { stored: b, .. }) => (a - b).abs() <= 1,
                (Value::Float { value: a, .. }, Value::Float { value: b, .. }) => (a - b).abs() <= 1e-6 * b.abs(),
                _ => ours == theirs,
            };
            let allowed = bounds.allowed(id, component);
            let is_right = is_close && allowed.admits(ours) && allowed.admits(theirs);
            assert!(is_right, "{}, byte {}: {ours} and {theirs} for {allowed}", job.name, component.offset());
        }
        assert_eq!(bounds.census(&job).unstable, 0, "{}", job.name);
    }
}

#[test]
fn every_conformance_script_passes_within_its_bounds() {
    let Some(folder) = shared("amber") else { return };
    let jobs = jobs_in(&folder);
    assert_eq!(jobs.len(), 63);
    for job in jobs {
        let fail = |failure| -> ! { panic!("{}: {failure}", job.name) };
        let outputs = run(job.view(), &Options::default()).unwrap_or_else(|failure| fail(failure)).outputs;
        assert_eq!(job.check(&outputs), [], "{}", job.name);
        let bounds = bound(job.view(), &Options::default()).unwrap_or_else(|failure| fail(failure)).outputs;
        for (id, bytes) in outputs.iter() {
            for component in job[id].compared.components() {
                let (value, allowed) = (bounds.read(id, component, bytes), bounds.allowed(id, component));
                assert!(allowed.admits(value), "{}, byte {}: {value} for {allowed}", job.name, component.offset());
            }
        }
    }
}

#[test]
fn narrow_and_wide_types_wrap_and_round_at_their_own_width() {
    let body = "int8_t small = int8_t(id * 40); int64_t wide = int64_t(id) << 40; float16_t half_ = float16_t(2048 + id);
        double precise_ = 16777216.0lf + id;
        data[id] = id < 2 ? int(precise_ - 16777216.0lf) : id < 4 ? int(half_) : id < 6 ? int(small) : int(wide >> 38);";
    let job = compute("#extension GL_EXT_shader_explicit_arithmetic_types : require", body);
    assert_eq!(data(&job), [0, 1, 2050, 2052, -96, -56, 24, 28]);
}

#[test]
fn subgroups_have_the_size_that_is_asked_for() {
    let job = compute("#extension GL_KHR_shader_subgroup_arithmetic : require", "data[id] = subgroupAdd(data[id]);");
    assert_eq!(data(&job), [6, 6, 6, 6, 22, 22, 22, 22]);
    let pairs = run(job.view(), &Options { subgroup_size: 2, ..Options::default() }).unwrap();
    assert!(pairs.uses_subgroups);
    assert_eq!(pairs.outputs[OutputId(0)], *[1, 1, 5, 5, 9, 9, 13, 13].map(i32::to_le_bytes).as_flattened());
}
