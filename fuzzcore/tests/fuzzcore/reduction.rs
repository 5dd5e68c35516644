//! Reducing a module leaves little but what the test needs, whatever surrounds that.

use isomer_fuzzcore::programs::Program;
use isomer_fuzzcore::{Features, Interest, Module, Profile, Reader, Reducer, Risk, Traits};

use crate::shaders::Shader;
use crate::{seeds, tools};

fn has(module: &Module, opcode: &str) -> bool {
    module.to_string().contains(&format!("{opcode} "))
}

/// Variants with `opcode` in them, reduced while they keep it.
fn reduced(opcode: &str, count: usize) -> Vec<Module> {
    let variants = seeds(400).map(|seed| (seed, Shader::of(seed), Shader::of(seed).fuzz(seed).module));
    let reduce = |(seed, shader, module): (_, &Shader, Module)| {
        let mut reducer = Reducer::new(module);
        let mut test = |candidate: &Module, risk| {
            if !has(candidate, opcode) {
                return Interest::Boring;
            }
            let validity = tools::validate(&candidate.to_bytes(), shader.environment);
            assert!(validity.is_ok() || risk == Risk::MayBeInvalid, "{seed:?}: {validity:?}");
            if validity.is_ok() { Interest::Interesting } else { Interest::Boring }
        };
        reducer.finish(&mut test).unwrap();
        reducer.module().clone()
    };
    let modules: Vec<_> = variants.filter(|(_, _, module)| has(module, opcode)).take(count).map(reduce).collect();
    assert_eq!(modules.len(), count);
    modules
}

#[test]
fn a_module_is_reduced_to_under_fifty_instructions_whose_traits_name_the_trigger() {
    let mut earlier: Vec<Traits> = Vec::new();
    for opcode in ["OpCopyMemory", "OpIAddCarry", "OpSwitch"] {
        let traits: Vec<Traits> = (reduced(opcode, 4).iter())
            .inspect(|module| assert!(module.to_string().lines().count() < 50, "{module}"))
            .map(Traits::of)
            .collect();
        for one in &traits {
            assert_eq!(one.to_string(), opcode);
            assert!(one.resemble(&traits[0]) && !earlier.iter().any(|other| one.resemble(other)));
        }
        earlier.extend(traits);
    }
}

#[test]
fn a_rare_operation_can_be_taken_out_of_any_module() {
    let traits = Traits::of(&reduced("OpIAddCarry", 1)[0]);
    for seed in seeds(40) {
        let (shader, module) = (Shader::of(seed), Shader::of(seed).fuzz(seed).module);
        let edited = traits.removed_from(&module);
        assert_eq!(edited.is_some(), Traits::of(&module).cover(&traits), "{seed:?}");
        if let Some(edited) = edited {
            assert!(!has(&edited, "OpIAddCarry"), "{seed:?}");
            assert_eq!(tools::validate(&edited.to_bytes(), shader.environment), Ok(()), "{seed:?}");
        }
    }
}

#[test]
fn a_null_inside_a_constant_is_made_plain_or_left_alone_in_a_few_tests() {
    let source = r#"
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %pair = OpTypeVector %uint 2
        %null = OpConstantNull %uint
        %seven = OpConstant %uint 7
        %mixed = OpConstantComposite %pair %null %seven
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %inserted = OpCompositeInsert %pair %seven %mixed 0
        OpReturn
        OpFunctionEnd"#;
    let bytes = tools::pipe("spirv-as", &["--target-env", "vulkan1.0", "-o", "-", "-"], source.as_bytes()).unwrap();
    for needed in [&["OpCompositeInsert"][..], &["OpCompositeInsert", "OpConstantNull"]] {
        let (mut reducer, mut tests) = (Reducer::new(Module::from_bytes(&bytes).unwrap()), 0..100);
        let mut test = |candidate: &Module, _| match tests.next() {
            None => Interest::Stop,
            Some(_) if needed.iter().all(|opcode| has(candidate, opcode)) => Interest::Interesting,
            Some(_) => Interest::Boring,
        };
        reducer.finish(&mut test).unwrap();
        assert_eq!(has(reducer.module(), "OpConstantNull"), needed.len() == 2);
    }
}

