//! Applies the entries at the top of each `KIND/NAME.spvasm`, and compares what they did with `NAME.snap`.
//!
//! ```text
//! ; env: vulkan1.2
//! ; fact: block_is_dead_fact block_id=12
//! ; apply: split_block instruction_to_split_before=(8 OpIAdd 0) fresh_id=50
//! ```
//!
//! An entry is written as logs print it, and a field that is left out is zero. The environment defaults to
//! `vulkan1.1`. The module is validated at the start and after each step. A step that breaks a soundness rule is shown
//! and then undone. `INSTA_UPDATE=always` rewrites the snapshots.
//!
//! `; module: NAME` takes the module from `NAME.module` in this folder, and `; inputs: N` names the shader's inputs.
//!
//! Functions after a line `; offered:` are not in the original, and `add_function instruction=%30` adds one of them.

mod notation;
mod offered;
#[path = "../fuzzcore/tools.rs"]
mod tools;

use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;

use isomer_fuzzcore::{Entry, Log, Module, Original, Replayer, Rule, Skip, Strictness};
use libtest_mimic::{Arguments, Trial};
use similar::{ChangeTag, TextDiff};
use walkdir::WalkDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/filetests");

fn main() -> ExitCode {
    let mut trials: Vec<Trial> = files("spvasm")
        .map(|path| {
            let name = path.strip_prefix(ROOT).unwrap().with_extension("").display().to_string();
            Trial::test(name, move || {
                check(&path);
                Ok(())
            })
        })
        .collect();
    trials.push(Trial::test("every_kind_is_applied_and_every_rule_is_broken", || {
        let snapshots: String = files("snap").map(|path| std::fs::read_to_string(path).unwrap()).collect();
        let kinds = Entry::KINDS.iter().map(|(_, kind)| format!(" {kind}: applied"));
        let rules = Rule::ALL.iter().map(|rule| format!("breaks {rule:?}"));
        let missing: Vec<String> = kinds.chain(rules).filter(|line| !snapshots.contains(line)).collect();
        if missing.is_empty() { Ok(()) } else { Err(format!("no snapshot has {missing:?}").into()) }
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn files(extension: &str) -> impl Iterator<Item = std::path::PathBuf> {
    let paths = WalkDir::new(ROOT).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(move |path| path.extension().is_some_and(|found| found == extension))
}

fn check(path: &Path) {
    let mut source = std::fs::read_to_string(path).unwrap();
    if let Some(name) = source.lines().find_map(|line| line.strip_prefix("; module: ")) {
        source += &std::fs::read_to_string(format!("{ROOT}/{name}.module")).unwrap();
    }
    let transcript = run(&source);
    insta::with_settings!({
        snapshot_path => path.parent().unwrap(),
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), transcript);
    });
}

fn run(source: &str) -> String {
    let directives = |prefix: &'static str| source.lines().filter_map(move |line| line.strip_prefix(prefix));
    let environment = directives("; env: ").next().unwrap_or("vulkan1.1");
    let arguments = ["--target-env", environment, "--preserve-numeric-ids", "-o", "-", "-"];
    let assemble =
        |text: &str| tools::pipe("spirv-as", &arguments, text.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    let (bytes, with_offers) = match source.split_once(offered::MARKER) {
        Some((original, _)) => (assemble(original), assemble(source)),
        None => (assemble(source), Vec::new()),
    };
    tools::validate(&bytes, environment).unwrap_or_else(|error| panic!("the original is invalid: {error}"));
    let mut original = Original::new(Module::from_bytes(&bytes).unwrap());
    directives("; inputs: ").for_each(|hash| original.set_inputs_hash(hash.parse().unwrap()));
    let mut transcript = String::new();
    for fact in directives("; fact: ") {
        if let Err(refusal) = original.add_fact(&notation::parse("Fact", fact)) {
            writeln!(transcript, "{fact}: refused: {refusal}").unwrap();
        }
    }
    let log: Log = directives("; apply: ").map(|entry| offered::parse_entry(entry, &with_offers)).collect();

    let mut replayer = Replayer::new(&original, &log);
    for (number, entry) in (1..).zip(log.entries()) {
        write!(transcript, "{number} {}: ", entry.name()).unwrap();
        let mut after = replayer.clone();
        let broken: Vec<String> = match after.step(entry, Strictness::Faithful) {
            Ok(rules) => rules.iter().map(|rule| format!("breaks {rule:?}")).collect(),
            Err(skip) => {
                writeln!(transcript, "skipped: {skip}").unwrap();
                continue;
            }
        };
        let changes = changes(replayer.module(), after.module());
        if broken.is_empty() {
            writeln!(transcript, "applied").unwrap();
            tools::validate(&after.module().to_bytes(), environment)
                .unwrap_or_else(|error| panic!("step {number} gives an invalid module: {error}\n{changes}"));
            replayer = after;
        } else {
            writeln!(transcript, "{}", broken.join(", ")).unwrap();
            assert!(matches!(replayer.step(entry, Strictness::Strict), Err(Skip::Unsound(_))), "step {number}");
        }
        transcript += &changes;
    }
    transcript
}

/// The lines that differ, each run of them after the line before it.
fn changes(before: &Module, after: &Module) -> String {
    let (before, after) = (before.to_string(), after.to_string());
    let (mut out, mut context) = (String::new(), None);
    for change in TextDiff::from_lines(&before, &after).iter_all_changes() {
        if change.tag() == ChangeTag::Equal {
            context = Some(change.value());
            continue;
        }
        if let Some(line) = context.take() {
            write!(out, "   {line}").unwrap();
        }
        write!(out, "  {}{}", change.tag(), change.value()).unwrap();
    }
    out
}
