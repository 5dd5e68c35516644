//! Donated code reaches variants, and the shrinker cuts it down.

use std::collections::HashSet;

use isomer_fuzzcore::log::{AddFunction, entry};
use isomer_fuzzcore::{Entry, Interest, Log, Seed, ShrinkOptions, Strictness, Variant, replay, shrink};
use rspirv::spirv::Op;

use crate::seeds;
use crate::shaders::{SHADERS, Shader};

fn added_functions(log: &Log) -> impl Iterator<Item = &AddFunction> {
    log.entries().iter().filter_map(|entry| match &entry.kind {
        Some(entry::Kind::AddFunction(function)) => Some(function),
        _ => None,
    })
}

/// Whether the log adds a function that `is_wanted`, and a call of it.
fn calls_added(log: &Log, is_wanted: fn(&AddFunction) -> bool) -> bool {
    let added: HashSet<u32> = added_functions(log)
        .filter(|function| is_wanted(function))
        .map(|function| function.instruction[0].result_id)
        .collect();
    let is_call =
        |entry: &Entry| matches!(&entry.kind, Some(entry::Kind::FunctionCall(call)) if added.contains(&call.callee_id));
    log.entries().iter().any(is_call)
}

#[test]
fn a_third_of_variants_call_donated_code_and_much_of_it_is_livesafe() {
    let (mut total, mut any, mut livesafe) = (0, 0, 0);
    for (seed, shader) in seeds(300).zip(SHADERS.iter().filter(|shader| shader.is_from_corpus).cycle()) {
        let log = shader.fuzz(seed).log;
        total += 1;
        any += usize::from(calls_added(&log, |_| true));
        livesafe += usize::from(calls_added(&log, |function| function.is_livesafe));
    }
    println!("of {total} variants, {any} call donated code and {livesafe} livesafe code");
    assert!(any * 3 >= total && livesafe * 5 >= total, "{any} and {livesafe} of {total}");
}

/// Logs that end with a large added function that has an `OpIMul`, each with its shader.
fn donations() -> impl Iterator<Item = (Seed, &'static Shader, Log)> {
    seeds(200).filter_map(|seed| {
        let (shader, log) = (Shader::of(seed), Shader::of(seed).fuzz(seed).log);
        let is_large = |function: &AddFunction| {
            function.instruction.len() >= 80 && function.instruction.iter().any(|inst| inst.opcode == Op::IMul as u32)
        };
        let is_last =
            |entry: &Entry| matches!(&entry.kind, Some(entry::Kind::AddFunction(function)) if is_large(function));
        Some((seed, shader, log.prefix(log.entries().iter().position(is_last)? + 1)))
    })
}

fn multiplications(variant: &Variant) -> usize {
    variant.module.to_string().matches("OpIMul").count()
}

#[test]
fn an_added_function_is_cut_down_to_what_the_test_needs() {
    let donations: Vec<_> = donations().take(5).collect();
    assert_eq!(donations.len(), 5);
    for (seed, shader, log) in donations {
        let in_original = shader.original.module().to_string().matches("OpIMul").count();
        let mut test = |variant: &Variant| {
            assert_eq!(shader.validate(variant), Ok(()), "{seed:?}: {}", variant.module);
            let is_added = added_functions(&variant.log).next().is_some() && multiplications(variant) > in_original;
            if is_added { Interest::Interesting } else { Interest::Boring }
        };
        let shrunk = shrink(&shader.original, &log, &ShrinkOptions::default(), &mut test).unwrap();
        let left: usize = added_functions(&shrunk.variant.log).map(|function| function.instruction.len()).sum();
        println!("{seed:?}: {left} instructions are left after {} tests", shrunk.tests);
        assert!(shrunk.minimal && left <= 16 && shrunk.tests <= 70, "{seed:?}: {}", shrunk.variant.module);
        let replayed = replay(&shader.original, &shrunk.variant.log, Strictness::Strict).variant;
        assert!(replayed.to_words() == shrunk.variant.to_words(), "{seed:?}");

        let max_tests = shrunk.tests - 1;
        let mut runs = 0;
        let mut counted = |variant: &Variant| {
            runs += 1;
            if multiplications(variant) > in_original { Interest::Interesting } else { Interest::Boring }
        };
        shrink(&shader.original, &log, &ShrinkOptions { max_tests }, &mut counted).unwrap();
        assert!(runs <= 1 + max_tests, "{seed:?}");
    }
}
