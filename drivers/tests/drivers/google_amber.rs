//! Written scripts in Google's Amber, which the variable `AMBER` names. Without it these tests do nothing.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use isomer_job::{Disagreement, Goal, Job, Replacement, Value};

use crate::amber::portable_scripts;
use crate::{job_at, job_of, outputs, pool, repository, run};

const MANIFESTS: &str = "/usr/share/vulkan/icd.d";

/// Amber and isomer must agree on what a script puts into a further mip level.
const MIPS: &str = "SHADER compute s GLSL
    #version 450
    layout(binding = 0) uniform usampler2D picture;
    layout(binding = 1) buffer Result { uint result; };
    void main() { result = texelFetch(picture, ivec2(1, 1), 1).r; }
    END
    IMAGE picture FORMAT R32_UINT DIM_2D WIDTH 4 HEIGHT 4 MIP_LEVELS 2 SERIES_FROM 100 INC_BY 1
    SAMPLER nearest
    BUFFER result DATA_TYPE uint32 SIZE 1 FILL 0
    PIPELINE compute p
      ATTACH s
      BIND BUFFER picture AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 0
      BIND BUFFER result AS storage DESCRIPTOR_SET 0 BINDING 1
    END
    RUN p 1 1 1
    EXPECT result IDX 0 EQ 103";

/// What Amber says of the job's script on lavapipe, if it fails.
fn complaint(amber: &Path, job: &Job, goal: Goal<'_>) -> Option<String> {
    let shader = job.subjects().next().unwrap();
    let variant = [Replacement { shader, words: job[shader].words.clone() }];
    let script = tempfile::Builder::new().suffix(".amber").tempfile().unwrap();
    fs::write(&script, job.to_amber(&variant, goal).unwrap_or_else(|error| panic!("{}: {error}", job.name))).unwrap();
    let manifests = fs::read_dir(MANIFESTS).unwrap().map(|entry| entry.unwrap().path());
    let lavapipe = manifests.filter(|path| path.to_string_lossy().contains("lvp_icd"));
    let output = Command::new(amber)
        .args(job.amber_command(&variant).split(' ').skip(1))
        .arg(script.path())
        .env("VK_ICD_FILENAMES", env::join_paths(lavapipe).unwrap())
        .output()
        .unwrap();
    (!output.status.success()).then(|| format!("{} {}", output.status, String::from_utf8_lossy(&output.stderr)))
}

#[test]
fn amber_passes_a_sound_driver_and_fails_one_wrong_value() {
    let (Some(amber), Some(pool)) = (env::var_os("AMBER"), pool("vulkan:llvmpipe")) else {
        return eprintln!("skipped: AMBER does not name Google's Amber");
    };
    let corpus = isomer_job::discover(&repository().join("campaigns/corpus")).into_iter().map(Result::unwrap);
    let mut problems = Vec::new();
    for job in corpus.chain(portable_scripts()).map(|path| job_at(&path)).chain([job_of(&[("mips.amber", MIPS)])]) {
        let mut check = |what: &str, goal: Goal<'_>, failure: Option<&str>| {
            let said = complaint(amber.as_ref(), &job, goal);
            if said.is_some() != failure.is_some() || said.as_ref().zip(failure).is_some_and(|(s, f)| !s.contains(f)) {
                problems.push(format!("{}, {what}: {said:?}", job.name));
            }
        };
        check("both sides", Goal::Agrees(&[]), None);

        // One scalar is taken to have been wrong, and then to have been right where the driver is wrong.
        let own = outputs(&run(&pool, &job)).clone();
        let (output, right) = own.iter().find(|&(id, _)| !job[id].compared.fields.is_empty()).unwrap();
        let scalar = job[output].compared.fields[0].components().last().unwrap();
        let (at, channel) = (scalar.element_offset, scalar.channel);
        let flip = if matches!(scalar.read(right), Value::Float { .. }) { 1 << (channel.bits - 2) } else { 8 };
        let (mut other, mut wrong) = (right.to_vec(), vec![0; right.len()]);
        channel.write_bits(&mut other[at..], channel.read_bits(&right[at..]) ^ flip);
        channel.write_bits(&mut wrong[at..], u64::MAX);
        let seen = |expected, actual| [Disagreement { output, expected, actual, wrong: &wrong }];
        check("right", Goal::Gives(&seen(right, &other)), None);
        check("wrong", Goal::Gives(&seen(&other, right)), Some("Verifier failed"));
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
