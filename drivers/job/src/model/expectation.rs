//! What a job file says that its outputs must hold.

use serde::{Deserialize, Serialize};

use super::{Field, Layout, OutputId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// Its line in the job file.
    pub line: usize,
    pub output: OutputId,
    pub check: Check,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Check {
    /// The leading components of `layout`, in memory order, each stand in `relation` to a value.
    Values {
        layout: Layout,
        relation: Relation,
        /// The bits of an integer, or of an `f64` for a float component.
        values: Vec<u64>,
    },
    /// Every texel of a rectangle has this colour.
    Pixels {
        /// The texels of the whole image, in rows of `width`.
        texels: Field,
        width: u32,
        origin: [u32; 2],
        size: [u32; 2],
        /// Red, green, blue and perhaps alpha, each with its tolerance.
        color: Vec<(f64, Tolerance)>,
    },
    /// Another output holds the same, or nearly so.
    Matches { other: OutputId, layout: Layout, metric: Metric },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Relation {
    Equal,
    Near(Tolerance),
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tolerance {
    Absolute(f64),
    Percent(f64),
}

/// How two outputs are compared, with the largest distance that passes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Metric {
    Bytes,
    RootMeanSquare(f64),
    /// The earth mover's distance between the histograms of each channel.
    Histogram(f64),
}
