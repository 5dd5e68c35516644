//! The real bugs in `findings/` still open, and are there on the drivers that they were found on.

use std::fs;

use isomer_drivers::Culprit;
use isomer_store::read_finding;
use serde_json::Value;

use crate::prerequisites::repository;
use crate::sandbox::{LAVAPIPE, Sandbox, folder};

/// `UMin` of signed operands, of which naga takes the signed minimum.
const UNSIGNED_MINIMUM: &str = r#"
    OpCapability Shader
    %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Result BufferBlock
    OpMemberDecorate %Result 0 Offset 0
    OpDecorate %result DescriptorSet 0
    OpDecorate %result Binding 0
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %int = OpTypeInt 32 1
    %zero = OpConstant %int 0
    %ones = OpConstant %int -1
    %Result = OpTypeStruct %int
    %to_Result = OpTypePointer Uniform %Result
    %to_int = OpTypePointer Uniform %int
    %result = OpVariable %to_Result Uniform
    %main = OpFunction %void None %function
    %entry = OpLabel
    %least = OpExtInst %int %glsl UMin %zero %ones
    %place = OpAccessChain %to_int %result %zero
    OpStore %place %least
    OpReturn
    OpFunctionEnd
"#;

#[test]
fn a_bug_in_naga_is_blamed_on_naga_once_for_all_back_ends() {
    let sandbox = Sandbox::new();
    if !sandbox.has_target("wgpu:gl") {
        return;
    }
    sandbox.write("least.spvasm", UNSIGNED_MINIMUM);
    let finding = sandbox
        .find_one(&format!("least.spvasm --variants 1 --target wgpu:vulkan:llvmpipe --target wgpu:gl {LAVAPIPE}"));
    assert_eq!(
        [&finding["culprit"], &finding["signature"]],
        ["naga", "wrong result with an operand of the other signedness"]
    );
    let elsewhere = read_finding(&sandbox.path(folder(&finding))).unwrap().description.elsewhere;
    let passes: Vec<_> = elsewhere.iter().map(|other| (other.target.as_str(), other.failure.is_none())).collect();
    let other = if finding["target"] == "wgpu:gl" { "wgpu:vulkan:llvmpipe" } else { "wgpu:gl" };
    assert_eq!(passes, [(other, false), ("vulkan:llvmpipe", true)]);
}

#[test]
fn each_listed_bug_is_there_on_the_version_that_had_it() {
    let (sandbox, root) = (Sandbox::new(), repository());
    let listed = fs::read_to_string(root.join("docs/findings.md")).unwrap();
    let devices: Vec<Value> = serde_json::from_str(&sandbox.isomer("devices --json").exits(0).stdout).unwrap();
    for path in fs::read_dir(root.join("findings")).unwrap().map(|entry| entry.unwrap().path()) {
        let (name, description) =
            (path.file_name().unwrap().to_str().unwrap(), read_finding(&path).unwrap().description);
        assert!(listed.contains(&format!("(../findings/{name})")), "{name} is not in docs/findings.md");
        let is_same = |device: &Value| {
            device["target"] == description.target.as_str()
                && device["driver_version"] == description.device.driver_version.as_str()
                && device["driver_build"] == description.device.driver_build.as_str()
        };
        if description.culprit == Culprit::Tool || !devices.iter().any(is_same) {
            eprintln!("skipped: {name} is of a driver or a tool that this machine may not have");
            continue;
        }
        sandbox.write(name, fs::read(&path).unwrap());
        sandbox.isomer(&format!("reproduce {name}")).exits(1).prints("the bug is there");
    }
}
