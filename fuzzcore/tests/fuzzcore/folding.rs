//! What keeps a driver from folding a variant back into its original.

use std::collections::{HashMap, HashSet};

use isomer_fuzzcore::Variant;
use isomer_fuzzcore::log::entry::Kind;

use crate::seeds;
use crate::shaders::{SHADERS, Shader};

/// Sums, over variants of the corpus, a count of some things and of those among them that a driver cannot fold.
fn assert_most_survive(count: impl Fn(&Variant, &str) -> (usize, usize)) {
    let has_uniforms = |shader: &&Shader| shader.is_from_corpus && shader.facts.contains("constantUniformFact");
    let variants = seeds(200).zip(SHADERS.iter().filter(has_uniforms).cycle()).map(|(seed, shader)| shader.fuzz(seed));
    let counts = variants.map(|variant| count(&variant, &variant.module.to_string()));
    let (all, surviving) = counts.fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1));
    println!("{surviving} of {all} survive");
    assert!(all > 0 && 3 * surviving >= 2 * all, "only {surviving} of {all} survive");
}

fn kinds(variant: &Variant) -> impl Iterator<Item = &Kind> {
    variant.log.entries().iter().filter_map(|entry| entry.kind.as_ref())
}

/// The ids in an instruction, after its result.
fn operands(instruction: &str) -> impl Iterator<Item = u32> {
    let body = instruction.split_once(" = ").map_or(instruction, |(_, body)| body);
    body.split(' ').filter_map(|word| word.strip_prefix('%')?.parse().ok())
}

fn definitions(listing: &str) -> HashMap<u32, &str> {
    let results = listing.lines().filter_map(|line| line.strip_prefix('%')?.split_once(" = "));
    results.map(|(id, body)| (id.parse().unwrap(), body)).collect()
}

#[test]
fn most_synonyms_are_used() {
    assert_most_survive(|variant, listing| {
        let used: HashSet<u32> = listing.lines().flat_map(operands).collect();
        let synonym = |kind: &Kind| match kind {
            Kind::AddSynonym(entry) => Some(entry.synonym_fresh_id),
            Kind::AddOpphiSynonym(entry) => Some(entry.fresh_id),
            Kind::WrapVectorSynonym(entry) => Some(entry.fresh_id),
            Kind::EquationInstruction(entry) => Some(entry.fresh_id),
            Kind::CompositeConstruct(entry) => Some(entry.fresh_id),
            Kind::CompositeInsert(entry) => Some(entry.fresh_id),
            Kind::VectorShuffle(entry) => Some(entry.fresh_id),
            _ => None,
        };
        let synonyms: Vec<u32> = kinds(variant).filter_map(synonym).collect();
        (synonyms.len(), synonyms.iter().filter(|id| used.contains(id)).count())
    });
}

#[test]
fn most_guards_of_dead_blocks_are_not_made_of_constants() {
    assert_most_survive(|variant, listing| {
        let definitions = definitions(listing);
        let dead_block = |kind: &Kind| if let Kind::AddDeadBlock(entry) = kind { Some(entry.fresh_id) } else { None };
        let dead: HashSet<u32> = kinds(variant).filter_map(dead_block).collect();
        let branches = listing.lines().filter(|line| line.starts_with("OpBranchConditional"));
        let guards = branches.filter(|line| operands(line).any(|id| dead.contains(&id)));
        let conditions: Vec<u32> = guards.filter_map(|line| operands(line).next()).collect();
        (conditions.len(), conditions.iter().filter(|&&id| depends_on_load(&definitions, id, 6)).count())
    });
}

fn depends_on_load(definitions: &HashMap<u32, &str>, id: u32, depth: u32) -> bool {
    let body = definitions[&id];
    body.starts_with("OpLoad") || (depth > 0 && operands(body).any(|id| depends_on_load(definitions, id, depth - 1)))
}
