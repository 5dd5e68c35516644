//! Bounds are exact where they can be, and give way to rounding and to the order of invocations.

use isomer_interp::{Allowed, Failure, Options, bound};
use isomer_job::{Job, OutputId, Value};

use crate::{compute, fragment};

fn allowed_with(job: &Job, options: &Options) -> Vec<Allowed> {
    let bounds = bound(job.view(), options).unwrap_or_else(|failure| panic!("{failure}")).outputs;
    job.outputs[0].compared.components().map(|component| bounds.allowed(OutputId(0), component)).collect()
}

/// What each element of a [`compute`] job may be.
fn allowed(body: &str) -> Vec<String> {
    allowed_with(&compute("", body), &Options::default()).iter().map(Allowed::to_string).collect()
}

#[test]
fn rounding_that_may_flip_a_branch_unsettles_only_what_the_branch_changes() {
    let body =
        "int side = 0, other = id; if (float(id) / 3.0 < 1.0) side = 1; data[id] = id == 3 || id < 2 ? side : other;";
    assert_eq!(allowed(body), ["1", "1", "2", "anything", "4", "5", "6", "7"]);
}

#[test]
fn a_loop_that_rounding_ends_comes_to_rest() {
    let body = "int turns = 0; for (float x = 0.0; x < float(id) * 0.35; x += 0.1) turns++; data[id] = turns;";
    assert_eq!(allowed(body)[..4], ["0", "4", "anything", "11"]);
}

#[test]
fn a_chaotic_map_is_unstable() {
    let body =
        "float x = float(id + 1) / 9.5; for (int i = 0; i < 60; i++) x = 3.9 * x * (1.0 - x); data[id] = int(x * 9.0);";
    assert_eq!(allowed(body), ["anything"; 8]);
}

#[test]
fn atomics_are_exact_in_their_sum_and_unstable_in_their_order() {
    let body = "int before = atomicAdd(data[0], id); atomicExchange(data[1], id); if (id == 2) data[2] = before;";
    assert_eq!(allowed(body)[..4], ["28", "anything", "anything", "3"]);
}

#[test]
fn a_write_to_an_index_that_rounding_chooses_unsettles_the_array() {
    let body = "int few[2] = int[](5, 5); few[int(float(id & 3) / 3.0)] = 6; data[id] = few[1];";
    assert_eq!(allowed(body)[..4], ["5", "5", "5", "anything"]);
}

#[test]
fn relaxed_precision_allows_what_halves_would_give() {
    let width = |qualifier| {
        let job = fragment(&format!("{qualifier} float x = gl_FragCoord.x * 100.3; color = vec4(fract(x));"));
        match allowed_with(&job, &Options::default())[7 * 4] {
            Allowed::Between(low, high) => high.to_f64() - low.to_f64(),
            Allowed::Unstable => f64::INFINITY,
        }
    };
    assert!(width("highp") < 0.005 && (0.4..=1.0).contains(&width("mediump")));
}

#[test]
fn zeros_have_either_sign_and_a_nan_is_not_vouched_for() {
    let zero = allowed_with(&compute("", "data[id] = floatBitsToInt(float(id) * 2.0);"), &Options::default());
    assert_eq!(
        [zero[0], zero[1]],
        [Allowed::Unstable, Allowed::Between(Value::Integer(1 << 30), Value::Integer(1 << 30))]
    );
    assert_eq!(allowed("data[id] = int(isnan(sqrt(float(id) - 0.5)));")[..2], ["anything", "0"]);
}

#[test]
fn only_the_chosen_pixels_are_shaded() {
    let job = fragment("color = vec4(floor(gl_FragCoord.xy) / 255.0, 0.0, 1.0);");
    let (whole, options) =
        (allowed_with(&job, &Options::default()), Options { pixels: Some(vec![[5, 1]]), ..Options::default() });
    assert!(whole.iter().all(|allowed| allowed.is_exact()));
    for (index, allowed) in allowed_with(&job, &options).into_iter().enumerate() {
        let is_in_block = index / 4 % 8 >= 4 && index / 4 / 8 < 4;
        assert_eq!(allowed, if is_in_block { whole[index] } else { Allowed::Unstable }, "{index}");
    }
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    let job = compute("#extension GL_ARB_shader_clock : require", "data[id] = int(clock2x32ARB().x);");
    assert_eq!(bound(job.view(), &Options::default()).err(), Some(Failure::Unsupported("OpReadClockKHR".into())));
}

#[test]
fn a_block_that_only_some_roundings_reach_is_observed_to_run() {
    let entered = |condition: &str| {
        let job = crate::compute("", &format!("if ({condition}) data[id] = 9;"));
        let mut done = isomer_interp::bound(job.view(), &isomer_interp::Options::default()).unwrap();
        let observed = done.observed.remove(&0).unwrap();
        assert!(observed.ranges.iter().any(|&(_, range)| range == [0, 7]), "{observed:?}");
        observed.entered.len()
    };
    // Rounded to nearest, the quotient is never above 1.
    let doubtful = "float(id + 3) / float(data[id] + 3) > 1.0";
    assert_eq!(["data[id] > 7", "data[id] > 6", doubtful].map(entered), [2, 3, 3]);
}
