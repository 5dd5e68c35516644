//! `isomer fuzz`, as scripts written for spirv-fuzz call it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use isomer_fuzzcore::Log;

use crate::sandbox::{Ended, LAVAPIPE, Sandbox};

/// Two float uniforms of `in.spv`.
const FACTS: &str = r#"{"fact": [
  {"constantUniformFact": {"uniformBufferElementDescriptor": {"binding": 1, "index": [0, 3]}, "constantWord": [1082130432]}},
  {"constantUniformFact": {"uniformBufferElementDescriptor": {"binding": 1, "index": [0, 0]}, "constantWord": [1036831949]}}
]}"#;

fn with_original() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.spv", include_bytes!("../campaigns/corpus/voronoi_mosaic.frag.spv"));
    sandbox.write("in.facts", FACTS);
    sandbox
}

fn with_variant() -> Sandbox {
    let sandbox = with_original();
    sandbox.isomer("fuzz in.spv -o variant.spv --seed=3 --enable-all-passes").exits(0);
    sandbox
}

fn log(sandbox: &Sandbox, stem: &str) -> Log {
    Log::from_binary(&sandbox.bytes(&format!("{stem}.transformations"))).unwrap()
}

#[test]
fn a_log_replays_to_its_variant_in_either_form_and_in_part() {
    let sandbox = with_variant();
    let whole = log(&sandbox, "variant");
    assert_eq!(Log::from_json(&sandbox.text("variant.transformations_json")).unwrap(), whole);
    for form in ["transformations", "transformations_json"] {
        let ended = sandbox.isomer(&format!("fuzz in.spv -o again.spv --replay=variant.{form}")).exits(0);
        assert_eq!((sandbox.bytes("again.spv"), ended.stderr.as_str()), (sandbox.bytes("variant.spv"), ""));
    }
    for (range, count) in [(5, 5), (-5, whole.len() - 5), (100_000, whole.len()), (-100_000, 0)] {
        sandbox
            .isomer(&format!("fuzz in.spv -o part.spv --replay=variant.transformations --replay-range={range}"))
            .exits(0);
        assert_eq!(log(&sandbox, "part"), whole.prefix(count));
    }
}

#[test]
fn count_and_the_link_give_the_variants_of_single_runs() {
    let sandbox = with_variant();
    sandbox.isomer("fuzz in.spv -o many --seed=2 --count=3 --enable-all-passes").exits(0);
    assert_eq!(fs::read_dir(sandbox.path("many")).unwrap().count(), 6);
    assert_eq!(sandbox.bytes("many/3.spv"), sandbox.bytes("variant.spv"));

    symlink(env!("CARGO_BIN_EXE_isomer"), sandbox.path("spirv-fuzz")).unwrap();
    let link = |arguments: &str| {
        Ended::from(
            Command::new(sandbox.path("spirv-fuzz"))
                .args(arguments.split(' '))
                .current_dir(sandbox.path(""))
                .output()
                .unwrap(),
        )
    };
    link("--enable-all-passes in.spv --seed=3 -o linked.spv --relax-block-layout").exits(0);
    assert_eq!(sandbox.bytes("linked.spv"), sandbox.bytes("variant.spv"));
    link("--version").exits(0);
    link("in.spv").exits(1).complains("-o");
}

