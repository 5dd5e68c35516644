//! End-to-end tests of the binary on real drivers.

mod bundles;
mod exec;
mod faults;
mod fuzz;
mod inputs;
mod runs;
mod sandbox;
mod targets;
mod verdicts;
