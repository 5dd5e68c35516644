//! The originals that properties are tested on: the corpus and `tests/shaders`, in several forms.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use isomer_fuzzcore::log::FactSequence;
use isomer_fuzzcore::{Donors, Features, FuzzOptions, Module, Observations, Original, Profile, Seed, Variant, fuzz};
use serde_json::json;

use crate::{in_crate, read_module, tools};

pub struct Shader {
    pub name: String,
    pub path: PathBuf,
    pub original: Original,
    /// A facts file. Its values are made up, which validity does not depend on.
    pub facts: String,
    pub environment: &'static str,
    pub is_from_corpus: bool,
}

struct Form {
    name: &'static str,
    environment: &'static str,
    glslang: &'static [&'static str],
    is_optimised: bool,
}

const FORMS: [Form; 6] = [
    Form { name: "plain", environment: "vulkan1.1", glslang: &["vulkan1.1"], is_optimised: false },
    Form { name: "optimised", environment: "vulkan1.1", glslang: &["vulkan1.1"], is_optimised: true },
    Form { name: "1.6", environment: "vulkan1.3", glslang: &["vulkan1.3"], is_optimised: false },
    Form { name: "1.4 optimised", environment: "vulkan1.1spv1.4", glslang: &["spirv1.4"], is_optimised: true },
    Form { name: "lines", environment: "vulkan1.1", glslang: &["vulkan1.1", "-g"], is_optimised: false },
    Form { name: "1.5 debug", environment: "vulkan1.2", glslang: &["vulkan1.2", "-gV"], is_optimised: false },
];

pub static SHADERS: LazyLock<Vec<Shader>> = LazyLock::new(|| {
    let mut shaders = Vec::new();
    for (index, source) in sources("../campaigns/corpus", &["comp", "frag", "vert"]).iter().enumerate() {
        let compiled = source.with_added_extension("spv");
        let path = cached(&compiled, "", || fs::read(&compiled).unwrap());
        let environment = match read_module(&path).to_words()[1] {
            0x1_0000 => "vulkan1.0",
            0x1_0100..=0x1_0300 => "vulkan1.1",
            0x1_0400..=0x1_0500 => "vulkan1.2",
            _ => "vulkan1.3",
        };
        shaders.push(Shader::new(source, "stored", path, environment));
        // The other forms take turns.
        shaders.extend(Shader::compile(source, &FORMS[1 + index % 5]));
    }
    for source in sources("tests/shaders", &["comp", "frag", "vert"]) {
        shaders.extend(FORMS.iter().filter_map(|form| Shader::compile(&source, form)));
    }
    for source in sources("tests/shaders", &["spvasm"]) {
        let arguments = ["--target-env", "vulkan1.2", "-o", "-", "-"];
        let path =
            cached(&source, "assembled", || tools::pipe("spirv-as", &arguments, &fs::read(&source).unwrap()).unwrap());
        shaders.push(Shader::new(&source, "1.5", path, "vulkan1.2"));
    }
    shaders
});

pub static DONORS: LazyLock<Donors> =
    LazyLock::new(|| Donors::new(SHADERS.iter().map(|shader| shader.original.module().clone()).collect()));

/// The default options, for a target that has every feature.
pub fn every_kind() -> FuzzOptions {
    FuzzOptions { profile: Profile { features: Features::ALL, ..Profile::default() }, ..FuzzOptions::default() }
}

/// Says that one block in eight never runs and that some ids are small, which validity does not depend on.
fn made_up_observations(module: &Module) -> Observations {
    let ids = 0..module.bound();
    let ranges = ids.clone().step_by(3).map(|id| (id, [id % 2, 1 + id % 7])).collect();
    Observations { entered: ids.filter(|id| id % 8 != 0).collect(), ranges, loop_iterations: 50 }
}

impl Shader {
    /// Seeds take the shaders in turn.
    pub fn of(seed: Seed) -> &'static Shader {
        &SHADERS[seed.0 as usize % SHADERS.len()]
    }

    pub fn fuzz(&self, seed: Seed) -> Variant {
        fuzz(&self.original, &DONORS, &every_kind(), seed)
    }

    pub fn validate(&self, variant: &Variant) -> Result<(), String> {
        tools::validate(&variant.to_bytes(), self.environment)
    }

    fn new(source: &Path, form: &str, path: PathBuf, environment: &'static str) -> Shader {
        let mut original = Original::new(read_module(&path));
        original.set_inputs_hash(1);
        original.observe(|| Some(made_up_observations(original.module())));
        let mut accepted = Vec::new();
        for (binding, member, lane) in (0..8 * 6 * 4).map(|n| (n / 24, n / 4 % 6, n % 4)) {
            let index = if lane == 3 { vec![member] } else { vec![member, lane] };
            let word = [0, 1, 2, 1.0_f32.to_bits(), 2.0_f32.to_bits()][(binding + member + lane) % 5];
            let element = json!({"binding": binding, "index": index});
            let fact =
                json!({"constantUniformFact": {"uniformBufferElementDescriptor": element, "constantWord": [word]}});
            let parsed = FactSequence::from_json(&json!({"fact": [fact]}).to_string()).unwrap();
            accepted.extend(original.add_fact(&parsed.fact[0]).is_ok().then_some(fact));
        }
        let name = format!("{} ({form})", source.file_name().unwrap().display());
        let is_from_corpus = source.parent().unwrap().ends_with("corpus");
        Shader { name, path, original, facts: json!({"fact": accepted}).to_string(), environment, is_from_corpus }
    }

    /// For some shaders glslang 12 writes invalid debug information or layouts. They then go without that form.
    fn compile(source: &Path, form: &Form) -> Option<Shader> {
        let path = cached(source, form.name, || {
            let out = tempfile::NamedTempFile::new().unwrap();
            let mut glslang = Command::new("glslangValidator");
            glslang.args(["-V", "--target-env"]).args(form.glslang).arg("-o").args([out.path(), source]);
            let output = glslang.output().expect("glslangValidator is installed");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
            let bytes = fs::read(out).unwrap();
            let environment = format!("--target-env={}", form.environment);
            if form.is_optimised {
                tools::pipe("spirv-opt", &["-O", &environment, "-o", "-", "-"], &bytes).unwrap()
            } else {
                bytes
            }
        });
        let is_usable = tools::validate(&fs::read(&path).unwrap(), form.environment).is_ok();
        is_usable.then(|| Shader::new(source, form.name, path, form.environment))
    }
}

fn sources(folder: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let paths = fs::read_dir(in_crate(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| extensions.iter().any(|&end| path.extension().unwrap() == end)).collect();
    paths.sort();
    paths
}

/// Compiling takes longer than most of the tests do.
fn cached(source: &Path, form: &str, make: impl FnOnce() -> Vec<u8>) -> PathBuf {
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((fs::read(source).unwrap(), form));
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{hash:x}.spv"));
    if !path.exists() {
        let partial = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(&partial, make()).unwrap();
        partial.persist(&path).unwrap();
    }
    path
}

#[test]
fn originals_are_valid_and_are_written_back_word_for_word() {
    assert!(SHADERS.iter().any(|shader| shader.name.contains("debug")));
    for shader in SHADERS.iter() {
        let bytes = fs::read(&shader.path).unwrap();
        assert_eq!(tools::validate(&bytes, shader.environment), Ok(()), "{}", shader.name);
        assert!(Module::from_bytes(&bytes).unwrap().to_bytes() == bytes, "{}", shader.name);
    }
}
