//! End-to-end tests of the binary on real drivers.

mod browser;
mod bundles;
mod exec;
mod faults;
mod fuzz;
mod inputs;
mod pages;
mod runs;
mod sandbox;
mod targets;
mod verdicts;
