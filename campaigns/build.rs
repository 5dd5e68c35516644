//! Rebuilds the crate when a job joins or leaves the corpus that it embeds.

fn main() {
    println!("cargo::rerun-if-changed=corpus");
}