#[test]
fn side_files_may_be_saved_on_windows() {
    let sandbox = with_original();
    sandbox.write("a donor.spv", sandbox.bytes("in.spv"));
    sandbox.write("donors.txt", "a donor.spv\n");
    sandbox.isomer("fuzz in.spv -o clean.spv --seed=1 --enable-all-passes --donors=donors.txt").exits(0);
    sandbox.write("donors.txt", "\u{feff}a donor.spv\r\n\r\n");
    sandbox.write("in.facts", format!("\u{feff}{FACTS}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.isomer("fuzz in.spv -o saved.spv --seed=1 --enable-all-passes --donors=donors.txt").exits(0);
    assert_eq!(sandbox.bytes("saved.spv"), sandbox.bytes("clean.spv"));
}

#[test]
fn a_log_is_shrunk_against_a_program_or_a_command_line() {
    let sandbox = with_variant();
    sandbox.write("my test", "! cmp -s \"$1\" \"$2\"\n");
    fs::set_permissions(sandbox.path("my test"), fs::Permissions::from_mode(0o755)).unwrap();
    let shrink = "fuzz in.spv -o small.spv --shrink=variant.transformations '--shrinker-temp-file-prefix=a b;'";
    for test in ["-- './my test' in.spv", "-- '! cmp -s in.spv'"] {
        sandbox.isomer(&format!("{shrink} --replay-validation {test}")).exits(0);
        assert_eq!(log(&sandbox, "small").len(), 1);
        assert!(sandbox.path("a b;0000.spv").exists());
    }
    sandbox.isomer(&format!("{shrink} --shrinker-step-limit=1 -- './my test' in.spv")).exits(0).complains("step limit");
    sandbox.isomer(&format!("{shrink} false")).exits(1).complains("not interesting");
}

#[test]
fn a_breach_is_named_and_validation_stops_at_it() {
    let sandbox = with_original();
    let entries =
        r#"{"transformation": [{"addTypeVector": {"freshId": 5000, "componentTypeId": 6, "componentCount": 7}}]}"#;
    sandbox.write("log.json", entries);
    sandbox
        .isomer("fuzz in.spv -o out.spv --replay=log.json")
        .exits(0)
        .complains("entry 1 (add_type_vector) adds a malformed");
    sandbox.isomer("fuzz in.spv -o out.spv --replay=log.json --replay-validation").exits(1).complains("after entry 1");
}

#[test]
fn forced_red_is_valid_and_red() {
    let sandbox = with_original();
    sandbox.write("job.json", include_bytes!("../campaigns/corpus/voronoi_mosaic.json"));
    for facts in [FACTS, "{}"] {
        sandbox.write("in.facts", facts);
        sandbox.isomer("fuzz in.spv -o job.frag.spv --force-render-red").exits(0);
        sandbox.isomer(&format!("exec job.json --out red.png {LAVAPIPE}")).exits(0);
        assert!(
            image::open(sandbox.path("red.png"))
                .unwrap()
                .into_rgba8()
                .pixels()
                .all(|pixel| pixel.0 == [255, 0, 0, 255])
        );
    }
    sandbox.write("compute.spv", include_bytes!("../campaigns/corpus/bitonic_sort.comp.spv"));
    sandbox.isomer("fuzz compute.spv -o out.spv --force-render-red").exits(1).complains("no fragment entry point");
}

#[test]
fn bad_input_is_named_and_exits_with_1() {
    let sandbox = with_variant();
    sandbox.write("cut.spv", &sandbox.bytes("in.spv")[..1000]);
    sandbox.write("cut.log", &sandbox.bytes("variant.transformations")[..5]);
    sandbox.write("donors.txt", "cut.spv");
    for (arguments, complaint) in [
        ("cut.spv", "cut.spv: the module is truncated"),
        ("missing.spv", "missing.spv: No such file"),
        ("in.spv --replay=cut.log", "cut.log: not a binary transformation log"),
        ("in.spv --donors=donors.txt", "donors.txt lists it"),
        ("in.spv --donors=donors.txt --replay=cut.log", "cannot be used with"),
        ("in.spv --shrink=cut.log", "TEST"),
        ("in.spv --seed=x", "--seed"),
    ] {
        sandbox.isomer(&format!("fuzz {arguments} -o out.spv")).exits(1).complains(complaint);
    }
    sandbox.write("in.facts", "{\"fact\": [");
    sandbox.isomer("fuzz in.spv -o out.spv").exits(1).complains("in.facts: ");
    assert!(!sandbox.path("out.spv").exists());
}
