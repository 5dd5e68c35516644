//! Replays the logs that spirv-fuzz wrote, and expects its modules.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use isomer_fuzzcore::log::FactSequence;
use isomer_fuzzcore::{Log, Module, Original, Replayer, Strictness};
use similar::TextDiff;

use crate::{read_module, shared};

/// `CASE=NAME` replays one case, and shows its skipped entries.
#[test]
fn logs_of_spirv_fuzz_replay_to_its_modules() {
    let Some(root) = shared("logs") else { return };
    let index = fs::read_to_string(root.join("index.csv")).unwrap();
    let only = std::env::var("CASE").ok();
    let rows = index.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>());
    let rows: Vec<_> = rows.filter(|row| only.as_ref().is_none_or(|only| only == row[0])).collect();
    let failures: Vec<String> = rows.iter().filter_map(|row| replay_case(&root, row, only.is_some()).err()).collect();
    assert!(
        !rows.is_empty() && failures.is_empty(),
        "{} of {} differ:\n{}",
        failures.len(),
        rows.len(),
        failures.join("\n")
    );
}

fn replay_case(root: &Path, row: &[&str], verbose: bool) -> Result<(), String> {
    let &[case, input, _, _, applied, order_dependent, kinds] = row else { panic!("{row:?} is not a case") };
    let mut original = Original::new(read_module(&root.join(format!("inputs/{input}.spv"))));
    if let Ok(facts) = fs::read_to_string(root.join(format!("inputs/{input}.facts"))) {
        FactSequence::from_json(&facts).unwrap().fact.iter().for_each(|fact| _ = original.add_fact(fact));
    }
    let bytes = fs::read(root.join(format!("cases/{case}.transformations"))).unwrap();
    let log = Log::from_binary(&bytes).unwrap();
    assert_eq!(Log::from_json(&log.to_json()).unwrap(), log, "{case} survives JSON");
    assert_eq!(Log::from_binary(&log.to_binary()).unwrap(), log, "{case} survives the wire");

    let (mut replayer, mut skips) = (Replayer::new(&original, &log), Vec::new());
    for entry in log.entries() {
        skips.extend(replayer.step(entry, Strictness::Faithful).err().map(|skip| format!("{entry}: {skip}\n")));
    }
    let variant = replayer.finish().variant;
    let expected = read_module(&root.join(format!("cases/{case}.expected.spv")));
    let has_kind = |kind| kinds.split(' ').any(|listed| listed == kind);
    let is_same = variant.to_words() == expected.to_words()
        || ((order_dependent == "yes" || (has_kind("1") && has_kind("67")))
            && is_same_up_to_order(&Module::from_words(&variant.to_words()).unwrap(), &expected, &original, &log));
    if is_same && variant.log.len().to_string() == applied {
        return Ok(());
    }
    let mut failure = format!("{case}: {} of {applied} entries applied", variant.log.len());
    if verbose {
        let (expected, actual) = (expected.to_string(), variant.module.to_string());
        failure += &format!("\n{}{}", skips.concat(), TextDiff::from_lines(&expected, &actual).unified_diff());
    }
    Err(failure)
}

/// Equal but for the order of phis, of their operands and of decorations, and for the numbers of overflow ids.
pub fn is_same_up_to_order(a: &Module, b: &Module, original: &Original, log: &Log) -> bool {
    let named: HashSet<u32> = log.to_json().split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
    let is_overflow = |word: &str| {
        let id = word.strip_prefix('%').and_then(|id| id.parse().ok());
        id.is_some_and(|id| id >= original.module().bound() && !named.contains(&id))
    };
    canonical_lines(a, &is_overflow) == canonical_lines(b, &is_overflow)
}

/// Each line with its place, which a run of phis or of decorations shares. An overflow id is named for its line.
fn canonical_lines(module: &Module, is_overflow: &dyn Fn(&str) -> bool) -> Vec<(usize, String)> {
    const ROUNDS: usize = 4;
    let listing = module.to_string();
    let mut names: HashMap<&str, String> = HashMap::new();
    let mut lines = Vec::new();
    for _ in 0..ROUNDS {
        let (mut place, mut next_names) = (0, HashMap::new());
        lines.clear();
        for line in listing.lines() {
            let (result, body) = line.split_once(" = ").unwrap_or(("", line));
            let name = |word| if is_overflow(word) { names.get(word).map_or("", String::as_str) } else { word };
            let mut words: Vec<&str> = body.split(' ').map(name).collect();
            match words[0] {
                "OpPhi" => words[2..].as_chunks_mut::<2>().0.sort_unstable(),
                "OpDecorate" => {}
                _ => place += 1,
            }
            next_names
                .insert(result, BuildHasherDefault::<DefaultHasher>::default().hash_one((place, &words)).to_string());
            lines.push((place, format!("{} = {}", name(result), words.join(" "))));
        }
        names = next_names;
    }
    lines.sort_unstable();
    lines
}
