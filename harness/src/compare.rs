//! Compares outputs by the type of each element.

use isomer_job::{Component, Job, OutputId, Outputs, Value};

/// The rules below, as a report states them.
pub const TOLERANCE: &str = "Integers must be equal. Floats may differ by 2 units in the last \
    place, or by 1/8192 of the larger (of 1, for smaller values). Normalised values may differ by \
    one step, or by 1/255 if that is more.";

const FLOAT_ULPS: f64 = 2.0;
const FLOAT_RELATIVE: f64 = 1.0 / 8192.0;

/// A scalar that differs by more than its tolerance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub output: OutputId,
    pub component: Component,
    pub expected: Value,
    pub actual: Value,
}

/// Every scalar of `actual` that disagrees with `expected`. Equal bytes are not decoded.
pub fn differences<'a>(
    job: &'a Job,
    expected: &'a Outputs,
    actual: &'a Outputs,
) -> impl Iterator<Item = Difference> + 'a {
    let unequal = expected.iter().filter(|&(id, bytes)| *bytes != actual[id]);
    unequal.flat_map(move |(output, bytes)| {
        let pairs = job[output].compared.components();
        pairs
            .map(move |component| Difference {
                output,
                component,
                expected: component.read(bytes),
                actual: component.read(&actual[output]),
            })
            .filter(|pair| !agree(pair.expected, pair.actual))
    })
}

fn agree(expected: Value, actual: Value) -> bool {
    match (expected, actual) {
        (Value::Float { value: a, fraction_bits }, Value::Float { value: b, .. }) => {
            if !(a.is_finite() && b.is_finite()) {
                return a == b || a.is_nan() && b.is_nan();
            }
            let relative = FLOAT_RELATIVE.max(FLOAT_ULPS / f64::from(fraction_bits).exp2());
            (a - b).abs() <= relative * a.abs().max(b.abs()).max(1.0)
        }
        (Value::Normalized { stored: a, max }, Value::Normalized { stored: b, .. }) => {
            (a - b).abs() <= (max / 255).max(1)
        }
        _ => expected == actual,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats_agree(a: f64, b: f64) -> bool {
        let float = |value| Value::Float { value, fraction_bits: 23 };
        agree(float(a), float(b))
    }

    #[test]
    fn integers_are_exact() {
        assert!(agree(Value::Integer(1 << 30), Value::Integer(1 << 30)));
        assert!(!agree(Value::Integer(1 << 30), Value::Integer((1 << 30) + 1)));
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
        assert!(agree(colour(7), colour(8)));
        assert!(!agree(colour(7), colour(9)));
    }
}
