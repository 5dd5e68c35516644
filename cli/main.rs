//! The `isomer` binary.

fn main() {}
