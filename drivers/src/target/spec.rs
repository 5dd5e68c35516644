//! The spellings that `--target` takes.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Device, Environment};

/// A choice of targets, as a user writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum TargetSpec {
    /// `vulkan` or `vulkan:TEXT`: the devices of the installed drivers.
    Vulkan(Filter),
    /// `vulkan:PATH.json`: the devices of one driver.
    Manifest(PathBuf, Filter),
    /// `wgpu`, `wgpu:BACKEND` or `wgpu:BACKEND:TEXT`.
    Wgpu(Option<WgpuBackend>, Filter),
    /// `radv:CHIP`: Mesa's AMD compiler, with no GPU.
    Radv(String),
    /// `reference`: the interpreter.
    Reference,
    /// `NAME=VALUE TARGET`: any of the others, with variables for its driver.
    WithEnvironment(Environment, Box<TargetSpec>),
}

/// Picks devices by name and, among those of one name, by a trailing `#N`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub text: String,
    pub nth: Option<NonZeroUsize>,
}

/// The API beneath wgpu.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WgpuBackend {
    Vulkan,
    Gl,
    Metal,
    Dx12,
}

#[derive(Debug, thiserror::Error)]
pub enum BadSpelling {
    #[error(
        "`{0}` is not a target; write `vulkan`, `vulkan:TEXT`, `vulkan:PATH.json`, \
         `wgpu:BACKEND`, `radv:CHIP` or `reference`"
    )]
    Api(String),
    #[error("`{0}` is not a back end of wgpu; write `vulkan`, `gl`, `metal` or `dx12`")]
    WgpuBackend(String),
    #[error("`{0}` names no chip; write one such as `radv:navi21` or `radv:polaris10`")]
    Chip(String),
    #[error("`{0}` has a quote that is not closed")]
    Unclosed(String),
    #[error("`{0}` sets variables for no target; write one after them, as in `LP_NATIVE_VECTOR_WIDTH=128 vulkan`")]
    OnlyVariables(String),
}

impl TargetSpec {
    /// Whether the spelling itself can choose a library to load, by a manifest or by a variable.
    pub fn can_load_code(&self) -> bool {
        matches!(self, Self::Manifest(..) | Self::WithEnvironment(..))
    }

    /// Whether it picks `device`, which another machine has under the spelling `class`.
    pub fn covers(&self, class: &Self, device: &Device) -> bool {
        let picks = |filter: &Filter| !filter.select([device.name.as_str()].into_iter()).is_empty();
        match (self, class) {
            (Self::Vulkan(filter), Self::Vulkan(_)) => picks(filter),
            (Self::Wgpu(backend, filter), Self::Wgpu(own, _)) => (backend.is_none() || backend == own) && picks(filter),
            _ => self == class,
        }
    }

    fn parse_with_environment(spelling: &str) -> Result<Self, BadSpelling> {
        let words = shell_words::split(spelling).map_err(|_| BadSpelling::Unclosed(spelling.into()))?;
        let variables: Vec<_> = words.iter().map_while(|word| assignment(word)).collect();
        let rest = words[variables.len()..].join(" ");
        if rest.is_empty() {
            return Err(BadSpelling::OnlyVariables(spelling.into()));
        }
        let environment = variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Ok(Self::WithEnvironment(environment, Box::new(Self::parse_plain(&rest)?)))
    }

    fn parse_plain(spelling: &str) -> Result<Self, BadSpelling> {
        let (api, rest) = split_word(spelling);
        match api.as_str() {
            "vulkan" => {
                let mut filter = Filter::parse(rest);
                if filter.text.to_lowercase().ends_with(".json") {
                    let path = std::mem::take(&mut filter.text);
                    return Ok(Self::Manifest(path.into(), filter));
                }
                Ok(Self::Vulkan(filter))
            }
            "wgpu" if rest.is_empty() => Ok(Self::Wgpu(None, Filter::default())),
            "wgpu" => {
                let (name, text) = split_word(rest);
                let backend = WgpuBackend::ALL
                    .into_iter()
                    .find(|backend| backend.name() == name)
                    .ok_or(BadSpelling::WgpuBackend(name))?;
                Ok(Self::Wgpu(Some(backend), Filter::parse(text)))
            }
            "radv" if rest.is_empty() => Err(BadSpelling::Chip(spelling.to_owned())),
            "radv" => Ok(Self::Radv(rest.to_lowercase())),
            "reference" if rest.is_empty() => Ok(Self::Reference),
            _ => Err(BadSpelling::Api(spelling.to_owned())),
        }
    }
}

impl Default for TargetSpec {
    fn default() -> Self {
        Self::Vulkan(Filter::default())
    }
}

impl Filter {
    fn parse(spelling: &str) -> Self {
        let numbered = spelling.rsplit_once('#').and_then(|(text, nth)| Some((text, Some(nth.parse().ok()?))));
        let (text, nth) = numbered.unwrap_or((spelling, None));
        Self { text: text.trim().to_owned(), nth }
    }