/// A compute shader with these statements, which has doubles in its buffer.
fn compiled(body: &str) -> Module {
    let source = format!(
        "#version 450
        layout(binding = 0) buffer Data {{ double wide; uint count, result, words[]; }};
        uint own() {{ return gl_LocalInvocationIndex; }}
        uint word() {{ return words[0]; }}
        void main() {{ uint sum = 1u, trips = count, me = own(); {body} result = sum; }}"
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shader.spv");
    let arguments = ["-V", "--stdin", "-S", "comp", "-o", path.to_str().unwrap()];
    tools::pipe("glslangValidator", &arguments, source.as_bytes()).unwrap();
    Module::from_bytes(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn a_type_is_a_trait_only_where_code_uses_it() {
    assert_eq!(Traits::of(&compiled("")).to_string(), "OpFunctionCall");
    assert_eq!(Traits::of(&compiled("wide = 1.0lf;")).to_string(), "64-bit floats, OpFunctionCall");
}

#[test]
fn operations_that_only_give_or_take_a_value_do_not_sign_a_reduced_module() {
    // The bug needs a reversal that cannot be folded, and whose result is used.
    let is_interesting = |module: &Module| {
        let text = module.to_string();
        let lines = || text.lines().map(|line| Vec::from_iter(line.split_whitespace()));
        lines().filter(|line| line.contains(&"OpBitReverse")).any(|reversal| {
            let is_unknown = |line: Vec<&str>| {
                line.first() == reversal.last() && ["OpBitCount", "OpSelect"].iter().any(|op| line.contains(op))
            };
            let is_use = |line: Vec<&str>| line.last() == reversal.first();
            lines().any(is_unknown) && lines().any(is_use)
        })
    };
    let module = compiled("atomicMax(words[1], uint(bitfieldReverse(bitCount(trips))));");
    let mut reducer = Reducer::new(module);
    let mut test = |candidate: &Module, _| {
        let is_kept = is_interesting(candidate) && tools::validate(&candidate.to_bytes(), "vulkan1.0").is_ok();
        let is_shown = ["OpAtomicUMax", "OpStore"].iter().any(|opcode| has(candidate, opcode));
        if is_kept && is_shown { Interest::Interesting } else { Interest::Boring }
    };
    reducer.finish(&mut test).unwrap();
    assert_eq!(Traits::of(reducer.module()).to_string(), "OpBitReverse", "{}", reducer.module());
}

#[test]
fn an_operand_of_the_other_signedness_can_be_cast_away_in_any_module() {
    let has_misreading = |module: &Module| Traits::of(module).to_string() == "an operand of the other signedness";
    let profile = Profile { reader: Reader::SpirV, features: Features::ALL };
    let programs = seeds(400).map(|seed| Program::generate(seed, profile).module);
    let modules = Vec::from_iter(programs.filter(has_misreading).take(25));
    assert_eq!(modules.len(), 25);
    for module in &modules {
        let aligned = Traits::of(module).removed_from(module).unwrap();
        assert!(!has_misreading(&aligned), "{aligned}");
        assert_eq!(tools::validate(&aligned.to_bytes(), "vulkan1.3"), Ok(()));
    }
}

#[test]
fn a_loop_that_invocations_leave_apart_outweighs_how_they_count() {
    let traits = |body: &str| Traits::of(&compiled(body)).to_string();
    for (body, expected) in [
        ("for (uint i = 0u; i < trips; i++) sum *= word();", "OpFunctionCall, OpIMul, a loop"),
        ("for (uint i = 0u; i < trips; i++) if (me == i) sum *= 3u;", "OpFunctionCall, OpIMul, a loop"),
        ("for (uint i = 0u; i < me; i++) sum *= 3u;", "a divergent loop"),
        ("for (uint i = 0u; i < 9u; i++) { if (me == i) break; sum -= 3u; }", "a divergent loop"),
        ("if (me == 1u) trips++; for (uint i = 0u; i < trips; i++) sum += word();", "a memory read in a loop"),
        ("for (uint i = 0u; i < trips; i++) { if (me == i) continue; sum *= 3u; }", "OpFunctionCall, OpIMul, a loop"),
        (
            "uint n = 0u; for (uint i = 0u; i < 4u; i++) { if (me == i) continue; n++; } while (n-- > 0u) sum += word();",
            "a memory read in a loop",
        ),
        ("uint n = 0u; while (n < me) n++; for (uint i = 0u; i < n; i++) sum += word();", "a memory read in a loop"),
        ("for (uint i = 0u; i < me; i++) sum = bitfieldReverse(sum);", "OpBitReverse"),
    ] {
        assert_eq!(traits(body), expected, "{body}");
    }
}
