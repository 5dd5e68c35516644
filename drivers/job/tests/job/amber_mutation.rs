//! Damaged scripts load or fail, and never panic.

use std::panic::catch_unwind;
use std::path::Path;

use isomer_job::{Goal, LoadOptions, MemoryFiles, Origin, load_from};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::amber::initial_outputs;
use crate::{SCRIPTS, load, script};

const MUTANTS_PER_SCRIPT: u64 = 4000;
const ODD_WORDS: &str = "0 1 -1 2 3 31 32 64 255 257 16385 2147483648 4294967295 18446744073709551615 0x 0.0 -0.0 nan \
    1.0e999 % \" \\ # é END DIM_3D DEPTH mat3x2<double>[] vec3<float16> D24_UNORM_S8_UINT S8_UINT R8G8B8_SRGB \
    R5G6B5_UNORM_PACK16 X8_D24_UNORM_PACK32 framebuffer multi storage_image storage_dynamic REQUIRED_SIZE PATCH_LIST";

type Files = Vec<(String, Vec<u8>)>;

/// A script's lines, with its shaders moved to binary files so that loading it runs no compiler.
fn compiled(name: &str) -> (Vec<Vec<String>>, Files) {
    let text = script(name);
    let job = load(&[("a.amber", text.as_bytes())]).unwrap();
    let own = job.shaders.iter().filter(|shader| shader.origin != Origin::Supplied);
    let files = own.map(|shader| (shader.name.clone(), shader.words.iter().flat_map(|w| w.to_le_bytes()).collect()));
    let (mut lines, mut kept) = (text.lines(), Vec::new());
    while let Some(line) = lines.next() {
        let mut words: Vec<&str> = line.split_whitespace().collect();
        if let ["SHADER", stage, name, "GLSL" | "SPIRV-ASM", ..] = words[..] {
            if !words.contains(&"VIRTUAL_FILE") {
                lines.find(|&line| line == "END");
            }
            words = vec!["SHADER", stage, name, "SPIRV-BIN", "FILE", name];
        }
        kept.push(words.into_iter().map(String::from).collect());
    }
    (kept, files.collect())
}

fn mutate(lines: &mut Vec<Vec<String>>, vocabulary: &[String], random: &mut Pcg64) {
    let [at, other] = [(); 2].map(|()| random.random_range(0..lines.len()));
    let place = random.random_range(0..=lines[at].len());
    let numeric = |word: &str| word.parse::<f64>().is_ok();
    match random.random_range(0..8) {
        0 if lines.len() > 1 => _ = lines.remove(at),
        1 => lines.insert(at, lines[other].clone()),
        2 => lines.swap(at, other),
        3 => lines[at].insert(place, vocabulary.choose(random).unwrap().clone()),
        4 => lines[at].truncate(place),
        // A word of the same sort gets past the parser more often.
        _ if place < lines[at].len() => {
            let sort = |word: &str| (numeric(word), word.starts_with(char::is_lowercase));
            let alike: Vec<_> = vocabulary.iter().filter(|word| sort(word) == sort(&lines[at][place])).collect();
            lines[at][place] = alike.choose(random).unwrap().to_string();
        }
        _ => {}
    }
}

#[test]
fn mutated_scripts_load_or_fail_without_panicking() {
    let scripts = SCRIPTS.map(compiled);
    let (mut loaded, mut refused) = (0, 0);
    for (name, (original, shaders)) in SCRIPTS.iter().zip(&scripts) {
        let mut vocabulary: Vec<String> = ODD_WORDS.split(' ').map(String::from).collect();
        vocabulary.extend(original.iter().flatten().cloned());
        for seed in 0..MUTANTS_PER_SCRIPT {
            let (mut lines, mut random) = (original.clone(), Pcg64::seed_from_u64(seed));
            for _ in 0..random.random_range(1..=3) {
                mutate(&mut lines, &vocabulary, &mut random);
            }
            let text = lines.iter().map(|words| words.join(" ") + "\n").collect::<String>();
            let files: MemoryFiles = shaders.iter().cloned().chain([("a.amber".into(), text.into_bytes())]).collect();
            let is_loaded = catch_unwind(|| match load_from(&files, Path::new("a.amber"), &LoadOptions::default()) {
                Ok(job) => {
                    job.check(&initial_outputs(&job));
                    // Writing runs the disassembler, so only a sample is written.
                    _ = seed.is_multiple_of(100).then(|| job.to_amber(&[], Goal::Agrees(&[])));
                    true
                }
                Err(error) => {
                    assert!(error.to_string().starts_with("a.amber:"), "{error}");
                    false
                }
            });
            match is_loaded.unwrap_or_else(|_| panic!("{name} with seed {seed}")) {
                true => loaded += 1,
                false => refused += 1,
            }
        }
    }
    assert!(loaded > 2000 && refused > 2000, "{loaded} loaded and {refused} were refused");
}
