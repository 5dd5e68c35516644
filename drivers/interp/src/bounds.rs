//! The values that a correct driver may give for each element of a job's outputs.

use std::fmt;

use isomer_job::{Channel, Component, Job, OutputId, Value};
use serde::{Deserialize, Serialize};

use crate::memory::{Memory, Stored};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bounds(Vec<Memory>);

/// The legal values of one scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowed {
    /// From the first value to the second. It is exact if they are equal.
    Between(Value, Value),
    /// Rounding or the order of invocations may make it anything.
    Unstable,
}

/// How many scalars of the compared outputs are of each sort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    pub exact: usize,
    pub bounded: usize,
    pub unstable: usize,
}

impl Bounds {
    pub(crate) fn new(outputs: Vec<Memory>) -> Self {
        Self(outputs)
    }

    /// A shader may store a float where the job sees an integer. If that float is not exact, it is
    /// read as a float.
    fn channel(&self, output: OutputId, component: Component) -> Channel {
        self.0[output.0].written_as(component.element_offset, component.channel)
    }

    pub fn allowed(&self, output: OutputId, component: Component) -> Allowed {
        self.allowed_as(output, component.element_offset, &self.channel(output, component))
    }

    /// Whether both allow some one value for a scalar.
    pub fn overlaps(&self, other: &Self, output: OutputId, component: Component) -> bool {
        let [ours, theirs] = [self, other].map(|bounds| bounds.channel(output, component));
        let channel = if ours.is_float() { ours } else { theirs };
        let [ours, theirs] = [self, other].map(|bounds| bounds.allowed_as(output, component.element_offset, &channel));
        ours.overlaps(theirs)
    }

    fn allowed_as(&self, output: OutputId, offset: usize, channel: &Channel) -> Allowed {
        match self.0[output.0].stored(offset, channel) {
            Stored::Between(low, high) => Allowed::Between(channel.decode(low), channel.decode(high)),
            Stored::Unstable | Stored::Undefined(_) => Allowed::Unstable,
        }
    }

    /// A scalar of an output's bytes, as the type that [`Self::allowed`] gives it.
    pub fn read(&self, output: OutputId, component: Component, bytes: &[u8]) -> Value {
        self.channel(output, component).read(&bytes[component.element_offset..])
    }

    pub fn census(&self, job: &Job) -> Census {
        let mut census = Census::default();
        for (index, output) in job.outputs.iter().enumerate() {
            for component in output.compared.components() {
                *match self.allowed(OutputId(index), component) {
                    Allowed::Unstable => &mut census.unstable,
                    allowed if allowed.is_exact() => &mut census.exact,
                    _ => &mut census.bounded,
                } += 1;
            }
        }
        census
    }
}

impl Allowed {
    /// Zeros of either sign are one value, and so are all NaNs.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Between(low, high) if low == high || low.to_f64().is_nan())
    }

    pub fn admits(self, value: Value) -> bool {
        self.overlaps(Self::Between(value, value))
    }

    fn overlaps(self, other: Self) -> bool {
        let (Self::Between(a, b), Self::Between(c, d)) = (self, other) else {
            return true;
        };
        let at_most = |x: Value, y: Value| match (x, y) {
            (Value::Integer(x), Value::Integer(y)) => x <= y,
            _ => x.to_f64() <= y.to_f64() || x.to_f64().is_nan() && y.to_f64().is_nan(),
        };
        at_most(a, d) && at_most(c, b)
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Between(_, value) if self.is_exact() => write!(f, "{value}"),
            Self::Between(low, high) => write!(f, "{low} to {high}"),
            Self::Unstable => f.write_str("anything"),
        }
    }
}
