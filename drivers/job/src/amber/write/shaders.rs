//! Writes a script's shaders, and the header that says what they need.

use std::collections::{BTreeMap, BTreeSet};

use super::names::{Side, verbatim, word};
use super::{Goal, Writer, Written};
use crate::amber::features;
use crate::reflect::{self, Module};
use crate::{PipelineStage, Stage, SubgroupControl, disassemble};

/// What gfauto allows.
const FENCE_TIMEOUT_MS: u32 = 60_000;

impl<'a> Writer<'a> {
    /// Every stage of every side's pipelines, with its module.
    fn stages(&self) -> Vec<(Side, &'a PipelineStage, &'a [u32])> {
        let stages = self.job.pipelines.iter().flat_map(|pipeline| &pipeline.stages);
        let of_side = |&side: &Side| {
            let view = self.job.view_with(if side == Side::Variant { self.replacements } else { &[] });
            stages.clone().map(move |stage| (side, stage, view.words(stage.shader)))
        };
        self.sides.iter().flat_map(of_side).collect()
    }

    pub(super) fn header(&mut self) -> Written {
        let mut requirements = self.job.requirements.clone();
        for (_, stage, words) in self.stages() {
            let module = Module::parse(words)?;
            requirements.features.extend(implied_features(&module, stage).into_iter().map(String::from));
        }
        let (text, job) = (&mut self.text, word(&self.job.name));
        emit!(text, "#!amber");
        match self.goal {
            Goal::Runs => emit!(text, "# A variant of the job {job}, which must compile and run."),
            Goal::Agrees(_) => emit!(text, "# The job {job} and an equivalent variant, whose outputs must agree."),
            Goal::Gives(_) => emit!(text, "# The job {job}, with the outputs that it must give."),
        }
        emit!(
            text,
            "# Run it with `isomer exec FILE`, or with `{} FILE`.\n",
            self.job.amber_command(self.replacements)
        );
        emit!(text, "SET ENGINE_DATA fence_timeout_ms {FENCE_TIMEOUT_MS}");
        for statement in features::statements(&requirements) {
            emit!(text, "{statement}");
        }
        for (command, names) in
            [("DEVICE", requirements.device_extensions), ("INSTANCE", requirements.instance_extensions)]
        {
            for name in names.iter().collect::<BTreeSet<_>>() {
                emit!(text, "{command}_EXTENSION {}", verbatim(name, "an extension")?);
            }
        }
        Ok(())
    }

    pub(super) fn shaders(&mut self) -> Written {
        let named = |(side, stage, words): (_, &PipelineStage, _)| {
            (self.names.shader(side, stage.shader, stage.stage), (stage.stage, words))
        };
        for (name, (stage, words)) in self.stages().into_iter().map(named).collect::<BTreeMap<_, _>>() {
            let (major, minor) = reflect::version(words).expect("the header has parsed the module");
            // The first END ends a shader. It can only be in a string, where `\N` is just `N`.
            let assembly = disassemble(words)?.replace("END", r"E\ND");
            emit!(self.text, "\nSHADER {stage} {name} SPIRV-ASM TARGET_ENV spv{major}.{minor}\n{assembly}END");
        }
        Ok(())
    }
}

/// Amber enables only the features that a script names, where isomer's targets look at the modules.
fn implied_features(module: &Module, stage: &PipelineStage) -> Vec<&'static str> {
    let mut implied: Vec<_> =
        module.capabilities.iter().filter_map(|&number| features::feature_of_capability(number)).collect();
    let entry = module.entry_point(stage.stage, &stage.entry_point);
    let mut slots =
        entry.into_iter().flat_map(|entry| module.variables_of(entry)).filter_map(|variable| variable.slot());
    let stores = slots.any(|slot| slot.is_writable());
    match stage.stage {
        Stage::Fragment if stores => implied.push("fragmentStoresAndAtomics"),
        Stage::Compute | Stage::Fragment => {}
        _ => implied.extend(stores.then_some("vertexPipelineStoresAndAtomics")),
    }
    if stage.subgroup != SubgroupControl::default() {
        implied.push("subgroupSizeControl");
        implied.extend(stage.subgroup.require_full.then_some("computeFullSubgroups"));
    }
    implied
}
