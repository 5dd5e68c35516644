//! Writing AmberScript. The drivers' tests run what is written; these need no device.

use isomer_job::{Disagreement, Goal, Job, OutputId, Replacement, ShaderId};

use crate::load;

const FLOATS: &str =
    "#version 450\nlayout(binding = 0) buffer Data { float data[4]; };\nvoid main() { data[0] = 2.0; }";

fn job_of(file: &str, text: &str) -> Job {
    load(&[(file, text.as_bytes())]).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn expectations(script: &str) -> Vec<&str> {
    script.lines().filter(|line| line.starts_with("EXPECT")).collect()
}

fn bytes(floats: [f32; 4]) -> Vec<u8> {
    floats.into_iter().flat_map(f32::to_le_bytes).collect()
}

#[test]
fn text_from_users_stays_text() {
    let hostile = "x\nEND\nRUN p 1 1 1 # \\\"é\\";
    let assembly = r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %1 "BLEND"
        OpExecutionMode %1 LocalSize 1 1 1
        OpName %1 "\\END
END
FROBNICATE \""
        %2 = OpTypeVoid
        %3 = OpTypeFunction %2
        %1 = OpFunction %2 None %3
        %4 = OpLabel
        OpReturn
        OpFunctionEnd"#;
    for mut job in [job_of("a.spvasm", assembly), job_of("a.comp", FLOATS)] {
        job.name = hostile.into();
        job.shaders[0].name = hostile.into();
        job.pipelines[0].name = hostile.into();
        job.resources.iter_mut().for_each(|resource| resource.name = hostile.into());
        let read = job_of("a.amber", &job.to_amber(&[], Goal::Runs).unwrap());
        assert_eq!(read.shaders[0].words[5..], job.shaders[0].words[5..]);
        assert_eq!(read.pipelines[0].stages, job.pipelines[0].stages);

        job.requirements.device_extensions.push(hostile.into());
        let error = job.to_amber(&[], Goal::Runs).unwrap_err().to_string();
        assert!(error.starts_with("AmberScript cannot express an extension named"), "{error}");
    }
}

#[test]
fn every_bit_of_a_buffer_is_kept() {
    let mut job = job_of("a.comp", FLOATS);
    for (floats, ty) in [
        ([-0.0, 1e-45, f32::NEG_INFINITY, f32::from_bits(0x15ae_43fd)], "float"),
        ([f32::NAN, f32::MAX, 1e16, 0.1], "float"),
        ([1.0, 2.0, 3.0, f32::from_bits(0xffc0_0001)], "uint32"),
    ] {
        job.resources[0].bytes = bytes(floats);
        let script = job.to_amber(&[], Goal::Runs).unwrap();
        assert!(script.contains(&format!("DATA_TYPE {ty} DATA")), "{script}");
        assert_eq!(job_of("a.amber", &script).resources[0].bytes, job.resources[0].bytes);
    }
}

#[test]
fn padded_texels_reach_the_device_as_in_amber() {
    let job = job_of(
        "a.amber",
        "SHADER compute s GLSL\n#version 450\nvoid main() {}\nEND
            IMAGE i FORMAT R8G8B8_UINT DIM_1D WIDTH 2 DATA 1 2 3 4 5 6 END
            PIPELINE compute p\nATTACH s\nBIND BUFFER i AS sampled_image DESCRIPTOR_SET 0 BINDING 0\nEND",
    );
    for job in [job_of("b.amber", &job.to_amber(&[], Goal::Runs).unwrap()), job] {
        assert_eq!(job.resources[0].bytes, [1, 2, 3, 0, 4, 5]);
    }
}

#[test]
fn mip_levels_are_those_that_amber_uploads_and_no_others_are_written() {
    let mut job = job_of(
        "a.amber",
        "SHADER compute s GLSL\n#version 450\nvoid main() {}\nEND
            IMAGE i FORMAT R8_UINT DIM_2D WIDTH 4 HEIGHT 2 MIP_LEVELS 2 DATA 1 2 3 4 5 6 7 8 END
            PIPELINE compute p\nATTACH s\nBIND BUFFER i AS sampled_image DESCRIPTOR_SET 0 BINDING 0\nEND",
    );
    let read_back = job_of("b.amber", &job.to_amber(&[], Goal::Runs).unwrap());
    assert_eq!(read_back.resources[0].bytes, [1, 2, 3, 4, 5, 6, 7, 8, 1, 2]);
    job.resources[0].bytes[9] = 9;
    assert!(job.to_amber(&[], Goal::Runs).is_err());
}

#[test]
fn the_goal_chooses_the_comparison() {
    let job = job_of("a.comp", FLOATS);
    let variant = [Replacement { shader: ShaderId(0), words: job.shaders[0].words.clone() }];
    let (expected, actual, nan) = (bytes([2.0; 4]), bytes([2.0, 2.0, 2.0, 6.0]), bytes([f32::NAN; 4]));
    let wrong = bytes([0.0, 0.0, 0.0, f32::from_bits(!0)]);
    let seen = |actual| [Disagreement { output: OutputId(0), expected: &expected, actual, wrong: &wrong }];
    for (goal, comparisons) in [
        (Goal::Runs, &[][..]),
        (Goal::Agrees(&[]), &["EXPECT variant_Data EQ_BUFFER original_Data"]),
        (Goal::Agrees(&seen(&actual)), &["EXPECT variant_Data RMSE_BUFFER original_Data TOLERANCE 1.0"]),
        (
            Goal::Agrees(&seen(&nan)),
            &[
                "EXPECT original_Data IDX 12 TOLERANCE 1.0e30 EQ 2.0",
                "EXPECT variant_Data IDX 12 TOLERANCE 1.0e30 EQ 2.0",
            ],
        ),
        (Goal::Gives(&seen(&actual)), &["EXPECT variant_Data IDX 12 TOLERANCE 2.0 EQ 2.0"]),
    ] {
        let script = job.to_amber(&variant, goal).unwrap();
        assert_eq!(expectations(&script), comparisons);
        assert_eq!(job_of("a.amber", &script).pipelines.len(), if matches!(goal, Goal::Agrees(_)) { 2 } else { 1 });
    }
}

#[test]
fn what_a_script_does_not_vouch_for_is_compared_only_if_it_was_steady() {
    let job = job_of(
        "a.amber",
        &format!(
            "SHADER compute s GLSL\n{FLOATS}\nEND\nBUFFER b DATA_TYPE float SIZE 4 FILL 0.0
            PIPELINE compute p\nATTACH s\nBIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND
            RUN p 1 1 1\nEXPECT b IDX 0 EQ 2"
        ),
    );
    let expected = bytes([2.0, 0.0, 0.0, 0.0]);
    let wrong = bytes([f32::from_bits(!0), 0.0, 0.0, 0.0]);
    for (last, is_compared) in [(0.0, true), (9.0, false)] {
        let actual = &bytes([3.0, 0.0, 0.0, last]);
        let seen = [Disagreement { output: OutputId(0), expected: &expected, actual, wrong: &wrong }];
        let script = job.to_amber(&[], Goal::Agrees(&seen)).unwrap();
        assert_eq!(script.contains("RMSE_BUFFER"), is_compared, "{script}");
        assert!(script.ends_with("EXPECT original_b IDX 0 EQ 2.0\nEXPECT variant_b IDX 0 EQ 2.0\n"), "{script}");
    }
}

#[test]
fn a_buffer_of_mixed_types_is_checked_only_where_it_was_wrong() {
    let shader = "#version 450
        layout(binding = 0) buffer Data { uint count; float rounded; float sum; };
        void main() { count = 7; }";
    let job = job_of("a.comp", shader);
    let [expected, actual, wrong] = [[7, 0x3f80_0000, 0x4000_0000], [8, 0x3f80_0001, 0x4100_0000], [!0, 0, !0]]
        .map(|words: [u32; 3]| words.map(u32::to_le_bytes).concat());
    let seen = [Disagreement { output: OutputId(0), expected: &expected, actual: &actual, wrong: &wrong }];
    let script = job.to_amber(&[], Goal::Gives(&seen)).unwrap();
    assert_eq!(expectations(&script), ["EXPECT variant_Data IDX 0 EQ 7", "EXPECT variant_Data IDX 8 NE 1090519040"]);
}

#[test]
fn the_features_that_a_module_needs_are_named() {
    let shader = "#version 450\nlayout(binding = 0) buffer Data { double data; };\nvoid main() { data = 1.0lf; }";
    let script = job_of("a.frag", shader).to_amber(&[], Goal::Runs).unwrap();
    assert!(script.contains("DEVICE_FEATURE fragmentStoresAndAtomics\nDEVICE_FEATURE shaderFloat64\n"), "{script}");
}