    /// The positions of the `names` that this filter picks.
    pub(crate) fn select<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<usize> {
        let text = self.text.to_lowercase();
        // The driver that everyone knows as lavapipe calls its device llvmpipe.
        let fits = |name: &str| name.contains(&text) || text == "lavapipe" && name.contains("llvmpipe");
        let mut matching =
            names.enumerate().filter(|(_, name)| fits(&name.to_lowercase())).map(|(position, _)| position);
        match self.nth {
            Some(nth) => matching.nth(nth.get() - 1).into_iter().collect(),
            None => matching.collect(),
        }
    }
}

impl WgpuBackend {
    pub const ALL: [Self; 4] = [Self::Vulkan, Self::Gl, Self::Metal, Self::Dx12];

    pub fn name(self) -> &'static str {
        match self {
            Self::Vulkan => "vulkan",
            Self::Gl => "gl",
            Self::Metal => "metal",
            Self::Dx12 => "dx12",
        }
    }
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').filter(|(name, _)| is_name(name))
}

/// The spelling of a target with variables for its driver.
pub(super) fn spell_with(environment: &Environment, target: &str) -> String {
    let variables = environment.iter().map(|(name, value)| format!("{name}={} ", shell_words::quote(value)));
    variables.chain([shell_words::quote(target).into()]).collect()
}

fn split_word(spelling: &str) -> (String, &str) {
    let (word, rest) = spelling.split_once(':').unwrap_or((spelling, ""));
    (word.trim().to_lowercase(), rest.trim())
}

impl FromStr for TargetSpec {
    type Err = BadSpelling;

    fn from_str(spelling: &str) -> Result<Self, BadSpelling> {
        match assignment(spelling.trim_start()) {
            Some(_) => Self::parse_with_environment(spelling),
            None => Self::parse_plain(spelling),
        }
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.text.is_empty() {
            write!(f, ":{}", self.text)?;
        }
        self.nth.map_or(Ok(()), |nth| write!(f, "#{nth}"))
    }
}

impl fmt::Display for TargetSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vulkan(filter) => write!(f, "vulkan{filter}"),
            Self::Manifest(path, filter) => write!(f, "vulkan:{}{filter}", path.display()),
            Self::Wgpu(None, _) => write!(f, "wgpu"),
            Self::Wgpu(Some(backend), filter) => write!(f, "wgpu:{}{filter}", backend.name()),
            Self::Radv(chip) => write!(f, "radv:{chip}"),
            Self::Reference => write!(f, "reference"),
            Self::WithEnvironment(environment, target) => f.write_str(&spell_with(environment, &target.to_string())),
        }
    }
}

impl TryFrom<String> for TargetSpec {
    type Error = BadSpelling;

    fn try_from(spelling: String) -> Result<Self, BadSpelling> {
        spelling.parse()
    }
}

impl From<TargetSpec> for String {
    fn from(spec: TargetSpec) -> Self {
        spec.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_prints_as_it_is_read() {
        for spelling in [
            "vulkan",
            "vulkan:RTX 4090#2",
            "vulkan:/my drivers/icd.json",
            "vulkan:icd.json#1",
            "wgpu",
            "wgpu:gl",
            "wgpu:vulkan:llvmpipe",
            "radv:navi21",
            "reference",
            "ACO_DEBUG=noopt,nosched RADV_PERFTEST=cswave32 radv:navi21",
            "LD_LIBRARY_PATH='/my build/lib' 'vulkan:RTX 4090#2'",
        ] {
            let spec: TargetSpec = spelling.parse().unwrap();
            assert_eq!(spec.to_string(), spelling);
            assert_eq!(spec.can_load_code(), spelling.contains(".json") || spelling.contains('='));
        }
    }

    #[test]
    fn letter_case_and_spaces_do_not_matter() {
        let spec: TargetSpec = " RADV: Navi21 ".parse().unwrap();
        assert_eq!(spec, TargetSpec::Radv("navi21".into()));
    }

    #[test]
    fn a_wrong_spelling_is_named() {
        for (spelling, named) in
            [("vulcan", "vulcan"), ("wgpu:gles", "gles"), ("radv", "radv"), ("A=1", "A=1"), ("A='1", "A='1")]
        {
            let message = spelling.parse::<TargetSpec>().unwrap_err().to_string();
            assert!(message.starts_with(&format!("`{named}`")), "{message}");
        }
    }

    #[test]
    fn a_number_tells_twins_apart() {
        let names = ["GeForce", "llvmpipe", "GeForce"];
        let select = |spelling| Filter::parse(spelling).select(names.into_iter());
        assert_eq!(select("geforce"), [0, 2]);
        assert_eq!(select("geforce#2"), [2]);
        assert!(select("geforce#3").is_empty());
    }
}
