//! Random lists of `spirv-opt` passes.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const MOST_PASSES: usize = 30;

/// The passes that must keep a shader's meaning and its interface, in any order.
const PASSES: &[&str] = &[
    "-O",
    "-Os",
    "--ccp",
    "--cfg-cleanup",
    "--combine-access-chains",
    "--compact-ids",
    "--convert-local-access-chains",
    "--copy-propagate-arrays",
    "--eliminate-dead-branches",
    "--eliminate-dead-code-aggressive",
    "--eliminate-dead-const",
    "--eliminate-dead-functions",
    "--eliminate-dead-inserts",
    "--eliminate-dead-variables",
    "--eliminate-local-single-block",
    "--eliminate-local-single-store",
    "--fold-spec-const-op-composite",
    "--if-conversion",
    "--inline-entry-points-exhaustive",
    "--local-redundancy-elimination",
    "--loop-invariant-code-motion",
    "--loop-peeling",
    "--loop-unroll",
    "--loop-unswitch",
    "--merge-blocks",
    // By design it refuses a module with unreachable blocks, so the two are one entry.
    "--eliminate-dead-branches --merge-return",
    "--private-to-local",
    "--reduce-load-size",
    "--redundancy-elimination",
    "--remove-duplicates",
    "--scalar-replacement",
    "--simplify-instructions",
    "--ssa-rewrite",
    "--strength-reduction",
    "--unify-const",
    "--vector-dce",
    "--wrap-opkill",
];

pub(super) fn random(seed: u64) -> Vec<String> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let count = rng.random_range(1..=MOST_PASSES);
    let passes = (0..count).filter_map(|_| PASSES.choose(&mut rng));
    passes.map(|&pass| pass.to_owned()).collect()
}

/// The arguments for a list. It may come from a stranger's finding, so it can hold only passes.
pub(super) fn arguments(passes: &[String]) -> Result<impl Iterator<Item = &str>, String> {
    match passes.iter().find(|pass| !PASSES.contains(&pass.as_str())) {
        Some(unknown) => Err(format!("`{unknown}` is not one of isomer's spirv-opt passes")),
        None => Ok(passes.iter().flat_map(|pass| pass.split(' '))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_depends_on_its_seed_alone() {
        assert_eq!(random(7), random(7));
        assert_ne!(random(7), random(8));
        assert!(arguments(&random(7)).is_ok());
    }

    #[test]
    fn a_list_cannot_smuggle_in_other_options() {
        assert!(arguments(&["-Oconfig=/etc/passwd".into()]).is_err());
    }
}
