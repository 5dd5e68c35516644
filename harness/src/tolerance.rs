//! The fixed tolerances for outputs that the interpreter gives no bounds for.

use isomer_job::words::instructions;
use isomer_job::{Job, Tolerance, Value};
use rspirv::spirv::{Capability, Op};

/// The rules below, as a verdict states them.
pub(crate) const FIXED: &str = "Integers must be equal. Floats may differ by 2 units in the last place, or by 1/8192 \
    of the larger (of 1, for smaller values). Normalised values may differ by one step, or by 1/255 if that is more.";

const FLOAT_ULPS: f64 = 2.0;
const FLOAT_RELATIVE: f64 = 1.0 / 8192.0;

/// Rounding can flip a branch or move an edge, which may spoil up to one scalar in this many.
const SCALARS_PER_FLIP: usize = 100;

/// Whether two values are within the campaign's tolerance for the job, or else the fixed one.
pub(crate) fn agree(expected: Value, actual: Value, own: Option<Tolerance>) -> bool {
    match (expected, actual, own) {
        (_, _, Some(tolerance)) => allows(tolerance, expected, actual),
        (Value::Float { value: a, fraction_bits }, Value::Float { value: b, .. }, None) => {
            if !(a.is_finite() && b.is_finite()) {
                return a == b || a.is_nan() && b.is_nan();
            }
            let relative = FLOAT_RELATIVE.max(FLOAT_ULPS / f64::from(fraction_bits).exp2());
            (a - b).abs() <= relative * a.abs().max(b.abs()).max(1.0)
        }
        (Value::Normalized { stored: a, max }, Value::Normalized { stored: b, .. }, None) => {
            (a - b).abs() <= (max / 255).max(1)
        }
        _ => expected == actual,
    }
}

pub(crate) fn allows(tolerance: Tolerance, expected: Value, actual: Value) -> bool {
    match (expected, actual, tolerance) {
        // A float does not hold every 64-bit integer.
        (Value::Integer(a), Value::Integer(b), Tolerance::Absolute(amount)) => a.abs_diff(b) as f64 <= amount,
        _ => tolerance.allows(actual.to_f64(), expected.to_f64()),
    }
}

/// How many of a job's scalars may be beyond the fixed tolerance.
pub(crate) fn spare_scalars(job: &Job) -> usize {
    let fields = job.outputs.iter().flat_map(|output| &output.compared.fields);
    match has_instruction(job, |op, _| op == Op::TypeFloat) {
        true => fields.map(|field| field.count * field.format.channels().len()).sum::<usize>() / SCALARS_PER_FLIP,
        false => 0,
    }
}

/// Whether the job has none of the things that let correct devices differ: floats, atomics and subgroups.
pub(crate) fn is_portable(job: &Job) -> bool {
    !has_instruction(job, |op, operands| {
        let capability = operands.first().filter(|_| op == Op::Capability).and_then(|&c| Capability::from_u32(c));
        let name = format!("{op:?} {capability:?}");
        op == Op::TypeFloat || ["Atomic", "GroupNonUniform", "Subgroup", "Clock"].iter().any(|part| name.contains(part))
    })
}

fn has_instruction(job: &Job, is_wanted: impl Fn(Op, &[u32]) -> bool) -> bool {
    job.shaders
        .iter()
        .any(|shader| instructions(&shader.words).any(|each| each.op.is_some_and(|op| is_wanted(op, each.operands()))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats_agree(a: f64, b: f64) -> bool {
        let float = |value| Value::Float { value, fraction_bits: 23 };
        agree(float(a), float(b), None)
    }

    #[test]
    fn integers_are_exact() {
        assert!(agree(Value::Integer(1 << 30), Value::Integer(1 << 30), None));
        assert!(!agree(Value::Integer(1 << 30), Value::Integer((1 << 30) + 1), None));
    }

    #[test]
    fn floats_may_round_differently_but_not_change_class() {
        assert!(floats_agree(1000.0, 1000.01));
        assert!(floats_agree(0.0, -0.0));
        assert!(floats_agree(f64::NAN, -f64::NAN));
        assert!(!floats_agree(1.0, 1.001));
        assert!(!floats_agree(1.0, f64::NAN));
        assert!(!floats_agree(1e38, f64::INFINITY));
    }

    #[test]
    fn colours_may_differ_by_one_step() {
        let colour = |stored| Value::Normalized { stored, max: 255 };
        assert!(agree(colour(7), colour(8), None));
        assert!(!agree(colour(7), colour(9), None));
    }
}
