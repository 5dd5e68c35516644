//! Names for a job's parts that are safe in a script, whatever the user called them.

use std::collections::{HashMap, HashSet};

use super::{Written, inexpressible};
use crate::{Command, Job, PipelineId, Replacement, ResourceId, ShaderId, Stage};

const LONGEST_NAME: usize = 64;

/// One copy of the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Original,
    Variant,
}

impl Side {
    pub fn prefix(self) -> &'static str {
        ["original", "variant"][self as usize]
    }
}

/// Every name has a prefix, so none is a keyword, a number, or Amber's own `framebuffer`.
pub struct Names {
    shaders: Vec<String>,
    resources: Vec<String>,
    pipelines: Vec<String>,
    replaced: HashSet<ShaderId>,
    written: HashSet<ResourceId>,
    /// Amber's one buffer is both, so a buffer that mirrors an image goes by the image's name.
    mirrored: HashMap<ResourceId, ResourceId>,
}

/// Any text as one word.
pub fn word(text: &str) -> String {
    text.chars().take(LONGEST_NAME).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// A name that means something to the driver, and so cannot be changed.
pub fn verbatim<'a>(name: &'a str, what: &str) -> Written<&'a str> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-$".contains(c))
        && !name.eq_ignore_ascii_case("nan");
    if is_plain { Ok(name) } else { inexpressible(format!("{what} named {name:?}")) }
}

fn unique<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut taken = HashSet::new();
    let distinct = |(index, name): (usize, &String)| {
        let mut name = word(name);
        while !taken.insert(name.clone()) {
            name += &format!("_{index}");
        }
        name
    };
    names.enumerate().map(distinct).collect()
}

impl Names {
    pub fn new(job: &Job, replacements: &[Replacement]) -> Self {
        let mirror = |command: &Command| match *command {
            Command::Copy { from, to } if job[from].name == job[to].name => {
                match (job[from].image(), job[to].image()) {
                    (Some(_), None) => Some((to, from)),
                    (None, Some(_)) => Some((from, to)),
                    _ => None,
                }
            }
            _ => None,
        };
        let mirrored: HashMap<_, _> = job.commands.iter().filter_map(mirror).collect();
        Self {
            shaders: unique(job.shaders.iter().map(|shader| &shader.name)),
            resources: unique(job.resources.iter().map(|resource| &resource.name)),
            pipelines: unique(job.pipelines.iter().map(|pipeline| &pipeline.name)),
            replaced: replacements.iter().map(|replacement| replacement.shader).collect(),
            written: job.written_resources().iter().map(|id| *mirrored.get(id).unwrap_or(id)).collect(),
            mirrored,
        }
    }

    /// The resource whose declaration stands for this one.
    pub fn declared(&self, id: ResourceId) -> ResourceId {
        self.mirrored.get(&id).copied().unwrap_or(id)
    }

    pub fn shader(&self, side: Side, id: ShaderId, stage: Stage) -> String {
        let prefix = if self.replaced.contains(&id) { side.prefix() } else { "shared" };
        format!("{prefix}_{}_{}", stage.extension(), self.shaders[id.0])
    }

    /// Each side has its own copy of what is written.
    pub fn resource(&self, side: Side, id: ResourceId) -> String {
        let id = self.declared(id);
        let prefix = if self.written.contains(&id) { side.prefix() } else { "shared" };
        format!("{prefix}_{}", self.resources[id.0])
    }

    pub fn pipeline(&self, side: Side, id: PipelineId) -> String {
        format!("{}_{}", side.prefix(), self.pipelines[id.0])
    }
}
