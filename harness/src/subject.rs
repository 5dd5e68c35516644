//! A job made ready for fuzzing, and its variants.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use isomer_fuzzcore::{
    DecodeError, Donors, FuzzOptions, Kinds, Log, Module, Origin, Original, Seed, Strictness, UniformFact, fuzz, replay,
};
use isomer_job::{Job, Replacement, ShaderId, Tolerance, ToolError, Validity};

use crate::Finding;
use crate::Rig;
use crate::reference::References;

/// A job whose shaders are valid, with what is known about each.
pub struct Subject {
    pub job: Arc<Job>,
    /// The campaign's own tolerance for the job's outputs.
    pub tolerance: Option<Tolerance>,
    /// The limit for one of its runs, in place of the rig's.
    pub timeout: Option<Duration>,
    /// It is valid, well defined and independent of the device, by construction.
    pub(crate) is_generated: bool,
    pub(crate) references: References,
    /// Most generated jobs get no variant, so theirs is made when it is needed.
    originals: Vec<(ShaderId, OnceLock<Original>)>,
}

/// Why a job cannot be a subject.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("it has no shader of its own to transform")]
    NoShader,
    #[error("shader `{shader}` is not valid SPIR-V for Vulkan: {complaint}")]
    Invalid { shader: String, complaint: String },
    #[error("shader `{shader}` cannot be read: {source}")]
    Unreadable { shader: String, source: DecodeError },
    #[error(transparent)]
    Validator(#[from] ToolError),
}

/// The settings that, with a job and a seed, decide a variant.
pub struct Generator<'a> {
    pub donors: &'a Donors,
    pub options: FuzzOptions,
}

/// One shader of a job with a log applied: what a test runs.
#[derive(Clone, Debug)]
pub struct Case {
    pub shader: ShaderId,
    /// The seed of the variant that this is, or was shrunk from. An original has none.
    pub seed: Option<u64>,
    pub log: Log,
    pub words: Vec<u32>,
    /// The optimiser passes of `--through spirv-opt`.
    pub passes: Vec<String>,
}

impl Subject {
    pub fn new(job: Job) -> Result<Self, Unfit> {
        let originals: Vec<_> =
            job.subjects().map(|shader| Ok((shader, original(&job, shader)?.into()))).collect::<Result<_, Unfit>>()?;
        if originals.is_empty() {
            return Err(Unfit::NoShader);
        }
        Ok(Self::of(job, originals))
    }

    pub(crate) fn of(job: Job, originals: Vec<(ShaderId, OnceLock<Original>)>) -> Self {
        Self {
            job: Arc::new(job),
            tolerance: None,
            timeout: None,
            is_generated: false,
            references: References::default(),
            originals,
        }
    }

    /// Keeps what the interpreter says of the job in `folder`, for later runs.
    pub fn keep_vetting_in(&mut self, folder: PathBuf) {
        self.references.folder = Some(folder);
    }

    /// Each generated job is met once, so its own name would tell apart what is one bug.
    pub(crate) fn name_in_signatures(&self) -> &str {
        if self.is_generated { "a generated job" } else { &self.job.name }
    }

    pub(crate) fn timeout_on(&self, rig: &Rig) -> Duration {
        self.timeout.unwrap_or(rig.settings.timeout)
    }

    pub fn has_undefined_behaviour(&self) -> bool {
        let reference = self.references.get(&self.job, &isomer_interp::Options::default());
        reference.is_some_and(|reference| matches!(reference.result, Err(isomer_interp::Failure::Undefined(_))))
    }

    /// The shader that `seed` transforms. Consecutive seeds take the job's shaders in turn.
    pub fn shader(&self, seed: u64) -> ShaderId {
        self.originals[(seed % self.originals.len() as u64) as usize].0
    }

    pub fn variant(&self, generator: &Generator, seed: u64) -> Case {
        let shader = self.shader(seed);
        if generator.options.kinds == Kinds::All {
            self.original(shader).observe(|| self.references.observations(&self.job, shader));
        }
        let variant = fuzz(self.original(shader), generator.donors, &generator.options, Seed(seed));
        Case { shader, seed: Some(seed), words: variant.to_words(), log: variant.log, passes: Vec::new() }
    }

