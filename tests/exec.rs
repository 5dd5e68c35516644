//! `isomer exec`.

use crate::sandbox::{LAVAPIPE, Sandbox, planted};

/// What `jobs/hash.comp` leaves in its buffer, with `factor` for its constant.
fn hashes(factor: u32) -> Vec<u8> {
    (0..4u32).flat_map(|start| (start.wrapping_mul(factor).wrapping_mul(factor) + 1).to_le_bytes()).collect()
}

#[test]
fn a_buffer_is_saved_with_a_child_or_without() {
    for flag in ["", "--in-process"] {
        let sandbox = Sandbox::new();
        sandbox
            .isomer(&format!("exec jobs/hash.json --out out.bin {LAVAPIPE} {flag}"))
            .exits(0)
            .prints("hash on vulkan:llvmpipe: ran");
        assert_eq!(sandbox.bytes("out.bin"), hashes(1_000_003));
    }
}

#[test]
fn an_image_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.isomer(&format!("exec jobs/square.frag --out out.png {LAVAPIPE}")).exits(0);
    let picture = image::open(sandbox.path("out.png")).unwrap().into_rgba8();
    assert_eq!((picture.dimensions(), picture[(8, 20)].0), ((32, 32), [64, 159, 255, 255]));
    sandbox.isomer(&format!("exec jobs/hash.json --out none.png {LAVAPIPE}")).exits(2).complains("no image");
}

#[test]
fn a_shader_stands_in_only_where_it_fits() {
    let sandbox = Sandbox::new();
    sandbox.write("other.comp", sandbox.text("jobs/hash.comp").replace("1000003", "7"));
    sandbox.isomer(&format!("exec jobs/hash.json --shader other.comp --out out.bin {LAVAPIPE}")).exits(0);
    assert_eq!(sandbox.bytes("out.bin"), hashes(7));
    sandbox.isomer("exec jobs/square.json --shader other.comp").exits(2).complains("other.comp: it fits no shader");
}

#[test]
fn a_crash_fails_with_its_log() {
    let ended = Sandbox::new().isomer(&format!("exec jobs/hash.json {LAVAPIPE} {}", planted("crash", "OpIMul")));
    ended.exits(1).prints("faulty failed (signal 6)").complains("lower.c:42");
}

#[test]
fn a_wrong_expectation_fails_at_its_line() {
    let sandbox = Sandbox::new();
    sandbox.isomer(&format!("exec jobs/rectangle.amber {LAVAPIPE}")).exits(0).prints("met 1 expectation");
    let script = sandbox.text("jobs/rectangle.amber");
    sandbox.write("wrong.amber", script.replace("255 0 0 255", "255 9 0 255"));
    sandbox
        .isomer(&format!("exec wrong.amber {LAVAPIPE}"))
        .exits(1)
        .prints(&format!("line {}: `frame`", script.lines().count()));
}
