//! Damaged modules and logs give an error or a result, and never a panic.

use isomer_fuzzcore::{Donors, Log, Module, Original, Seed, Strictness, fuzz, replay};
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::seeds;
use crate::shaders::{Shader, every_kind};

struct Damage(Pcg32);

impl Damage {
    fn new(seed: Seed) -> Damage {
        // A panic is then reported with its seed.
        println!("{seed:?}");
        Damage(Pcg32::seed_from_u64(seed.0))
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }

    /// Mostly a number that could pass for the right one.
    fn number(&mut self, old: u32, bound: u32) -> u32 {
        match self.below(8) {
            0 => [0, 1, u32::MAX, 1 << 31, 4_194_302, 65_535][self.below(6)],
            1 => old ^ 1 << self.below(32),
            2..5 => old.wrapping_add(self.below(7) as u32).wrapping_sub(3),
            _ => self.below(bound as usize) as u32,
        }
    }
}

#[test]
fn a_damaged_module_is_refused_or_can_be_fuzzed_and_donated() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(2000) {
        let (mut damage, shader) = (Damage::new(seed), Shader::of(seed));
        let mut words = shader.original.module().to_words();
        for _ in 0..=damage.below(3) {
            let index = damage.below(words.len());
            words[index] = damage.number(words[index], shader.original.module().bound());
        }
        if damage.below(20) == 0 {
            words.truncate(damage.below(words.len()));
        }
        let Ok(module) = Module::from_words(&words) else {
            refused += 1;
            continue;
        };
        accepted += 1;
        assert!(module.to_words() == words);
        let variant = fuzz(&Original::new(module.clone()), &Donors::new(vec![module]), &every_kind(), seed);
        assert!(variant.to_words().len() > 5);
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted and {refused} refused");
}

#[test]
fn a_log_with_damaged_bytes_is_refused_or_replays() {
    let mut refused = 0;
    for seed in seeds(500) {
        let (mut damage, shader) = (Damage::new(seed), Shader::of(seed));
        let mut bytes = shader.fuzz(seed).log.to_binary();
        let index = damage.below(bytes.len());
        bytes[index] = damage.below(256) as u8;
        match Log::from_binary(&bytes) {
            Ok(log) => assert!(replay(&shader.original, &log, Strictness::Faithful).variant.log.len() <= log.len()),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 50, "{refused} refused");
}

/// Strict replay refuses whatever would be invalid, so its result at least decodes.
#[test]
fn a_log_with_wrong_numbers_replays() {
    for seed in seeds(300) {
        let (mut damage, shader) = (Damage::new(seed), Shader::of(seed));
        let variant = shader.fuzz(seed);
        let rarity = [20, 100, 500][damage.below(3)];
        let mut damaged = |line: &str| {
            let (start, end) = line.split_at(line.rfind(' ').map_or(0, |space| space + 1));
            match end.trim_end_matches(',').parse() {
                Ok(old) if damage.below(rarity) == 0 => {
                    format!(
                        "{start}{}{}",
                        damage.number(old, variant.module.bound()),
                        if end.ends_with(',') { "," } else { "" }
                    )
                }
                _ => line.into(),
            }
        };
        let log = Log::from_json(&variant.log.to_json().lines().map(&mut damaged).collect::<String>()).unwrap();
        replay(&shader.original, &log, Strictness::Faithful).variant.to_words();
        let strict = replay(&shader.original, &log, Strictness::Strict).variant;
        assert_eq!(Module::from_words(&strict.to_words()).err(), None);
    }
}
