//! The two ends of a log: an original with its facts, and a variant.

use std::sync::OnceLock;

use crate::facts::{RefusedFact, UniformFact};
use crate::generator::Pools;
use crate::ir::{Module, little_endian};
use crate::log::{Fact, Log};
use crate::observations::Observations;
use crate::state::State;

/// A module to make variants of, with what is known about it. Build it once and share it among all of them.
#[derive(Clone, Debug)]
pub struct Original {
    pub(crate) state: State,
    pub(crate) pools: Pools,
    pub(crate) observations: OnceLock<Option<Observations>>,
}

impl Original {
    pub fn new(module: Module) -> Original {
        // Each variant then starts with these analyses, instead of making its own.
        module.functions().for_each(|func| _ = module.nesting(module.entry_block(func)));
        let mut pools = Pools::default();
        pools.catch_up(&module);
        Original { state: State::new(module), pools, observations: OnceLock::new() }
    }

    pub fn module(&self) -> &Module {
        &self.state.module
    }

    /// Lets variants hide constants behind a uniform. A wrong fact makes them compute something else.
    pub fn add_uniform_fact(&mut self, fact: &UniformFact) -> Result<(), RefusedFact> {
        self.state.facts.add_uniform(&self.state.module, fact)
    }

    /// Names the inputs that the shader runs on. An entry that relies on other inputs, or on any where none are
    /// named, breaks [`Rule::OtherInputs`](crate::Rule::OtherInputs).
    pub fn set_inputs_hash(&mut self, hash: u32) {
        self.state.facts.inputs_hash = Some(hash);
    }

    /// Lets later variants rely on what the shader does on the named inputs. Only the first call's `observe` is run.
    /// Replay needs no observations, since each entry states its own fact.
    pub fn observe(&self, observe: impl FnOnce() -> Option<Observations>) {
        self.observations.get_or_init(observe);
    }

    /// Adds a fact of any sort, as a facts file gives it.
    pub fn add_fact(&mut self, fact: &Fact) -> Result<(), RefusedFact> {
        self.state.facts.add(&self.state.module, fact)
    }
}

/// An original with a log applied.
#[derive(Clone, Debug)]
pub struct Variant {
    pub module: Module,
    /// The entries that were applied.
    pub log: Log,
}

impl Variant {
    /// The shader to run. Like spirv-fuzz, this leaves out repeated decorations and lines.
    pub fn to_words(&self) -> Vec<u32> {
        self.module.to_tidy_words()
    }

    /// [`Variant::to_words`], little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        little_endian(&self.to_words())
    }
}