    /// The choices of `generator` that led to a finding in one of its variants.
    pub fn origin(&self, generator: &Generator, Finding { description, evidence }: &Finding) -> Option<Origin> {
        let (original, seed) = (self.original(description.shader), Seed(description.seed?));
        Some(Origin::of(original, generator.donors, &generator.options, seed, &evidence.shrunk_log))
    }

    /// The job as it is.
    pub(crate) fn unchanged(&self) -> Case {
        let shader = self.shader(0);
        Case { shader, seed: None, log: Log::default(), words: self.job[shader].words.clone(), passes: Vec::new() }
    }

    /// `case` with the entries of `log` that apply in place of its own.
    pub(crate) fn replay(&self, case: &Case, log: &Log, strictness: Strictness) -> Case {
        let variant = replay(self.original(case.shader), log, strictness).variant;
        case.with(variant.to_words(), variant.log)
    }

    pub(crate) fn added_capabilities(&self, case: &Case) -> Vec<String> {
        let variant = Module::from_words(&case.words);
        variant.map_or_default(|variant| variant.capabilities_beyond(self.original(case.shader).module()))
    }

    pub(crate) fn original(&self, shader: ShaderId) -> &Original {
        let found = self.originals.iter().find(|(id, _)| *id == shader);
        // Variants start from the module as it is read, so that they are the ones that its job file replays to.
        let read = || Module::from_words(&self.job[shader].words).expect("a generated module is well formed");
        found
            .expect("a case names one of its subject's shaders")
            .1
            .get_or_init(|| with_facts(&self.job, shader, read()))
    }
}

impl Case {
    pub(crate) fn with(&self, words: Vec<u32>, log: Log) -> Self {
        Self { shader: self.shader, seed: self.seed, log, words, passes: self.passes.clone() }
    }

    pub(crate) fn replacement(&self) -> Replacement {
        Replacement { shader: self.shader, words: self.words.clone() }
    }

    /// Whether it is the job itself, and not a variant that has shrunk to nothing.
    pub(crate) fn is_original(&self) -> bool {
        self.seed.is_none() && self.is_unchanged()
    }

    /// Whether the target gets the job as its author wrote it.
    pub(crate) fn is_unchanged(&self) -> bool {
        self.log.is_empty() && self.passes.is_empty()
    }
}

fn original(job: &Job, id: ShaderId) -> Result<Original, Unfit> {
    let (shader, words) = (job[id].name.clone(), &job[id].words);
    if let Some(complaint) = complaint(words)? {
        return Err(Unfit::Invalid { shader, complaint });
    }
    let module = Module::from_words(words).map_err(|source| Unfit::Unreadable { shader, source })?;
    Ok(with_facts(job, id, module))
}

/// The module of one of a job's shaders, with what the job's uniforms say of it.
fn with_facts(job: &Job, id: ShaderId, module: Module) -> Original {
    let mut original = Original::new(module);
    original.set_inputs_hash(inputs_hash(job));
    // A refused fact only leaves one scalar fewer to hide constants behind.
    uniform_facts(job, id).for_each(|fact| _ = original.add_uniform_fact(&fact));
    original
}

pub(crate) fn uniform_facts(job: &Job, id: ShaderId) -> impl Iterator<Item = UniformFact> {
    job.uniform_scalars(id).into_iter().map(|scalar| UniformFact {
        descriptor_set: scalar.descriptor_set,
        binding: scalar.binding,
        indices: scalar.indices,
        words: scalar.words,
    })
}

/// Stands for all that decides what the job's shaders see. Its name and its expectations do not.
fn inputs_hash(job: &Job) -> u32 {
    let code: Vec<_> = job.shaders.iter().map(|shader| &shader.words).collect();
    let inputs = (code, &job.resources, &job.samplers, &job.pipelines, &job.commands);
    let hash = blake3::hash(&postcard::to_vec(&inputs).expect("a job is plain data"));
    u32::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
}

/// What `spirv-val` has against a module.
pub(crate) fn complaint(words: &[u32]) -> Result<Option<String>, ToolError> {
    Ok(match isomer_job::validate(words)? {
        Validity::Valid => None,
        Validity::Invalid(complaint) => Some(complaint),
    })
}
